"""The messages in the bodies of a request to a model and of its response."""

from typing import Any

from ingest.formats.chat.streamed import whole_response
from ingest.formats.shared.messages import role_of, time_of
from ingest.formats.shared.usage import provider_in, usage_in
from ingest.formats.shared.values import dig, mapping, mappings, parsed, string


def body_of(side: Any) -> dict[str, Any]:
    body = parsed(side.get("body", side) if isinstance(side, dict) else side)
    return whole_response(body) if isinstance(body, str) else mapping(body)


def request_messages(request: Any) -> list[dict[str, Any]]:
    body = body_of(request)
    if text := string(body.get("input") or body.get("contents")):
        return [{"role": "user", "content": text}]
    gemini = [
        {"role": turn.get("role", "user"), "content": turn.get("parts")}
        for turn in mappings(body.get("contents"))
    ]
    return mappings(body.get("messages") or body.get("input")) or gemini


def _messages(response: dict[str, Any]) -> list[dict[str, Any]]:
    if choices := mappings(response.get("choices")):
        return [{**mapping(choices[0].get("message")), "role": "assistant"}]
    if candidates := mappings(response.get("candidates")):
        return [{"role": "assistant", "content": dig(candidates[0], "content", "parts")}]
    # Bedrock; Ollama.
    if message := mapping(dig(response, "output", "message") or response.get("message")):
        return [{**message, "role": "assistant"}]
    return mappings(response.get("output")) or ([response] if role_of(response) else [])


def _model(response: dict[str, Any]) -> Any:
    return response.get("model", response.get("modelVersion") or response.get("model_version"))


def reply_of(response: dict[str, Any]) -> list[dict[str, Any]]:
    """Give a response as messages, the first of which holds the model, usage and time.

    A run's id is made from this, so a field that is added here changes the ids of stored runs.
    """
    usage = response.get("usage", usage_in(response) or None)
    facts = {"model": _model(response), "usage": usage, "timestamp": time_of(response)}
    messages = _messages(response)
    return [{**messages[0], **facts}, *messages[1:]] if messages else []


def facts_of(record: dict[str, Any], response: dict[str, Any]) -> dict[str, Any]:
    """Give a response with its model, time and provider under the names that a message has for them."""
    own = "ollama" if "eval_count" in response else None
    provider = provider_in(response) or provider_in(record) or own
    at = time_of(response) or time_of(record)
    return response | {"model": _model(response), "provider": provider, "timestamp": at}
