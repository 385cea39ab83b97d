"""What each agent sends a hook, and how it is answered. No answer ever allows a call."""

import json
import re

from insights.live.guard.window import Call, bounded

CLAUDE_CODE, CODEX, GEMINI_CLI = AGENTS = ("claude-code", "codex", "gemini-cli")
NUDGE, BLOCK, STOP = ON_TRIP = ("nudge", "block", "stop")

BEFORE = ("PreToolUse", "BeforeTool")
AFTER = ("PostToolUse", "PostToolUseFailure", "AfterTool")
BATCH = "PostToolBatch"  # the only event that can tell of a call that Claude Code rejected as invalid
PROMPTED = ("UserPromptSubmit", "BeforeAgent")
# Gemini CLI's `PreCompress` comes before every request, whether or not anything is then compressed.
COMPACTING = "PreCompact"
STOPPING = ("Stop", "SubagentStop", "AfterAgent")
STARTED = "SubagentStart"
ENDED = "SessionEnd"
DELEGATING = ("Agent", "Task", "spawn_agent")  # the tools that start a subagent which can start more

Json = dict[str, object]

# Lines around a command's output that differ on every run. They are compiled only for their own agent.
_CODEX_HEADER = (
    r"(?:(?:Chunk ID: |Wall time|Original token count: |Total output lines: |Exit code: |Process ).*\n){1,6}"
    r"Output:\n?"
)
_GEMINI_FOOTER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "Error: (none)")
# The `source` of a prompt that Claude Code wrote itself. Not every version gives one.
_HARNESS_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
_NOTICES = ("<task-notification>", "<subagent_notification>", "Stop hook feedback:", "<hook_prompt")
_GEMINI_NO_REPLY = "[no response text]"
_GEMINI_DECLINED = ("Command was cancelled by user", "User denied execution", "denied by policy")


def text(payload: Json, *names: str) -> str:
    return next((value for name in names if isinstance(value := payload.get(name), str)), "")


def call_of(agent: str, payload: Json) -> Call:
    """Read the call from a payload. Before it is made, it has no result."""
    tool, response = text(payload, "tool_name"), payload.get("tool_response")
    result: str | None
    if payload.get("hook_event_name") == "PostToolUseFailure":
        result, outcome = _said(payload.get("error")), "declined" if payload.get("is_interrupt") else "error"
    elif payload.get("hook_event_name") == BATCH:
        result, outcome = _rejection(_said(response) or "")
    elif agent == GEMINI_CLI and isinstance(response, dict):
        result, outcome = _gemini(tool, response)
    elif agent == CODEX and isinstance(response, str):
        result, outcome = _codex(response)
    else:
        result, outcome = _said(response), _outcome(agent, response)
    milliseconds = payload.get("duration_ms")
    seconds = milliseconds / 1000 if isinstance(milliseconds, int | float) else None
    return bounded(tool, payload.get("tool_input"), result, outcome, seconds)


def rejected(payload: Json) -> list[Json]:
    """A payload for each call of a batch that no other event told of."""
    calls = payload.get("tool_calls")
    return [
        payload | call
        for call in (calls if isinstance(calls, list) else ())
        if (_said(call.get("tool_response")) or "").startswith("<tool_use_error>")
    ]


def is_notice(payload: Json) -> bool:
    """Whether the harness wrote a prompt."""
    return text(payload, "source") in _HARNESS_SOURCES or text(payload, "prompt").startswith(_NOTICES)


def last_reply(payload: Json) -> str:
    """Read what the agent said before it tried to stop."""
    reply = text(payload, "last_assistant_message", "prompt_response")
    return "" if reply == _GEMINI_NO_REPLY else reply


def _said(response: object) -> str | None:
    """Give a tool's response as near as can be to what the model is shown."""
    if response is None or isinstance(response, str):
        return response
    if isinstance(response, list):
        return "\n".join(_said(part) or "" for part in response)
    if isinstance(response, dict):
        if "stdout" in response or "stderr" in response:
            streams = ("stdout", "stderr", "backgroundTaskId")
            return "\n".join(filter(None, (text(response, name) for name in streams)))
        if isinstance(file := response.get("file"), dict):
            return _said(file)
        for name in ("output", "aggregated_output", "content", "text", "message", "filenames"):
            if response.get(name) or (name in response and name != "filenames"):
                return _said(response[name])
        response = {name: value for name, value in response.items() if not name.startswith("duration")}
    return json.dumps(response, ensure_ascii=False, sort_keys=True)


def _outcome(agent: str, response: object) -> str:
    fields = response if isinstance(response, dict) else {}
    if fields.get("interrupted"):
        return "declined"
    metadata = fields.get("metadata")
    code = (metadata if isinstance(metadata, dict) else fields).get("exit_code")
    if code or fields.get("isError"):
        return "error"
    return "ok" if agent == CLAUDE_CODE or code == 0 else "unknown"


def _rejection(result: str) -> tuple[str, str]:
    from ingest.formats.claude_code.wording import outcome_of

    return result, outcome_of({}, {"is_error": True}, result)[0].value


def _codex(response: str) -> tuple[str, str]:
    """Read Codex's output and outcome. It may not say how a command ended."""
    header = re.match(_CODEX_HEADER, response)
    said = header[0] if header else response.partition("\n")[0]
    code = re.search(r"(?m)^(?:Exit code:?|Process exited with code) (-?\d+)", said)
    outcome = "unknown" if code is None else "ok" if code[1] == "0" else "error"
    return response[header.end() if header else 0 :], outcome


def _gemini(tool: str, response: Json) -> tuple[str | None, str]:
    error = _said(response.get("error") or None)
    result = _said(response.get("llmContent")) or error
    if result is None:
        return None, "unknown"
    outcome = "error" if error else "ok"
    if tool == "run_shell_command":
        lines = (
            result.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>").split("\n")
        )
        while lines and lines[-1].startswith(_GEMINI_FOOTER):
            name, _, value = lines.pop().partition(": ")
            if name in ("Exit Code", "Signal") and value not in ("0", "(none)"):
                outcome = "error"
        result = "\n".join(lines)
        if result.startswith(("Command: ", "Output: ")):
            result = result.partition("Output: ")[2].removeprefix("(empty)")
    if result.startswith(_GEMINI_DECLINED) or any(words in (error or "") for words in _GEMINI_DECLINED):
        outcome = "declined"
    return result, outcome


def advise(event: str, message: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": message}}


def warn(message: str) -> Json:
    """Make the reply that tells the user, and not the agent."""
    return {"systemMessage": message}


def deny(agent: str, event: str, reason: str) -> Json:
    if agent == GEMINI_CLI:
        return {"decision": "deny", "reason": reason}
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event, **decision}}


def stop(agent: str, reason: str) -> Json:
    """Make the reply to a tool event that stops the agent.

    Nothing for Codex, which takes it for a fault of the hook, and then runs the call.
    """
    return {} if agent == CODEX else end_turn(reason)


def end_turn(reason: str) -> Json:
    """Make the reply that lets an agent stop though another hook blocks it. Codex heeds this one too."""
    return {"continue": False, "stopReason": reason}
