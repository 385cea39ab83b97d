"""A span's input and output, which keep the shape of whatever framework made them, as parts."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ingest.formats.shared.images import image_in, with_marks
from ingest.formats.shared.messages import content_text, identifier, role_of
from ingest.formats.shared.spans.decoding import arguments_of, literal, unquoted
from ingest.formats.shared.spans.span import Content
from ingest.formats.shared.textual import written_results
from ingest.formats.shared.values import as_text, dig, mapping, mappings, parsed, string
from ingest.trace import Kind
from ingest.trace.limits import MB

_CALLS = (
    "tool_call",
    "tool-call",
    "tool_use",
    "function_call",
    "custom_tool_call",
    "computer_call",
    "server_tool_use",
    "server_tool_call",
)
_RESULTS = (
    "tool_call_response",
    "tool-result",
    "tool_result",
    "function_call_output",
    "custom_tool_call_output",
    "computer_call_output",
)
# Gemini and Bedrock name a block by its only key.
_CALL_KEYS = ("function_call", "functionCall", "toolUse")
_RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
_ID_KEYS = ("tool_call_id", "toolCallId", "toolUseId", "tool_use_id", "call_id", "id")
_HISTORY_KEYS = ("messages", "contents", "new_message", "message")
_TASK_KEYS = ("prompt", "task", "input", "inputs", "query", "question", "user_input", "args", "kwargs")
_LANGCHAIN_ROLES = {"Human": "user", "AI": "assistant", "System": "system", "Tool": "tool"}
_PRINTED_MESSAGE = re.compile(r"""(?:role='(\w+)' )?content=('(?>[^'\\]|\\.)*+'|"(?>[^"\\]|\\.)*+") \w+=""")
_SPEAKER = re.compile(r"^(system|developer|user|assistant|tool): ", re.MULTILINE)
_HISTORY_ITEMS = 8  # a list so long is likely to be a conversation, which the next span has too
_REPEATED_BYTES = 24 * MB  # the full contexts of a dozen agents
_BYTES_A_MESSAGE = 600  # beyond its text


def first(fields: dict[str, Any], *names: str) -> Any:
    """The first of these that was recorded. OpenInference writes a mark for a value that it hides."""
    return next((fields[name] for name in names if fields.get(name) not in (None, "", "__REDACTED__")), None)


def result_of(value: Any) -> tuple[str, bool]:
    """A tool's answer without the framework's envelope, and whether that marks it as an error."""
    value = unquoted(value)
    inner, failed = parsed(value), False
    while isinstance(inner, dict):
        failed |= inner.get("isError") is True or inner.get("is_error") is True
        failed |= "error" in (inner.get("status"), inner.get("type")) or inner.get("type") == "error-text"
        if "lc" in inner and "kwargs" in inner:
            value = inner = inner["kwargs"]
        elif "tool_call_id" in inner or any("type" in block for block in mappings(inner.get("content"))):
            value = inner = inner.get("content")
        elif inner.keys() in ({"output"}, {"type", "value"}, {"message", "id"}):
            value = inner = parsed(first(inner, "output", "value", "message"))
        else:
            break
    blocks = mappings(inner)
    if blocks and all(("text" in block and len(block) == 1) or _is_block(block) for block in blocks):
        return with_marks(content_text(inner)), failed
    return image_in(mapping(inner)) or ("" if value is None else with_marks(as_text(value))), failed


def _is_block(block: dict[str, Any]) -> bool:
    return (
        block.get("type") in ("text", "input_text", "output_text", "image", *_CALLS, *_RESULTS)
        or block.keys() == {"text"}
        or image_in(block) is not None
        or any(key in block for key in ("toolName", "function", *_CALL_KEYS, *_RESULT_KEYS))
    )


def _call(fields: dict[str, Any]) -> Content:
    inner = mapping(fields.get("function")) or fields
    name = string(first(inner, "name", "toolName")) or ("computer" if "action" in inner else "")
    arguments = arguments_of(first(inner, "arguments", "args", "input", "action", "server_tool_call"))
    return Content(Kind.TOOL, tool=name, id=identifier(first(fields, *_ID_KEYS)), arguments=arguments)


def _result(fields: dict[str, Any]) -> Iterator[Content]:
    if (value := first(fields, "response", "result", "output", "content")) is not None:
        text, failed = result_of(value)
        failed |= fields.get("is_error") is True or fields.get("status") == "error"
        name, call_id = string(first(fields, "name", "toolName")), identifier(first(fields, *_ID_KEYS))
        yield Content(Kind.TOOL, tool=name or "", id=call_id, result=text, failed=failed)


def _said(text: Any, role: str, kind: Kind = Kind.REPLY) -> Iterator[Content]:
    if not isinstance(text, str) or text.strip() in ("", "None", "null", "__REDACTED__"):
        return
    text = with_marks(text)
    if role == "tool":
        yield Content(Kind.TOOL, result=text)
    elif role == "user" and (results := written_results(text)):
        yield from (Content(Kind.TOOL, result=output, failed=bool(code)) for output, code in results)
    elif role != "system":
        yield Content(Kind.PROMPT if role == "user" else kind, text.strip())


