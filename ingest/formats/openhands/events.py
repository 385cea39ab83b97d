"""OpenHands' two schemas of events, classic and SDK, reduced to one value that holds no settings."""

from typing import Any, Literal

from msgspec import Struct

from ingest.formats.shared.messages import content_text, identifier
from ingest.formats.shared.usage import usage_tokens
from ingest.formats.shared.values import dig, exit_code, mapping, moment, parsed, string
from ingest.trace import Outcome, Tokens

_NOT_STEPS = ("system", "recall", "change_agent_state", "null", "condensation_request", "loop_recovery")
_NOT_RESULTS = ("recall", "null", "think", "condense")
# What the model chose. The rest of `args` is the harness's own, or prose that differs from call to call.
_ARGUMENTS = {
    "run": ("command", "is_input"),
    "run_ipython": ("code",),
    "read": ("path", "view_range"),
    "edit": ("command", "path", "old_str", "new_str", "file_text", "insert_line", "content"),
}
_COMMENTARY = (
    *("thought", "kind", "summary", "security_risk", "confirmation_state", "is_confirmed", "action"),
    *("id", "timestamp", "source"),
)


class Event(Struct, omit_defaults=True):
    kind: Literal["prompt", "notice", "reply", "result", "compaction", "status", "other"] = "other"
    key: str = ""
    at: float | None = None
    text: str = ""
    thought: str = ""
    tool: str | None = None
    arguments: Any = None
    link: str | None = None  # the same on a tool call and on its result
    response: str | None = None  # the id of the model's response
    model: str | None = None
    tokens: Tokens | None = None
    outcome: Outcome = Outcome.UNKNOWN
    exit_code: int | None = None
    cwd: str | None = None
    status: str | None = None


def is_classic(raw: Any) -> bool:
    """Tell whether this is a classic OpenHands event.

    Other agents' steps have an `action` too, but beside their `observation`.
    """
    action, observation = dig(raw, "action"), dig(raw, "observation")
    if isinstance(action, str):
        return observation is None and "args" in raw
    return isinstance(observation, str) and action is None and "content" in raw and "extras" in raw


def is_sdk(raw: Any) -> bool:
    kind = string(dig(raw, "kind")) or ""
    is_named = kind.endswith(("Event", "Observation")) or kind.startswith("Condensation")
    return is_named and all(name in raw for name in ("id", "timestamp", "source"))


def _chosen(arguments: dict[str, Any], names: tuple[str, ...] | None = None) -> dict[str, Any]:
    wanted = names or [name for name in arguments if name not in _COMMENTARY]
    return {
        name: value for name in wanted if (value := arguments.get(name)) is not None and value is not False
    }


def _result(text: str, details: dict[str, Any], failed: bool, link: str | None) -> Event:
    shell = mapping(details.get("metadata"))
    code = exit_code(shell.get("exit_code", details.get("exit_code")))
    outcome = Outcome.ERROR if failed else Outcome.OK
    # The shell reports -1 for a command that is still running.
    if code == -1:
        code, outcome = None, Outcome.ERROR if failed else Outcome.UNKNOWN
    cwd = string(shell.get("working_dir"))
    return Event("result", text=text, link=link, outcome=outcome, exit_code=code, cwd=cwd)


def _classic_action(raw: dict[str, Any], action: str) -> Event:
    args = mapping(raw.get("args")) or raw
    if action == "condensation":
        return Event("compaction", text=string(args.get("summary")) or "")
    if action == "message" and raw.get("source") != "agent":
        # The resolver names no source, but only the agent waits for an answer.
        if "source" in raw or not args.get("wait_for_response"):
            return Event("prompt", text=content_text(args.get("content")))
    elif action in _NOT_STEPS or raw.get("source") == "user":
        return Event()
    response = mapping(dig(raw, "tool_call_metadata", "model_response"))
    event = Event("reply", text=string(args.get("thought")) or "", response=string(response.get("id")))
    event.model, event.tokens = string(response.get("model")), usage_tokens(response.get("usage"))
    if action == "message":
        event.text = content_text(args.get("content"))
    elif action == "think":
        event.text, event.thought = "", event.text
    elif action in ("finish", "reject"):
        event.text, event.status = string(args.get("final_thought")) or event.text, action
    elif action == "call_tool_mcp":
        event.tool, event.arguments = string(args.get("name")) or action, parsed(args.get("arguments"))
    else:
        event.tool = string(dig(raw, "tool_call_metadata", "function_name")) or action
        event.arguments = _chosen(args, _ARGUMENTS.get(action))
        if action == "read" and event.tool == "str_replace_editor":
            event.arguments["command"] = "view"
    event.link = identifier(raw.get("id"))
    return event


