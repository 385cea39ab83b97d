"""The parts of a Gemini CLI message: text, images and tools' results."""

import re
from typing import Any

from ingest.formats.shared.draft import finish
from ingest.formats.shared.images import image_in
from ingest.formats.shared.values import as_text, dig, exit_code, mapping, string
from ingest.trace import Outcome, Step
from ingest.trace.images import UNKNOWN_IMAGE

Part = dict[str, Any]

_UNTRUSTED = re.compile(r'<untrusted_context(?: source="[\w-]*")?>\n')
_REFUSALS = (
    "User denied execution",
    "denied by policy",
    "Response was lost or interrupted",
    "Operation interrupted or cancelled",
)
_SHELL_HEADER = re.compile(r"(?:Command: (?s:.*?)\nDirectory: .*\n)?(?:Output|Stdout): (?:\(empty\))?")
_SHELL_FOOTER = re.compile(
    r"Exit Code: (?P<code>\S+)|(?:Process Group PGID|Background PIDs): .*"
    r"|(?:Signal|Error): \(none\)|Stderr: \(empty\)|(?P<signal>Signal: \w+)"
)
_FOOTER_LINES = 6


def parts_of(content: Any) -> list[Part]:
    """Give content as a list of parts. It is a string, a part, or a list of either."""
    items = content if isinstance(content, list) else [content]
    return [
        {"text": item} if isinstance(item, str) else item for item in items if isinstance(item, str | dict)
    ]


def words_of(content: Any) -> str:
    """Give the text of content, without thoughts or images."""
    texts = (string(part.get("text")) for part in parts_of(content) if not part.get("thought"))
    return "\n".join(filter(None, texts))


def with_images(text: str, content: Any) -> str:
    """Give the text, and the mark of each image in the content."""
    return "\n".join(filter(None, (text, *map(_image, parts_of(content)))))


def _image(part: Part) -> str | None:
    if (string(dig(part, "fileData", "mimeType")) or "").startswith("image/"):
        return UNKNOWN_IMAGE
    return image_in(part)


def results_in(content: Any) -> list[tuple[str | None, list[Part]]]:
    """Give each tool's result with its call's id: a function response, and the images that follow it."""
    results: list[tuple[str | None, list[Part]]] = []
    for part in parts_of(content):
        if "functionResponse" in part:
            results.append((string(dig(part, "functionResponse", "id")), [part]))
        elif results:
            results[-1][1].append(part)
    return results


def own_result(call: dict[str, Any]) -> list[Part] | None:
    """Find a tool call's result. Once history is written again, a call holds those of its whole turn."""
    if text := string(call.get("result")):
        return [{"functionResponse": {"response": {"output": text}}}]
    results = results_in(call.get("result"))
    own = (parts for tool_id, parts in results if tool_id == call.get("id"))
    return next(own, results[0][1] if results else None)


def finish_tool(step: Step, at: float | None, result: list[Part], outcome: Outcome) -> None:
    reply = result[0]["functionResponse"]
    response = mapping(dig(reply, "response"))
    text, code = as_text(response.get("error") or response.get("output", response or "")), None
    if (opening := _UNTRUSTED.match(text)) and text.count("</untrusted_context>") == 1:
        text = text[opening.end() :].replace("\n</untrusted_context>", "")
    if response.get("error"):
        refused = outcome is Outcome.DECLINED or any(words in text for words in _REFUSALS)
        outcome = Outcome.DECLINED if refused else Outcome.ERROR
    elif step.tool == "run_shell_command":
        text, code, outcome = _command_result(text, outcome)
    finish(step, at, with_images(text, [*parts_of(dig(reply, "parts")), *result[1:]]), outcome, code)


def _command_result(text: str, outcome: Outcome) -> tuple[str, int | None, Outcome]:
    """The output, without the lines around it, which tell how the command ended and differ on every run."""
    if text.startswith("Command was cancelled by user"):
        return text, None, Outcome.DECLINED
    if text.startswith("Command was automatically cancelled"):
        return text, None, Outcome.ERROR
    lines, code = text.rsplit("\n", _FOOTER_LINES), None
    while lines and (footer := _SHELL_FOOTER.fullmatch(lines[-1])):
        lines.pop()
        code = exit_code(footer["code"]) if code is None else code
        outcome = Outcome.ERROR if footer["signal"] else outcome
    text = "\n".join(lines)
    header = _SHELL_HEADER.match(text)
    return text[header.end() if header else 0 :], code, outcome
