"""Take what a reader needs from JSON of unknown quality: a value of the wrong type counts as absent."""

import math
from datetime import UTC, datetime
from typing import Any

import msgspec
import xxhash

from ingest.formats.shared.lenient_json import decode

_YEAR_2200 = 7_258_118_400
_MOST_TOKENS = 1 << 40
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[dict[str, Any]]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def number(value: Any) -> float | None:
    """A finite number, also one written as a string."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (ValueError, OverflowError):
        return None


def count(value: Any) -> int:
    """A token count, or 0 for what cannot be one."""
    found = value if type(value) is int else int(number(value) or 0) if value else 0
    return found if 0 < found < _MOST_TOKENS else 0


def exit_code(value: Any) -> int | None:
    """A whole number that fits in 32 bits, signed or not, as Windows writes them."""
    found = number(value)
    return int(found) if found is not None and abs(found) < 1 << 32 else None


def moment(value: Any) -> float | None:
    """Read a time: ISO 8601 (UTC by default), or epoch seconds, milli-, micro- or nanoseconds."""
    if isinstance(value, str) and "-" in value:
        try:
            parsed = datetime.fromisoformat(value)
            value = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            return None
        return value if 0 < value < _YEAR_2200 else None
    stamp = number(value) or 0
    return next((stamp / unit for unit in (1, 1e3, 1e6, 1e9) if 0 < stamp / unit < _YEAR_2200), None)


def parsed(value: Any) -> Any:
    """Decode JSON inside a string. Anything else comes back as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return decode(value)
        except ValueError:
            pass
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def hash_of(*values: Any) -> str:
    """A key made from content, for what the source gives no id."""
    return xxhash.xxh3_64_hexdigest(_encode_sorted(values))
