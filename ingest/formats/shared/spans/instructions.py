"""The system prompt and the tools that a model's span records."""

from typing import Any

from ingest.formats.shared.additions import SYSTEM_PROMPT, definitions, sized
from ingest.formats.shared.parts import content_text
from ingest.formats.shared.settings import settings_in
from ingest.formats.shared.spans.content import first, speaker_of
from ingest.formats.shared.values import dig, mapping, mappings, parsed
from ingest.trace import Addition
from ingest.trace.sizes import tokens_in


def instructions_in(sent: Any, system: Any, tools: Any) -> tuple[Addition, ...]:
    """Size them from the span's input, where it has no attributes of their own."""
    body = mapping(sent)
    messages = mappings(body.get("messages") or sent)
    sizes = settings_in(body)
    if text := _text(parsed(system)) or "\n".join(map(_system_text, messages)).strip():
        sizes[SYSTEM_PROMPT] = tokens_in(text)
    if isinstance(listed := parsed(tools), list) and listed:
        sizes |= definitions([parsed(dig(each, "tool", "json_schema") or each) for each in listed])
    # LangChain lists them as messages.
    elif listed := [each["content"] for each in messages if dig(each, "content", "type") == "function"]:
        sizes |= definitions(listed)
    return sized(sizes)


def _text(content: Any) -> str:
    return content_text([dig(part, "content") or part for part in mappings(content)] or content)


def _system_text(message: dict[str, Any]) -> str:
    if speaker_of(message) != "system":
        return ""
    return _text(first(mapping(first(message, "kwargs", "data")) or message, "parts", "content", "contents"))
