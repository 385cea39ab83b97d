"""The parts of a message's content: their text, and Gemini's and Bedrock's in Anthropic's shape."""

from typing import Any

from ingest.formats.shared.images import image_in, with_marks
from ingest.formats.shared.values import as_text, dig, mapping

_ATTACHMENTS = ("audio", "input_audio", "file", "input_file", "document")


def content_text(content: Any) -> str:
    """The text of a string or a list of parts. An attachment is named, never kept."""
    if not isinstance(content, list):
        if isinstance(content, dict):
            return image_in(content) or with_marks(as_text(content))
        return "" if content is None else as_text(content)
    return "\n".join(text for part in content if (text := _part_text(part)))


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return content_text(part) if not isinstance(part, list) else with_marks(as_text(part))
    if isinstance(part.get("text"), str):
        return str(part["text"])
    if mark := image_in(part):
        return mark
    if part.get("type") in _ATTACHMENTS:
        return f"[{part['type']}]"
    return with_marks(as_text({name: value for name, value in part.items() if name != "encrypted_content"}))


def typed_part(part: Any) -> Any:
    """Give a part its `type`. Gemini and Bedrock name a part by its key instead."""
    if not isinstance(part, dict) or "type" in part:
        return part
    if call := mapping(part.get("functionCall") or part.get("function_call") or part.get("toolUse")):
        return {"id": call.get("toolUseId"), **call, "type": "tool_use"}
    if result := mapping(part.get("functionResponse") or part.get("function_response")):
        answer = result.get("response")
        return {
            "type": "tool_result",
            "id": result.get("id"),
            "content": answer,
            "error": dig(answer, "error"),
        }
    if result := mapping(part.get("toolResult")):
        return {**result, "type": "tool_result", "tool_use_id": result.get("toolUseId")}
    if part.get("thought") is True:
        return {"type": "thinking", "thinking": part.get("text")}
    if "reasoningContent" in part:
        return {"type": "thinking", "thinking": dig(part, "reasoningContent", "reasoningText", "text")}
    return part
