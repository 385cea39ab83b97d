"""How a tool call of pi's ended."""

import re
from typing import Any

from ingest.actions.vocabulary import INNER_CALLS
from ingest.formats.shared.draft import finish, text_of
from ingest.formats.shared.envelopes import without_envelopes
from ingest.formats.shared.values import count, dig, mappings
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
    code = None
    if step.tool == "codemode":
        printed = without_envelopes(_SCRIPT_HEADER.sub("", result))
        result, code = printed.text, printed.exit_code
        _add_inner_calls(step, message)
    finish(step, at, result, *(_failure(result) if message.get("isError") else (Outcome.OK, code)))
    # The entries' times also hold the wait for the response's other calls.
    if milliseconds := count(message.get("durationMs")):
        step.seconds = milliseconds / 1000


def _add_inner_calls(script: Step, message: dict[str, Any]) -> None:
    records = mappings(dig(message, "nestedCalls", "calls"))
    calls = [{"tool": record.get("name"), "arguments": record.get("arguments")} for record in records]
    if calls and isinstance(script.arguments, dict):
        script.arguments = script.arguments | {INNER_CALLS: calls}


def _failure(result: str) -> tuple[Outcome, int | None]:
    last_line = result.rstrip().rpartition("\n")[2]
    if exited := _EXITED.fullmatch(last_line):
        return Outcome.ERROR, int(exited[1])
    return Outcome.DECLINED if last_line.startswith(_DECLINED) else Outcome.ERROR, None
