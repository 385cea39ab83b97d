"""What is known of a call whose input holds a publisher's mark.

The call is described twice, with a different word in place of the marks. What is the same both times does
not depend on what they hide.
"""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from ingest.actions.act import Act, Action
from ingest.trace.unknown import GAP, PUBLISHERS_MARK, is_redacted, with_redacted_as

Describe = Callable[[str, Any, str | None], Act]  # from a tool, its arguments and the run's folder

# Unlike the mark, it can be read as a subcommand. So `make REDACTED` is not taken for plain `make`.
_OTHER_WORD = "other"


def any_redacted(values: Iterable[Any]) -> bool:
    """Tell whether any text in these JSON values holds a mark."""
    for value in values:
        if isinstance(value, str):
            if is_redacted(value):
                return True
        elif isinstance(value, (dict, list)) and any_redacted(
            value.values() if isinstance(value, dict) else value
        ):
            return True
    return False


def describe_redacted(describe: Describe, tool: str, arguments: Any, cwd: str | None) -> Act:
    """Describe a call, less any signature, path or shape that depends on a mark.

    The command keeps its marks, as the bare word. The target has a gap for each.
    """
    act, other = (describe(*_filled(word, [tool, arguments, cwd])) for word in (PUBLISHERS_MARK, _OTHER_WORD))
    other_paths, other_parts = set(other.paths), set(other.parts)
    known = replace(
        act,
        target=with_redacted_as(GAP, act.target),
        signature=act.signature if act.signature == other.signature else None,
        base=act.base if act.signature == other.signature else None,
        parts=tuple(part for part in act.parts if part in other_parts),
        paths=tuple(path for path in act.paths if path in other_paths),
        lines=act.lines if act.paths == other.paths else None,
    )
    if act.shape != other.shape:
        return replace(known, action=Action.UNKNOWN, shape=Action.UNKNOWN.value)
    return known


def _filled(word: str, value: Any) -> Any:
    if isinstance(value, str):
        return with_redacted_as(word, value)
    if isinstance(value, dict):
        return {key: _filled(word, each) for key, each in value.items()}
    return [_filled(word, each) for each in value] if isinstance(value, list) else value
