"""Compare the task that a subagent was given with the one that it gives out.

The hook loads this file, so it imports nothing slow.
"""

import re
from collections.abc import Set

# Characters of a brief that are compared. They say what the task is.
COMPARED = 4_000
# Letters kept of a word, so that "export", "exports" and "exporting" are one.
_STEM = 5
# A word, or two characters of a script that has no spaces.
_TERM = r"[\u3040-\u9fff]{2}|[^\W\u3040-\u9fff]{3,}|\d+"
_COMMON = frozenset(
    {"the", "and", "for", "that", "this", "with", "from", "you", "your", "are", "then", "not", "all", "pleas"}
)
# Words that tell a subagent to do a task, whatever it is. A rewording swaps them freely.
_ORDERS = (
    r"\b(?:investigat(?:e|ing)|determine|research|find|figure|out|look|into|why|what|which|report|return|give"
    r"|include|provide|tell|back|task|job|goal|agent|subagent|following|need|should|must|now)\b"
)
# Agents nest a brief no deeper than in a list of items within their arguments.
_DEPTH = 3


def brief_in(arguments: object, depth: int = _DEPTH) -> str:
    """Pick the brief from the arguments of a call that starts a subagent: their longest text."""
    if isinstance(arguments, str):
        return arguments
    if depth and isinstance(arguments, dict | list):
        values = arguments.values() if isinstance(arguments, dict) else arguments
        return max((brief_in(value, depth - 1) for value in values), key=len, default="")
    return ""


def terms(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(_TERM, text.casefold())} - _COMMON


def subject(brief: str) -> set[str]:
    """Pick the terms that say what a brief is about."""
    return terms(re.sub(_ORDERS, " ", brief[:COMPARED].casefold()))


def share_kept(of: Set[str], within: Set[str]) -> float:
    """Measure how many of one text's terms another has, from 0 to 1."""
    return len(of & within) / len(of) if of else 0.0
