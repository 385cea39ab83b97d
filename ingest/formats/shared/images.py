"""Find images in content, as any provider or agent writes them, and leave marks in their place."""

import re
from typing import Any

from ingest.formats.shared.values import dig, string
from ingest.trace.images import image_mark

_TYPES = (
    *("image", "input_image", "local_image", "image_url", "computer_screenshot"),
    *("image-data", "image-url"),
)
# Blocks that hold any sort of file, and the fields that say which.
_FILES = ("file", "file-data", "media", "blob", "binary", "uri")
_SORTS = ("modality", "mime_type", "mimeType", "media_type", "mediaType")
_DATA = (
    ("source", "data"),  # Anthropic
    ("source", "path"),  # ATIF
    ("data",),  # MCP, pi
    ("image_url",),  # OpenAI Responses
    ("image_url", "url"),  # Chat Completions
    ("inlineData", "data"),  # Gemini
    ("inline_data", "data"),
    ("image",),  # the Vercel AI SDK
    ("image", "source", "bytes"),  # Bedrock
    ("image", "image", "url"),  # OpenInference
    ("content",),  # OpenTelemetry
    ("base64",),  # LangChain
    ("url",),
    ("uri",),
)
# How PNG, JPEG, GIF and WebP begin in base64. Google's SDKs use its alphabet for addresses.
_OPENINGS = ("iVBORw0KGgo", "/9j/", "_9j_", "R0lGOD", "UklGR")
# Less than any image, and more than a word or a path that happens to begin like one.
_FEWEST_CHARACTERS = 40
_ENCODED = re.compile(
    rf"(?:data:[\w.+/-]{{1,100}};base64,|(?<![\w+/-])(?={'|'.join(_OPENINGS)}))"
    rf"([A-Za-z0-9+/_-]{{{_FEWEST_CHARACTERS},}}+=?=?)"
)
# Langfuse uploads an image, and leaves an id that it makes from the content.
_UPLOADED = re.compile(r"@@@langfuseMedia:type=image/[\w.+-]{1,40}\|id=([\w-]{1,64})\|source=\w{1,40}@@@")
# As against a path, an address, or an exporter's note that it left the image out.
_HOLDS_IMAGE = re.compile(r"data:|[\w+/=\r\n-]{1,256}+(?![^\w+/=\r\n-])")
_CUES = (";base64,", *_OPENINGS)


def _is_image(block: dict[str, Any]) -> bool:
    kind = block.get("type") or block.get("kind")
    if kind in _FILES:
        return any((string(block.get(name)) or "").startswith("image") for name in _SORTS)
    if kind in _TYPES or block.get("inlineData") or block.get("inline_data"):
        return True
    return "image" in block and bool(dig(block, "image", "source"))


def _mark(data: str | None) -> str:
    if data and (uploaded := _UPLOADED.fullmatch(data)):
        return f"[image {uploaded[1]}]"
    return image_mark(data if data and _HOLDS_IMAGE.match(data) else None)


def images_at(addresses: Any) -> list[str]:
    """Give the marks for a list of images, each in base64 or at an address."""
    return [_mark(string(each)) for each in addresses] if isinstance(addresses, list) else []


def image_in(block: dict[str, Any]) -> str | None:
    """Give the mark of the image that this block is, if it is one."""
    if not _is_image(block):
        return None
    if marks := images_at(block.get("image_urls")):  # OpenHands
        return "\n".join(marks)
    return _mark(next((data for path in _DATA if (data := string(dig(block, *path)))), None))


def with_marks(text: str) -> str:
    """Put a mark in place of each image or `data:` address that a text holds in base64."""
    if any(cue in text for cue in _CUES):
        return _ENCODED.sub(lambda match: image_mark(match[1]), text)
    return text


def marked(value: Any) -> Any:
    """Give a JSON value with marks in place of the images in all its strings."""
    if isinstance(value, dict):
        return {name: marked(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [marked(inner) for inner in value]
    return with_marks(value) if isinstance(value, str) else value
