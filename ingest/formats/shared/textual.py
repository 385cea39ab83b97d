"""Tool calls and results written as plain text, by agents whose model has no tool calling."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ingest.formats.shared.values import mapping, parsed, string

_FENCE = re.compile(r"```(bash|sh|shell|mswea_bash_command|tool)[ \t]*\r?\n")
_JSON_CALL = re.compile(r"<tool_call>")
_FUNCTION = re.compile(r"<function=([\w.-]{1,100})>")
_PARAMETER = re.compile(r"<parameter=([\w.-]{1,100})>")
_RETURN_CODE = re.compile(r"<returncode>(-?\d{1,10})</returncode>\s*")
_RESPONSE = re.compile(r"<tool_response>")
_OBSERVATION = re.compile(r"(?:OBSERVATION|Observation|EXECUTION RESULT of \[[\w.-]{1,100}\]):\s*")


class WrittenCall(NamedTuple):
    tool: str
    arguments: Any
    written: str  # the text that it takes up in the reply


def _blocks(text: str, opening: re.Pattern[str], closing: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each opening mark, with what lies between it and the closing one. A lazy pattern would be quadratic."""
    position = 0
    while (match := opening.search(text, position)) and (end := text.find(closing, match.end())) >= 0:
        yield match, text[match.end() : end]
        position = end + len(closing)


def _json_call(body: str, written: str) -> list[WrittenCall]:
    fields = mapping(parsed(body))
    name = string(fields.get("name"))
    return [WrittenCall(name, parsed(fields.get("arguments", fields.get("args"))), written)] if name else []


def written_calls(text: str) -> list[WrittenCall]:
    calls = []
    for match, body in _blocks(text, _FUNCTION, "</function>"):
        arguments = {name[1]: value.strip("\n") for name, value in _blocks(body, _PARAMETER, "</parameter>")}
        calls.append(WrittenCall(match[1], arguments, f"{match[0]}{body}</function>"))
    for match, body in _blocks(text, _JSON_CALL, "</tool_call>"):
        calls += _json_call(body, f"{match[0]}{body}</tool_call>")
    if calls:
        return calls
    for match, body in _blocks(text, _FENCE, "\n```"):
        written = f"{match[0]}{body}\n```"
        if match[1] == "tool":
            calls += _json_call(body, written)
        else:
            calls.append(WrittenCall("bash", {"command": body.strip()}, written))
    return calls


def shell_result(text: str) -> tuple[str, int | None]:
    """The output and the exit code in `<returncode>0</returncode><output>...</output>`."""
    match = _RETURN_CODE.match(text)
    if not match:
        return text, None
    output = text[match.end() :]
    if output.startswith("<output>"):
        output = output.removeprefix("<output>").removeprefix("\n").rstrip().removesuffix("</output>")
    return output, int(match[1])


def written_results(text: str) -> list[tuple[str, int | None]]:
    """The outputs and exit codes in a user message that is marked as coming from tools. Else empty."""
    if _RETURN_CODE.match(text):
        return [shell_result(text)]
    if match := _OBSERVATION.match(text):
        return [(text[match.end() :], None)]
    if _RESPONSE.match(text.lstrip()):
        return [(body.strip(), None) for _, body in _blocks(text, _RESPONSE, "</tool_response>")]
    return []
