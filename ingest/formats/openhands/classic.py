"""The events of classic OpenHands: actions and observations."""

from typing import Any

from ingest.formats.openhands.events import Event, additions, chosen, result_event
from ingest.formats.shared.additions import OTHER_INSTRUCTIONS, SKILLS, SYSTEM_PROMPT
from ingest.formats.shared.images import images_at
from ingest.formats.shared.messages import content_text, identifier
from ingest.formats.shared.usage import usage_tokens, with_extras
from ingest.formats.shared.values import dig, hash_of, mapping, mappings, parsed, string
from ingest.trace import ModelCall, Outcome

_NOT_STEPS = ("recall", "change_agent_state", "null", "condensation_request", "loop_recovery")
_NOT_RESULTS = ("null", "think", "condense")
_INSTRUCTIONS = ("repo_instructions", "additional_agent_instructions", "conversation_instructions")
# What the model chose. The rest of `args` is the harness's own, or prose that differs from call to call.
_ARGUMENTS = {
    "run": ("command", "is_input"),
    "run_ipython": ("code",),
    "read": ("path", "view_range"),
    "edit": ("command", "path", "old_str", "new_str", "file_text", "insert_line", "content"),
}


def is_classic(raw: Any) -> bool:
    """Tell whether this is a classic OpenHands event.

    Other agents' steps have an `action` too, but beside their `observation`.
    """
    action, observation = dig(raw, "action"), dig(raw, "observation")
    if isinstance(action, str):
        return observation is None and "args" in raw
    return isinstance(observation, str) and action is None and "content" in raw and "extras" in raw


def classic_action(raw: dict[str, Any], action: str) -> Event:
    args = mapping(raw.get("args")) or raw
    if action == "system":
        return Event(added=additions({SYSTEM_PROMPT: content_text(args.get("content"))}, args.get("tools")))
    if action == "condensation":
        return Event("compaction", text=string(args.get("summary")) or "")
    if action == "message" and raw.get("source") != "agent":
        # The resolver names no source, but only the agent waits for an answer.
        if "source" in raw or not args.get("wait_for_response"):
            images = images_at(args.get("image_urls"))
            return Event("prompt", text=content_text(args.get("content")), images=images)
    elif action in _NOT_STEPS or raw.get("source") == "user":
        return Event()
    response = mapping(dig(raw, "tool_call_metadata", "model_response"))
    event = Event("reply", text=string(args.get("thought")) or "", response=string(response.get("id")))
    event.model, event.tokens = string(response.get("model")), usage_tokens(response.get("usage"))
    billed = with_extras(ModelCall(""), response.get("usage"), response)
    event.tier, event.searches = billed.tier, billed.searches
    event.response_hash = hash_of(*map(response.get, ("created", "choices", "usage"))) if response else None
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
        event.arguments = chosen(args, _ARGUMENTS.get(action))
        if action == "read" and event.tool == "str_replace_editor":
            event.arguments["command"] = "view"
    event.link = identifier(raw.get("id"))
    return event


def classic_observation(raw: dict[str, Any], observation: str) -> Event:
    extras, text = mapping(raw.get("extras")) or raw, content_text(raw.get("content"))
    if observation == "agent_state_changed":
        return Event("status", status=string(extras.get("reason")) or string(extras.get("agent_state")))
    if observation == "recall":
        skills = content_text([each.get("content") for each in mappings(extras.get("microagent_knowledge"))])
        rules = content_text([extras.get(name) for name in _INSTRUCTIONS])
        return Event(added=additions({SKILLS: skills, OTHER_INSTRUCTIONS: rules}))
    if observation in _NOT_RESULTS:
        return Event()
    editor_failed = observation in ("read", "edit") and text.startswith("ERROR:")
    python_failed = observation == "run_ipython" and "Traceback (most recent call last)" in text[:500]
    # For a command, `success` only repeats the exit code.
    flagged = observation == "error" or (observation != "run" and raw.get("success") is False)
    event = result_event(
        text, extras, flagged or editor_failed or python_failed, identifier(raw.get("cause"))
    )
    if observation == "user_rejected":
        event.outcome = Outcome.DECLINED
    return event
