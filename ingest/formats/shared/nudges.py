"""What harnesses say in the user's name to make a model go on. Any format may carry their conversations."""

import re

# A user message that follows a reply sooner than this was written by a program.
TYPING_SECONDS = 1

_OPENINGS = (
    # OpenHands: its benchmarks and headless mode, an empty reply, a content filter, a critic, a goal's judge.
    r"Please continue (?:working on the task|on whatever approach)",
    r"Your (?:last|previous) response (?:did not include a function call|was blocked by the model's content)",
    r"The task appears incomplete \(iteration \d",
    r"The goal is NOT yet complete \(audit",
    # OpenHands and Claude Code.
    r"\[?Stop hook feedback[\]:]",
)
_NUDGE = re.compile(rf"\s*(?:{'|'.join(_OPENINGS)})")


def is_nudge(text: str) -> bool:
    """Whether a user message is in the stock words of a harness."""
    return bool(_NUDGE.match(text))
