"""The system prompt and the tools in the body of a request to a model, as any provider's API has them."""

from typing import Any

from ingest.formats.shared.additions import SYSTEM_PROMPT, definitions
from ingest.formats.shared.parts import content_text
from ingest.formats.shared.values import dig, mapping, parsed
from ingest.trace import Addition
from ingest.trace.sizes import tokens_in

_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")


def settings_in(body: dict[str, Any]) -> dict[Addition, int]:
    """Size what a request sets beside its messages."""
    fields = mapping(body.get("config")) | body
    system = next(filter(None, map(fields.get, _SYSTEM)), None)
    tools = fields.get("tools") or fields.get("functions") or dig(fields, "toolConfig", "tools")
    sizes = definitions(parsed(tools)) if tools else {}
    if system:
        sizes[SYSTEM_PROMPT] = tokens_in(content_text(dig(system, "parts") or system))
    return sizes
