"""The events that tell how a call ended. They come before its result, and can tell what its text does not."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from ingest.formats.shared.envelopes import Result, from_fields
from ingest.formats.shared.values import count, dig, mapping, string
from ingest.trace import Outcome

_COMMANDS = ("exec_command_end", "CommandExecution")
_PATCHES = ("patch_apply_end", "FileChange")
ENDINGS = (*_COMMANDS, *_PATCHES, "mcp_tool_call_end", "McpToolCall")


class Ending(NamedTuple):
    call_id: str  # for a call inside a script, one that no other record has
    tool: str  # as a script names it
    arguments: Any  # None where the event does not repeat them
    session: str | None
    result: Result  # without text, since the model saw only what the result holds


def ending_in(event: dict[str, Any]) -> Ending:
    result = from_fields({"exit_code": event.get("exit_code")})
    answer = mapping(event.get("result"))
    refused = "Err" in answer or dig(answer, "Ok", "isError") or answer.get("isError")
    if event.get("status") == "declined":
        result.outcome = Outcome.DECLINED
    elif result.exit_code or refused or event.get("success") is False or event.get("status") == "failed":
        result.outcome = Outcome.ERROR
    else:
        result.outcome = Outcome.OK
    if duration := mapping(event.get("duration")):
        result.seconds = round(count(duration.get("secs")) + count(duration.get("nanos")) / 1e9, 3)
    call_id = string(event.get("call_id")) or string(event.get("id")) or ""
    return Ending(call_id, *_call_in(event), string(event.get("process_id")), result)


def _call_in(event: dict[str, Any]) -> tuple[str, Any]:
    if event.get("type") in _PATCHES:
        return "apply_patch", None
    if event.get("type") not in _COMMANDS:
        call = mapping(event.get("invocation")) or event
        name = f"mcp__{string(call.get('server'))}__{string(call.get('tool'))}"
        return re.sub(r"\W", "_", name), call.get("arguments")
    words = event.get("command")
    # The last word is the command that the shell was given.
    command = string(words[-1] if isinstance(words, list) and words else words)
    folder = string(event.get("cwd")) or ""
    if folder.startswith("file://"):
        folder = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(folder.removeprefix("file://")))
    return "exec_command", command and {"cmd": command, "workdir": folder}
