"""A model's response that was recorded as server-sent events, put together again."""

from collections import defaultdict
from itertools import groupby
from typing import Any

from ingest.formats.shared.values import count, dig, mapping, mappings, parsed, string

# The field of an Anthropic block, and that of the deltas that add to it.
_DELTAS = (("text", "text"), ("thinking", "thinking"), ("input", "partial_json"), ("content", "content"))


def _anthropic(events: list[dict[str, Any]]) -> dict[str, Any]:
    message: dict[str, Any] = {}
    usage: dict[str, Any] = {}
    blocks: dict[int, dict[str, Any]] = {}
    fragments: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        message |= mapping(event.get("message"))
        counts = mapping(event.get("usage") or dig(event, "message", "usage"))
        usage |= {name: value for name, value in counts.items() if value is not None}
        index = count(event.get("index"))
        if block := mapping(event.get("content_block")):
            blocks[index] = block
        for field, name in _DELTAS:
            if index in blocks and (fragment := string(dig(event, "delta", name))):
                fragments[index, field].append(fragment)
    for (index, field), parts in fragments.items():
        blocks[index][field] = "".join(parts)
    return {**message, "usage": usage, "content": list(blocks.values())}


def _openai(events: list[dict[str, Any]]) -> dict[str, Any]:
    response: dict[str, Any] = {}
    text: list[str] = []
    calls: dict[int, dict[str, Any]] = {}
    arguments: dict[int, list[str]] = defaultdict(list)
    for event in events:
        response |= {name: value for name, value in event.items() if value}
        for choice in mappings(event.get("choices"))[:1]:
            text.append(string(dig(choice, "delta", "content")) or "")
            for call in mappings(dig(choice, "delta", "tool_calls")):
                index = count(call.get("index"))
                calls.setdefault(index, {"id": call.get("id"), "name": dig(call, "function", "name")})
                arguments[index].append(string(dig(call, "function", "arguments")) or "")
    tool_calls = [{**call, "arguments": "".join(arguments[index])} for index, call in calls.items()]
    return {**response, "choices": [{"message": {"content": "".join(text), "tool_calls": tool_calls}}]}


def _gemini(events: list[dict[str, Any]]) -> dict[str, Any]:
    response: dict[str, Any] = {}
    candidate: dict[str, Any] = {}
    parts: list[dict[str, Any]] = []
    for event in events:
        response |= event
        for chunk in mappings(event.get("candidates"))[:1]:
            candidate |= chunk
            parts += mappings(dig(chunk, "content", "parts"))
    joined: list[dict[str, Any]] = []
    for (is_text, thought), group in groupby(parts, lambda part: ("text" in part, part.get("thought"))):
        if is_text:
            joined.append({"text": "".join(string(part["text"]) or "" for part in group), "thought": thought})
        else:
            joined += group
    return {**response, "candidates": [{**candidate, "content": {"parts": joined}}]}


def whole_response(stream: str) -> dict[str, Any]:
    events = mappings([parsed(line[5:]) for line in stream.split("\n") if line.startswith("data:")])
    if any("choices" in event for event in events):
        return _openai(events)
    if any("candidates" in event for event in events):
        return _gemini(events)
    # The Responses API repeats the whole response in its last event.
    responses = [event["response"] for event in events if "response" in event]
    return mapping(responses[-1]) if responses else _anthropic(events)
