"""Find an image in a block of content, as any provider or agent writes one."""

from typing import Any

from ingest.formats.shared.values import dig, string
from ingest.trace.images import image_mark

_TYPES = ("image", "input_image", "local_image", "image_url", "computer_screenshot")
# Anthropic; MCP and pi; OpenAI Responses and Chat Completions; Gemini; the Vercel AI SDK.
_DATA = (
    ("source", "data"),
    ("data",),
    ("image_url",),
    ("image_url", "url"),
    ("inlineData", "data"),
    ("inline_data", "data"),
    ("image",),
)


def image_in(block: dict[str, Any]) -> str | None:
    """Give the mark of the image that this block is, if it is one."""
    if block.get("type") not in _TYPES and "inlineData" not in block and "inline_data" not in block:
        return None
    return image_mark(next((data for path in _DATA if (data := string(dig(block, *path)))), None))
