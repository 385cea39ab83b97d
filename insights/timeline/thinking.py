"""Tell the calls with which an agent only thinks aloud.

The hook loads this file, so it imports nothing slow.
"""

import re

_THINKS = r"(?i)think|thought|reason|reflect|scratchpad"
_FIELDS = ("thought", "thoughts", "thinking", "reasoning", "reflection")


def thought_in(tool: str, arguments: object) -> str:
    """Give the thought that a call records. Empty for a call of any other tool."""
    if (
        not isinstance(arguments, dict)
        or arguments.keys().isdisjoint(_FIELDS)
        or not re.search(_THINKS, tool)
    ):
        return ""
    return next((value for name in _FIELDS if isinstance(value := arguments.get(name), str)), "")
