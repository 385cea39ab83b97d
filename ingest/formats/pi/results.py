"""How a tool call of pi's ended."""

import re
from typing import Any

from ingest.formats.shared.draft import finish, text_of
from ingest.formats.shared.values import count
from ingest.trace import Outcome, Step

_EXITED = re.compile(r"Command exited with code (-?\d{1,10})")
# How the last line of a result begins where the call was stopped or was not allowed.
_DECLINED = (
    "Command aborted",
    "Operation aborted",
    "Script aborted",
    "Skipped due to queued user message",
    "Tool execution was blocked",
)
# It heads each result of code mode, and its time would make equal results differ.
_SCRIPT_HEADER = re.compile(r"\AScript (?:completed|failed)\nWall time [\d.]+ seconds\nOutput:\n*")


def take_result(step: Step, at: float | None, message: dict[str, Any]) -> None:
    result = text_of(message.get("content"))
    if step.tool == "codemode":
        result = _SCRIPT_HEADER.sub("", result)
    finish(step, at, result, *(_failure(result) if message.get("isError") else (Outcome.OK, None)))
    # The entries' times also hold the wait for the response's other calls.
    if milliseconds := count(message.get("durationMs")):
        step.seconds = milliseconds / 1000


def _failure(result: str) -> tuple[Outcome, int | None]:
    last_line = result.rstrip().rpartition("\n")[2]
    if exited := _EXITED.fullmatch(last_line):
        return Outcome.ERROR, int(exited[1])
    return Outcome.DECLINED if last_line.startswith(_DECLINED) else Outcome.ERROR, None
