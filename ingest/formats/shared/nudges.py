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
    # SWE-agent, mini-swe-agent and Terminus, when a reply holds no command that they can run.
    r"Your (?:last )?output (?:did not use any tool calls|was not formatted correctly)",
    r"Please always provide EXACTLY ONE action|Tool call error:\s+<error>",
    r"Your previous response reached the output token limit",
    r"Previous response had parsing errors|ERROR!! NONE of the actions",
    # OpenHands and Claude Code.
    r"\[?Stop hook feedback[\]:]",
)
_NUDGE = re.compile(rf"\s*(?:{'|'.join(_OPENINGS)})")


def from_stop_hook(reason: str) -> str:
    """Head a stop hook's reason as Claude Code does, where an agent logs it bare."""
    return f"Stop hook feedback:\n{reason}"


def is_nudge(text: str) -> bool:
    """Whether a user message is in the stock words of a harness."""
    return bool(_NUDGE.match(text))