def speaker_of(message: dict[str, Any]) -> str | None:
    """Read a message's role.

    LangChain names a role in `type`, or by the message's class; its tool messages by the tool.
    """
    if "role" in message:
        return role_of(message) or "tool"
    if message.get("type") in ("human", "ai", "system", "tool"):
        return role_of({"role": message["type"]})
    if "lc" in message and isinstance(path := message.get("id"), list) and path:
        return _LANGCHAIN_ROLES.get(str(path[-1]).partition("Message")[0])
    return None


def _message(message: dict[str, Any], role: str) -> Iterator[Content]:
    content = first(message, "parts", "content", "contents")
    blocks = mappings(parsed(content))
    is_blocks = bool(blocks) and all(map(_is_block, blocks))
    if role == "tool" and not (
        is_blocks and any("text" not in each and not image_in(each) for each in blocks)
    ):
        # LangChain lists the tools' definitions as messages.
        if dig(content, "type") != "function":
            yield from _result({**message, "content": content})
        return
    yield from _said(first(message, "reasoning_content", "reasoning"), role, Kind.THOUGHT)
    if isinstance(content, str) and not is_blocks:
        yield from _said(content, role)
    else:
        found = list(parts(content, role))
        yield from (part for part in found if part.kind is not Kind.PROMPT)
        yield from _said("\n".join(part.text for part in found if part.kind is Kind.PROMPT), "user")
    calls = mappings(parsed(first(message, "tool_calls", "toolCalls")))
    for call in calls or mappings(dig(message, "additional_kwargs", "tool_calls")):
        yield _call(call)
    if not calls and (call := mapping(message.get("function_call"))):
        yield _call(call)


def _object(fields: dict[str, Any], role: str) -> Iterator[Content]:
    kind, named_role = string(fields.get("type")) or "", speaker_of(fields)
    if kind in _RESULTS:
        yield from _result(fields)
    elif kind in _CALLS or "toolName" in fields or ("function" in fields and "id" in fields):
        yield _call(fields)
    elif kind == "compaction":
        yield Content(Kind.COMPACTION, string(fields.get("content")) or "")
    elif mark := image_in(fields):
        yield from _said(mark, role)
    elif named_role:
        yield from _message(mapping(first(fields, "kwargs", "data")) or fields, named_role)
    elif inner := mapping(first(fields, *_CALL_KEYS)):
        yield _call(inner)
    elif inner := mapping(first(fields, *_RESULT_KEYS)):
        yield from _result(inner)
    elif "reasoning" in kind.lower() or kind == "thinking" or fields.get("thought") is True:
        thought = first(fields, "thinking", "summary", "content", "text")
        text = thought.get("text") if isinstance(thought, dict) else content_text(thought)
        yield from _said(text, "assistant", Kind.THOUGHT)
    elif isinstance(choices := first(fields, "choices", "candidates", "generations"), list):
        yield from parts(choices[:1], role)
    elif history := first(fields, *_HISTORY_KEYS):
        yield from parts(history, role)
    elif kind == "text" or string(fields.get("text")):
        yield from _said(first(fields, "text", "content"), role)
    elif first(fields, "content", "parts", "tool_calls"):
        yield from _message(fields, role)
    elif role == "user":
        yield from parts(next(filter(None, map(fields.get, _TASK_KEYS)), None), role)
    elif isinstance(fields.get("output"), list):
        yield from parts(fields["output"], role)


class _Repeated:
    """The parts of the messages that were read lately, since each model span repeats those before it."""

    def __init__(self) -> None:
        self._parts: dict[tuple[bytes, str], list[Content]] = {}
        self._size = 0

    def parts(self, message: Any, role: str) -> Iterable[Content]:
        try:
            written = msgspec.json.encode(message)
        except UnicodeEncodeError:  # half an emoji
            return parts(message, role)
        if (found := self._parts.get((written, role))) is None:
            if self._size > _REPEATED_BYTES:
                self._parts, self._size = {}, 0
            found = self._parts[written, role] = list(parts(message, role))
            self._size += 2 * len(written) + _BYTES_A_MESSAGE
        return found


_repeated = _Repeated()


def parts(value: Any, role: str) -> Iterator[Content]:
    """What `value` holds. `role` is the speaker wherever it names none. The parts must not be altered."""
    value = parsed(value)
    if isinstance(value, list):
        read = _repeated.parts if len(value) >= _HISTORY_ITEMS else parts
        for item in value:
            yield from read(item, role)
    elif isinstance(value, dict):
        yield from _object(value, role)
    elif not isinstance(value, str):
        return
    elif printed := _PRINTED_MESSAGE.match(value):
        yield from _said(literal(printed[2]), role_of({"role": printed[1]}) or role)
    elif role == "user" and _SPEAKER.match(value):
        turns = _SPEAKER.split(value)
        for speaker, text in zip(turns[1::2], turns[2::2], strict=True):
            yield from _said(text, role_of({"role": speaker}) or role)
    elif role != "user" or not value.startswith(('{"', '[{"')):  # JSON that was cut short is not a prompt
        yield from _said(value, role)
