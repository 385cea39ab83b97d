"""Take values from a log's lines. As for the readers, a value of the wrong type counts as absent."""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import UTC, datetime
else:  # the same, without the Python version that `datetime` loads first and then discards
    from _datetime import UTC, datetime

Json = dict[str, object]

_MOST_TOKENS = 1 << 40  # the readers' limit
_YEAR_2200 = 7_258_118_400


def record_in(line: bytes) -> Json:
    """Decode the object on a line, if it holds one. A byte order mark, or a crash's NULs, may come first."""
    try:
        return mapping(json.loads(line.decode(errors="replace").lstrip("\ufeff\0")))
    except (ValueError, RecursionError):
        return {}


def mapping(value: object, *keys: str) -> Json:
    """Give an object, or the one under these keys in it."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def count(value: object) -> int:
    return int(value) if isinstance(value, (int, float)) and 0 < value < _MOST_TOKENS else 0


def moment(value: object) -> float:
    """Read a time in ISO 8601, which is in UTC by default, or give 0."""
    try:
        parsed = datetime.fromisoformat(string(value))
    except ValueError:
        return 0
    at = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    return at if 0 < at < _YEAR_2200 else 0
