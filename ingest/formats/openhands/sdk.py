"""The events of the OpenHands SDK, which name their `kind`."""

import re
from typing import Any

from ingest.formats.openhands.events import Event, additions, chosen, result_event
from ingest.formats.shared.additions import SKILLS, SYSTEM_PROMPT
from ingest.formats.shared.messages import content_text
from ingest.formats.shared.values import dig, mapping, mappings, parsed, string
from ingest.trace import Outcome

# The SDK answers a tool call that it cannot parse in the user's name, and logs nothing of the call.
_MALFORMED = re.compile(
    r"Parameter '[^']{1,200}' is (?:not allowed for function|expected to be)"
    r"|Missing required parameters for function '|Function '[^']{1,200}' not found in available tools"
)
_REPORTED = {"completed": Outcome.OK, "failed": Outcome.ERROR}


def is_sdk(raw: Any) -> bool:
    kind = string(dig(raw, "kind")) or ""
    is_named = kind.endswith(("Event", "Observation")) or kind.startswith("Condensation")
    return is_named and all(name in raw for name in ("id", "timestamp", "source"))


def updated(raw: dict[str, Any], name: str) -> Any:
    """Give the new value of this field of the conversation's state, if the event announces one."""
    if raw.get("key") == "full_state":
        return dig(raw, "value", name)
    return raw.get("value") if raw.get("key") == name else None


def _thought(holder: dict[str, Any]) -> str:
    """Give the reasoning, which each provider's responses keep in a field of their own."""
    blocks = [block.get("thinking") for block in mappings(holder.get("thinking_blocks"))]
    summary = dig(holder, "responses_reasoning_item", "summary")
    return string(holder.get("reasoning_content")) or content_text(blocks) or content_text(summary)


def _message(raw: dict[str, Any]) -> Event:
    message = mapping(raw.get("llm_message"))
    text = content_text(message.get("content"))
    if message.get("role") == "assistant":
        return Event("reply", text=text, thought=_thought(message))
    if raw.get("source") != "user":
        return Event("notice", text=text)
    if _MALFORMED.match(text):
        return Event("result", text=text, outcome=Outcome.ERROR)
    added = additions({SKILLS: content_text(raw.get("extended_content"))})
    return Event("brief" if raw.get("sender") else "prompt", text=text, added=added)


def _report(raw: dict[str, Any], link: str | None) -> Event:
    shown = [block.get("content", block) for block in mappings(raw.get("content"))]
    event = Event("report", text=content_text(raw.get("raw_output") or shown), link=link)
    kind = string(raw.get("tool_kind"))
    event.tool = string(raw.get("title")) if kind in (None, "other") else kind
    event.arguments = raw.get("raw_input") or {"title": raw.get("title")}
    event.outcome = _REPORTED.get(string(raw.get("status")) or "", Outcome.UNKNOWN)
    return event


def _action(raw: dict[str, Any]) -> Event:
    call = mapping(dig(raw, "tool_call", "function") or raw.get("tool_call"))
    # A call that failed validation has no `action`.
    given = raw.get("action") or parsed(call.get("arguments"))
    event = Event("reply", text=content_text(raw.get("thought")), link=string(raw.get("tool_call_id")))
    event.thought = _thought(raw)
    event.tool = string(raw.get("tool_name")) or string(call.get("name")) or "unknown"
    if dig(given, "kind") == "MCPToolAction" and "data" in given:
        given = given["data"]
    elif isinstance(given, dict):
        given = chosen(given, ("thought",) if event.tool == "think" else None)
    event.arguments = given
    return event


def sdk_event(raw: dict[str, Any]) -> Event:
    link = string(raw.get("tool_call_id"))
    match raw["kind"]:
        case "SystemPromptEvent":
            text = content_text([raw.get("system_prompt"), raw.get("dynamic_context")])
            return Event(added=additions({SYSTEM_PROMPT: text}, raw.get("tools")))
        case "MessageEvent":
            return _message(raw)
        case "ActionEvent":
            return _action(raw)
        case "ObservationEvent":
            seen = mapping(raw.get("observation"))
            said = (
                string(seen.get("error")) or seen.get("output") or seen.get("content") or seen.get("message")
            )
            return result_event(
                content_text(said), seen, bool(seen.get("is_error") or seen.get("error")), link
            )
        case "AgentErrorEvent":
            error = content_text(raw.get("error"))
            return Event("result", text=error, link=link, outcome=Outcome.ERROR, refused=True)
        case "UserRejectObservation":
            reason = content_text(raw.get("rejection_reason"))
            return Event("result", text=reason, link=link, outcome=Outcome.DECLINED)
        case "ConversationErrorEvent":
            return Event("status", status=string(raw.get("code")) or "error")
        case "ConversationStateUpdateEvent":
            status = string(updated(raw, "execution_status"))
            # An error has an event of its own, which names it.
            return Event("status", status=None if status == "error" else status)
        case "ACPToolCallEvent":
            return _report(raw, link)
        case "Condensation":
            return Event("compaction", text=content_text(raw.get("summary")))
    return Event()
