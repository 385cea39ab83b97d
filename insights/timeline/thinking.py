"""Tell the calls with which an agent only thinks aloud.

The hook loads this file, so it imports nothing slow.
"""

import re

_THINKS = r"(?i)think|thought|reason|reflect|scratchpad"
_FIELDS = ("thought", "thoughts", "thinking", "reasoning", "reflection")


def thought_in(tool: str, arguments: object) -> str:
    """Give the thought that a call records. Empty for a call of any other tool."""
    fields = arguments if isinstance(arguments, dict) else {}
    thought = next((value for name in _FIELDS if isinstance(value := fields.get(name), str)), "")
    return thought if thought and re.search(_THINKS, tool) else ""