def _classic_observation(raw: dict[str, Any], observation: str) -> Event:
    extras, text = mapping(raw.get("extras")) or raw, content_text(raw.get("content"))
    if observation == "agent_state_changed":
        return Event("status", status=string(extras.get("reason")) or string(extras.get("agent_state")))
    if observation in _NOT_RESULTS:
        return Event()
    editor_failed = observation in ("read", "edit") and text.startswith("ERROR:")
    python_failed = observation == "run_ipython" and "Traceback (most recent call last)" in text[:500]
    # For a command, `success` only repeats the exit code.
    flagged = observation == "error" or (observation != "run" and raw.get("success") is False)
    event = _result(text, extras, flagged or editor_failed or python_failed, identifier(raw.get("cause")))
    if observation == "user_rejected":
        event.outcome = Outcome.DECLINED
    return event


def _sdk_action(raw: dict[str, Any]) -> Event:
    call = mapping(dig(raw, "tool_call", "function") or raw.get("tool_call"))
    # A call that failed validation has no `action`.
    given = raw.get("action") or parsed(call.get("arguments"))
    event = Event("reply", text=content_text(raw.get("thought")), link=string(raw.get("tool_call_id")))
    event.thought = string(raw.get("reasoning_content")) or ""
    event.tool = string(raw.get("tool_name")) or string(call.get("name")) or "unknown"
    if dig(given, "kind") == "MCPToolAction" and "data" in given:
        given = given["data"]
    elif isinstance(given, dict):
        given = _chosen(given, ("thought",) if event.tool == "think" else None)
    event.arguments = given
    return event


def _sdk(raw: dict[str, Any]) -> Event:
    link = string(raw.get("tool_call_id"))
    match raw["kind"]:
        case "MessageEvent":
            message = mapping(raw.get("llm_message"))
            text, thought = content_text(message.get("content")), string(message.get("reasoning_content"))
            if message.get("role") == "assistant":
                return Event("reply", text=text, thought=thought or "")
            return Event("prompt" if raw.get("source") == "user" else "notice", text=text)
        case "ActionEvent":
            return _sdk_action(raw)
        case "ObservationEvent":
            seen = mapping(raw.get("observation"))
            said = (
                string(seen.get("error")) or seen.get("output") or seen.get("content") or seen.get("message")
            )
            return _result(content_text(said), seen, bool(seen.get("is_error") or seen.get("error")), link)
        case "AgentErrorEvent":
            return _result(content_text(raw.get("error")), {}, True, link)
        case "UserRejectObservation":
            reason = content_text(raw.get("rejection_reason"))
            return Event("result", text=reason, link=link, outcome=Outcome.DECLINED)
        case "ConversationErrorEvent":
            return Event("status", status=string(raw.get("code")) or "error")
        case "Condensation":
            return Event("compaction", text=content_text(raw.get("summary")))
    return Event()


def event_of(raw: dict[str, Any], position: int) -> Event:
    if action := string(raw.get("action")):
        event = _classic_action(raw, action)
    elif observation := string(raw.get("observation")):
        event = _classic_observation(raw, observation)
    else:
        event = _sdk(raw) if string(raw.get("kind")) else Event()
        event.response = string(raw.get("llm_response_id"))
    event.key, event.at = identifier(raw.get("id")) or f"e{position}", moment(raw.get("timestamp"))
    return event
