"""Codex's tool calls. A result has no error flag: how the call ended is written inside its text."""

import re
from typing import Any

from ingest.formats.shared.draft import Draft, finish, text_of
from ingest.formats.shared.values import as_text, dig, exit_code, mapping, mappings, parsed, string
from ingest.trace import Outcome, Step

# The header differs on every run. An echoed command, which may span lines, can come before it.
_HEADER = re.compile(
    r"(?>Command: (?s:.*?)\n(?=Chunk ID: ))?"
    r"(?:(?:Chunk ID: .*|Wall time.*|Original token count: .*|Total output lines: .*"
    r"|(?:Exit code:|Process exited with code) (?P<code>-?\d+)"
    r"|(?:Process|Script) running with (?P<running>(?:session|cell) ID \S+)"
    r"|Script (?P<script>completed|failed|terminated))(?:\n|\Z))+"
    r"(?:Output:\n*|\Z)"
)
_FAILED = re.compile(
    r"[\w/ ]{1,40} failed(?::| for `| to )|failed to parse function arguments|failed in sandbox"
    r"|patch rejected|unsupported (?:custom tool )?call|execution error|command timed out after"
    r"|tool call error|approval policy is "
)
_DECLINED = re.compile(r"(?:Wall time.*\n)?(?:.{0,200}\b(?:aborted|rejected) by user|aborted\Z)")
_SHELLS = ("shell", "shell_command", "exec_command", "local_shell", "container.exec")
_POLLS = {"write_stdin": "session", "wait": "cell"}
_INTERRUPT = "\x03"


class Tools:
    """Joins one thread's calls to their results."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.running: dict[str, Step] = {}  # by "session ID 7" or "cell ID 2"
        self.script: Step | None = None  # the latest call in code mode

    def call(self, step: Step, item: dict[str, Any]) -> None:
        name = string(item.get("name")) or item["type"].removesuffix("_call")
        namespace = string(item.get("namespace")) or ""
        step.tool = f"{namespace.rstrip('_')}__{name.lstrip('_')}" if namespace.startswith("mcp__") else name
        step.arguments = item.get("input") or parsed(item.get("arguments")) or item.get("action") or {}
        if name == "exec" and isinstance(step.arguments, str):
            self.script = step
        elif name == "web_search" and item.get("status") == "completed":
            step.outcome = Outcome.OK
        self.draft.tool(step.key, step)

    def ended(self, event: dict[str, Any]) -> None:
        """An event that comes before a result, and can tell what the result's text does not."""
        call_id = string(event.get("call_id")) or string(event.get("id")) or ""
        step = self.draft.tools.get(call_id) or self.script
        if step is None or step.result is not None or step.outcome is Outcome.ERROR:
            return
        step.exit_code = exit_code(event.get("exit_code"))
        result = mapping(event.get("result"))
        if event.get("status") == "declined":
            step.outcome = Outcome.DECLINED
        elif (
            step.exit_code or event.get("success") is False or "Err" in result or dig(result, "Ok", "isError")
        ):
            step.outcome = Outcome.ERROR
        else:
            step.outcome = Outcome.OK

    def result(self, step: Step, at: float | None, item: dict[str, Any]) -> None:
        output = item.get("output", [{"text": tool.get("name")} for tool in mappings(item.get("tools"))])
        text = as_text(output) if isinstance(output, dict) else text_of(output)
        outcome, code, running = step.outcome, step.exit_code, None
        if text.startswith('{"output"') and "metadata" in (wrapped := mapping(parsed(text))):
            text, code = text_of(wrapped.get("output")), exit_code(dig(wrapped, "metadata", "exit_code"))
        elif header := _HEADER.match(text):
            text, running = text[header.end() :], header["running"]
            code = exit_code(header["code"]) if header["code"] else code
            if header["script"] == "failed":
                outcome = Outcome.ERROR
        elif _DECLINED.match(text):
            outcome = Outcome.DECLINED
        elif _FAILED.match(text):
            outcome = Outcome.ERROR
        # A command that is still running, or ran in a script, may yet have failed.
        untold = code is None and (running or step.tool in (*_SHELLS, "exec"))
        if outcome is Outcome.UNKNOWN and not untold:
            outcome = Outcome.OK
        if step.tool in _POLLS:
            if not running and self._close(step, text, outcome, code):
                outcome, code = Outcome.OK, None
        elif running:
            self.running[running] = step
        finish(step, at, text, outcome, code)
        if step.tool == "spawn_agent":
            step.child = string(dig(parsed(text), "agent_id"))

    def _close(self, poll: Step, text: str, outcome: Outcome, code: int | None) -> bool:
        """Give the end that a poll saw to the call that it was waiting for, if there was one."""
        kind = _POLLS[poll.tool]
        if code is None and (kind == "session" or outcome is not Outcome.ERROR):
            return False
        opener = self.running.pop(f"{kind} ID {dig(poll.arguments, f'{kind}_id')}", None)
        if opener is None:
            return False
        opener.exit_code = code
        if dig(poll.arguments, "chars") == _INTERRUPT:
            opener.outcome = Outcome.DECLINED
        elif code == 0:
            opener.outcome = Outcome.OK
        else:
            # Without the last of its output, failures that differ would all read the same.
            opener.outcome, opener.result = Outcome.ERROR, (opener.result or "") + text
        return True
