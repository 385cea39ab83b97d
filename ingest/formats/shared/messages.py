"""Messages in the shapes of the OpenAI, Responses and Anthropic APIs, as steps."""

from collections.abc import Iterable
from typing import Any

from ingest.formats.shared.benchmarks import bare_task
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.images import with_marks
from ingest.formats.shared.parts import content_text as content_text
from ingest.formats.shared.parts import typed_part
from ingest.formats.shared.textual import written_calls, written_results
from ingest.formats.shared.usage import dollars, hosted_searches, usage_in
from ingest.formats.shared.values import dig, exit_code, mapping, mappings, moment, parsed, string
from ingest.trace import Author, Kind, Outcome

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model", "function_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation"), "tool"),
}
_THOUGHTS = ("thinking", "reasoning", "redacted_thinking")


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
    return "assistant" if kind.endswith("_call") or kind in ("reasoning", "compaction") else None


def time_of(message: dict[str, Any]) -> float | None:
    return moment(message.get("timestamp") or message.get("created_at") or message.get("created"))


def add_messages(talk: Conversation, messages: Iterable[Any]) -> None:
    """Add the steps and model calls of these messages. System prompts are left out."""
    in_response, searches = False, 0
    for message in messages:
        role = role_of(message) if isinstance(message, dict) else None
        if role is None:
            talk.notes["unknown messages"] += 1
            continue
        talk.at = time_of(message)
        if role == "assistant":
            # The Responses API writes one response as several items.
            is_item = "role" not in message and "from" not in message
            usage = usage_in(message)
            if usage or not (in_response and (is_item or message.get("type") == "message")):
                cost = dollars(message.get("cost") or dig(usage, "cost"))
                talk.billed_call(string(message.get("model")), usage, cost, message)
                searches = 0
            add_reply(talk, message)
            if is_item:
                searches += hosted_searches([message])
                talk.run.calls[-1].searches = max(talk.run.calls[-1].searches, searches)
        elif role == "tool":
            _add_result(talk, message)
        elif role == "user":
            _add_user(talk, message)
        in_response = role == "assistant"


def _content(message: dict[str, Any]) -> Any:
    return next((message[name] for name in ("content", "output", "value", "parts") if name in message), None)


def _parts(content: Any) -> list[Any]:
    return list(map(typed_part, content)) if isinstance(content, list) else [content]


def add_reply(talk: Conversation, message: dict[str, Any]) -> None:
    """What the latest model call thought, said and called."""
    talk.say(string(message.get("reasoning_content") or message.get("reasoning")) or "", Kind.THOUGHT)
    if message.get("from") == "function_call":
        written = parsed(message.get("value"))
        message = {"role": "assistant", "tool_calls": written if isinstance(written, list) else [written]}
    content = _content(message) if "role" in message or "from" in message else [message]
    for part in _parts(content):
        kind = string(dig(part, "type")) or ""
        if kind in _THOUGHTS:
            thought = part.get("thinking") or part.get("summary") or part.get("content") or part.get("text")
            talk.say(content_text(thought), Kind.THOUGHT)
        elif kind.endswith(("tool_use", "_call")):
            _add_call(talk, part)
        elif kind.endswith("tool_result"):
            _add_result(talk, part)
        elif kind == "compaction":
            talk.compaction(string(part.get("content")) or "")
        elif kind != "fallback":  # it only marks where another model took over
            talk.say(content_text([part]))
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
    text = with_marks(content_text(_content(message)))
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
    for part in _parts(content):
        if dig(part, "type") == "tool_result":
            _add_result(talk, part)
        else:
            words.append(part)
    text = with_marks(content_text(words))
    if (results := written_results(text)) and _add_written_calls(talk):
        for output, code in results:
            talk.result(None, output, Outcome.UNKNOWN, code)
    else:
        author = Author.HARNESS if talk.is_forced(text) else Author.PERSON
        talk.prompt(text if talk.run.calls else bare_task(text), author)
