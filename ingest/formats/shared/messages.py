"""Messages in the shapes of the OpenAI, Responses and Anthropic APIs, as steps."""

from collections.abc import Iterable
from typing import Any

from ingest.formats.shared.benchmarks import bare_task
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.images import image_in, with_marks
from ingest.formats.shared.textual import written_calls, written_results
from ingest.formats.shared.usage import dollars, usage_tokens
from ingest.formats.shared.values import as_text, dig, exit_code, mapping, mappings, moment, parsed, string
from ingest.trace import Kind, Outcome

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model", "function_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation"), "tool"),
}
_THOUGHTS = ("thinking", "reasoning", "redacted_thinking")
_ATTACHMENTS = ("audio", "input_audio", "file", "input_file", "document")


def identifier(value: Any) -> str | None:
    """An id, which some sources write as a number."""
    return str(value) if type(value) is int else string(value)


def role_of(message: dict[str, Any]) -> str | None:
    """Say whether a message is system, user, assistant or tool. Responses API items have a type instead."""
    if role := string(message.get("role") or message.get("from")):
        return _ROLES.get(role.lower())
    kind = string(message.get("type")) or ""
    if kind.endswith("_call_output"):
        return "tool"
    return "assistant" if kind.endswith("_call") or kind == "reasoning" else None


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


def time_of(message: dict[str, Any]) -> float | None:
    return moment(message.get("timestamp") or message.get("created_at") or message.get("created"))


def reply_of(response: Any) -> list[dict[str, Any]]:
    """A model's response as messages, the first of which holds the model, usage and time."""
    response = mapping(response)
    if choices := mappings(response.get("choices")):
        messages = [{**mapping(choices[0].get("message")), "role": "assistant"}]
    else:
        messages = mappings(response.get("output")) or ([response] if role_of(response) else [])
    facts = {"model": response.get("model"), "usage": response.get("usage"), "timestamp": time_of(response)}
    return [{**messages[0], **facts}, *messages[1:]] if messages else []


def add_messages(talk: Conversation, messages: Iterable[Any]) -> None:
    """Add the steps and model calls of these messages. System prompts are left out."""
    in_response = False
    for message in messages:
        role = role_of(message) if isinstance(message, dict) else None
        if role is None:
            talk.notes["unknown messages"] += 1
            continue
        talk.at = time_of(message)
        if role == "assistant":
            # The Responses API writes one response as several items.
            is_item = "role" not in message and "from" not in message
            if message.get("usage") or not (in_response and (is_item or message.get("type") == "message")):
                usage = message.get("usage")
                cost = dollars(message.get("cost") or dig(usage, "cost"))
                talk.call(string(message.get("model")), usage_tokens(usage), cost)
            add_reply(talk, message)
        elif role == "tool":
            _add_result(talk, message)
        elif role == "user":
            _add_user(talk, message)
        in_response = role == "assistant"


def _content(message: dict[str, Any]) -> Any:
    return next((message[name] for name in ("content", "output", "value") if name in message), None)


def add_reply(talk: Conversation, message: dict[str, Any]) -> None:
    """What the latest model call thought, said and called."""
    talk.say(string(message.get("reasoning_content") or message.get("reasoning")) or "", Kind.THOUGHT)
    if message.get("from") == "function_call":
        written = parsed(message.get("value"))
        message = {"role": "assistant", "tool_calls": written if isinstance(written, list) else [written]}
    content = _content(message) if "role" in message or "from" in message else [message]
    for part in content if isinstance(content, list) else [content]:
        kind = string(dig(part, "type")) or ""
        if kind in _THOUGHTS:
            thought = part.get("thinking") or part.get("summary") or part.get("content") or part.get("text")
            talk.say(content_text(thought), Kind.THOUGHT)
        elif kind.endswith(("tool_use", "_call")):
            _add_call(talk, part)
        elif kind.endswith("tool_result"):
            _add_result(talk, part)
        else:
            talk.say(_part_text(part))
    for call in mappings(message.get("tool_calls")):
        _add_call(talk, call)
    if call := mapping(message.get("function_call")):
        _add_call(talk, call)


def _add_call(talk: Conversation, call: dict[str, Any]) -> None:
    fields = mapping(call.get("function") or call.get("custom")) or call
    arguments = next(
        (fields[name] for name in ("arguments", "input", "args", "action") if name in fields), None
    )
    name = string(fields.get("name")) or (string(call.get("type")) or "").removesuffix("_call")
    talk.tool(name, parsed(arguments), identifier(call.get("call_id") or call.get("id")))


def _add_result(talk: Conversation, message: dict[str, Any]) -> None:
    ids = (identifier(message.get(name)) for name in ("tool_call_id", "tool_use_id", "call_id", "id"))
    named = [found for found in ids if found]
    call_id = next((found for found in named if talk.waits_for(found)), None)
    if call_id is None and not talk.waits_for(None):
        call_id = None if named else talk.first_unanswered()
        if call_id is None:
            _add_written_calls(talk)
    text = content_text(_content(message))
    flag = message.get("is_error", message.get("error"))
    if flag or message.get("status") == "error":
        outcome, text = Outcome.ERROR, text or string(flag) or ""
    elif flag is False or message.get("status") == "success" or "tool_use_id" in message:
        outcome = Outcome.OK
    else:
        outcome = Outcome.UNKNOWN
    talk.result(call_id, text, outcome, exit_code(message.get("exit_code")))


def _add_written_calls(talk: Conversation) -> bool:
    """Make calls of the commands in a reply, now that a result follows. Alone, they may be advice."""
    last = talk.run.steps[-1] if talk.run.steps else None
    if last and last.kind is Kind.REPLY:
        for call in written_calls(last.text):
            talk.tool(call.tool, call.arguments).at = last.at
    return talk.waits_for(None)


def _add_user(talk: Conversation, message: dict[str, Any]) -> None:
    content, words = _content(message), []
    for part in content if isinstance(content, list) else [content]:
        if dig(part, "type") == "tool_result":
            _add_result(talk, part)
        else:
            words.append(part)
    text = content_text(words)
    if (results := written_results(text)) and _add_written_calls(talk):
        for output, code in results:
            talk.result(None, output, Outcome.UNKNOWN, code)
    else:
        talk.prompt(text if talk.run.calls else bare_task(text))
