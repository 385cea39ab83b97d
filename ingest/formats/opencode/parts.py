"""Messages and their parts in the form of OpenCode 1, to which every store and export is brought."""

from collections.abc import Iterable
from typing import Any

from ingest.formats.shared.values import count, dig, mapping, mappings, string
from ingest.trace.images import image_mark

Fields = dict[str, Any]
Message = tuple[Fields, list[Fields]]  # with its parts
Session = tuple[Fields, Iterable[Message]]

# What is read of a tool call's metadata. The rest holds diffs and second copies of the output.
_METADATA = ("exit", "signal", "timeout", "error", "sessionId", "sessionID")


def light(fields: Fields) -> Fields:
    """Give a message or a part without its diffs and attachments, which are most of a session's size.

    The marks of its images are left under `images`.
    """
    state = mapping(fields.get("state"))
    files = [fields] if fields.get("type") == "file" else mappings(state.pop("attachments", None))
    fields["images"] = [
        _mark(file) for file in files if (string(file.get("mime")) or "").startswith("image/")
    ]
    for name in ("url", "data"):
        fields.pop(name, None)
    mapping(fields.get("summary")).clear()
    if state:
        state["metadata"] = {name: dig(state, "metadata", name) for name in _METADATA}
    return fields


def _mark(file: Fields) -> str:
    address = string(file.get("url")) or string(file.get("uri")) or ""
    if not address.startswith("media:"):
        return image_mark(address if address.startswith("data:") else string(file.get("data")))
    # Version 2 keeps the image in a table that is not read. Its address is a hash of it, and gives the name.
    facts = [image_mark(address).rstrip("]").partition(",")[0]]
    width, height, size = (count(file.get(name)) for name in ("width", "height", "bytes"))
    if width and height:
        facts.append(f"{width}x{height}")
    if size:
        facts.append(f"{size} bytes")
    return f"{', '.join(facts)}]"
