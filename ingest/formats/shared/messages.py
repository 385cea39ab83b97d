"""Messages in the shapes of the OpenAI, Responses and Anthropic APIs, as steps."""

from collections.abc import Iterable, Iterator
from typing import Any

from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.images import with_marks
from ingest.formats.shared.parts import content_text as content_text
from ingest.formats.shared.parts import typed_part
from ingest.formats.shared.provider_tools import (
    call_arguments,
    inline_result,
    is_hosted_output,
    is_setting,
    own_result,
)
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
# Items of the Responses API whose type does not end as those of other calls and results do.
_ITEM_ROLES: dict[str | None, str] = {
    "program": "assistant",
    "program_output": "tool",
    "tool_search_output": "tool",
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
    """Add the steps and model calls of these messages. System messages are no steps."""
    in_response, searches = False, 0
    for message, role in _with_roles(talk, messages):
        talk.at = time_of(message)
        # The Responses API writes one response as several items.
        goes_on = in_response and (_is_item(message) or message.get("type") == "message")
        if role == "assistant" and (usage_in(message) or not goes_on):
            _add_model_call(talk, message)
            searches = 0
        _add_message(talk, message, role)
        if role == "assistant" and _is_item(message):
            searches += hosted_searches([message])
            talk.run.calls[-1].searches = max(talk.run.calls[-1].searches, searches)
        in_response = role == "assistant" or (in_response and is_hosted_output(message))


def add_response(talk: Conversation, facts: dict[str, Any], messages: list[dict[str, Any]]) -> None:
    """Add one model call, with the model, time and usage in `facts`, and all that it answered."""
    talk.at = time_of(facts)
    _add_model_call(talk, facts)
    for message, role in _with_roles(talk, messages):
        _add_message(talk, message, role)


def _is_item(message: dict[str, Any]) -> bool:
    return "role" not in message and "from" not in message


def _with_roles(talk: Conversation, messages: Iterable[Any]) -> Iterator[tuple[dict[str, Any], str]]:
    for message in map(mapping, messages):
        if is_setting(message):
            continue
        if role := role_of(message) or _ITEM_ROLES.get(string(message.get("type"))):
            yield message, role
        else:
            talk.notes["unknown messages"] += 1


def _add_model_call(talk: Conversation, message: dict[str, Any]) -> None:
    usage = usage_in(message)
    cost = dollars(message.get("cost") or usage.get("cost"))
    talk.billed_call(string(message.get("model")), usage, cost, message)


def _add_message(talk: Conversation, message: dict[str, Any], role: str) -> None:
    if role == "assistant":
        add_reply(talk, message)
    elif role == "tool":
        _add_result(talk, message)
    elif role == "user":
        _add_user(talk, message)
    else:
        talk.instruct(content_text(_content(message)))


def _content(message: dict[str, Any], *others: str) -> Any:
    names = ("content", "output", "value", "parts", *others)
    return next((message[name] for name in names if name in message), None)


def _parts(content: Any) -> list[Any]:
    return list(map(typed_part, content)) if isinstance(content, list) else [content]


def add_reply(talk: Conversation, message: dict[str, Any]) -> None:
    """What the latest model call thought, said and called."""
    talk.say(string(message.get("reasoning_content") or message.get("reasoning")) or "", Kind.THOUGHT)
    if message.get("from") == "function_call":
        written = parsed(message.get("value"))
        message = {"role": "assistant", "tool_calls": written if isinstance(written, list) else [written]}
    content = [message] if _is_item(message) else _content(message) or message.get("refusal")
    for part in _parts(content):
        kind = string(dig(part, "type")) or ""
        if kind in _THOUGHTS:
            thought = part.get("thinking") or part.get("summary") or part.get("content") or part.get("text")
            talk.say(content_text(thought), Kind.THOUGHT)
        elif kind.endswith(("tool_use", "_call")) or kind == "program":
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
    name = string(fields.get("name")) or (string(call.get("type")) or "").removesuffix("_call")
    call_id = identifier(call.get("call_id") or call.get("id"))
    step = talk.tool(name, call_arguments(fields), call_id)
    step.server = string(call.get("server_label") or call.get("server_name"))
    if (string(call.get("type")) or "").endswith("_call") and (result := inline_result(call)):
        talk.result(call_id, *result)


def _add_result(talk: Conversation, message: dict[str, Any]) -> None:
    ids = (identifier(message.get(name)) for name in ("tool_call_id", "tool_use_id", "call_id", "id"))
    named = [found for found in ids if found]
    call_id = next((found for found in named if talk.waits_for(found)), None)
    if call_id is None and not talk.waits_for(None):
        call_id = None if named else talk.first_unanswered()
        if call_id is None:
            _add_written_calls(talk)
    content = _content(message, "result", "tools")
    if result := own_result(string(message.get("type")) or "", content):
        talk.result(call_id, *result)
        return
    text = with_marks(content_text(content))
    flag = message.get("is_error", message.get("error"))
    if flag or message.get("status") in ("error", "failed"):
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
        talk.prompt(text if talk.run.calls else talk.task_in(text), author)
