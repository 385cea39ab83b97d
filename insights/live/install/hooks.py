"""The guard's hooks in an agent's settings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from insights.live.guard.protocol import CLAUDE_CODE, CODEX, GEMINI_CLI
from insights.live.install.changes import Changes
from insights.live.install.places import File, hooks_file
from insights.live.install.program import NAME, Program

_TIMEOUT = 5  # seconds. Agents would wait minutes
_TURN_EVENTS = ("Stop", "SubagentStart", "SubagentStop")
# It must match what any release has written, on any platform.
_OURS = re.compile(rf"""(?:^|[\s/\\"']){NAME}["']? guard hook\b""", re.IGNORECASE)


class _Events(NamedTuple):
    of_tools: tuple[str, ...]
    others: tuple[str, ...]
    matcher: str = "*"
    timeout: int = _TIMEOUT


_EVENTS = {
    CLAUDE_CODE: _Events(
        ("PreToolUse", "PostToolUse", "PostToolUseFailure"),
        ("PostToolBatch", "UserPromptSubmit", "PreCompact", "SessionEnd", *_TURN_EVENTS),
    ),
    CODEX: _Events(("PreToolUse", "PostToolUse"), ("UserPromptSubmit", "PreCompact", *_TURN_EVENTS)),
    GEMINI_CLI: _Events(
        ("BeforeTool", "AfterTool"),
        ("BeforeAgent", "SessionEnd", "AfterAgent"),
        matcher=".*",
        timeout=1000 * _TIMEOUT,
    ),
}


def add(
    changes: Changes, agent: str, repository: Path | None, program: Program, options: Sequence[str]
) -> None:
    """Add the hooks, in place of any of ours that are there."""
    # Gemini CLI would take "command not found" for a refusal, of every call, once Wheelspin was removed.
    command, events = program.unfailing_line("guard", "hook", "--agent", agent, *options), _EVENTS[agent]
    group = {"hooks": [{"type": "command", "command": command, "timeout": events.timeout}]}
    on_tools = {event: {"matcher": events.matcher, **group} for event in events.of_tools}
    _merge(changes, hooks_file(agent, repository), on_tools | dict.fromkeys(events.others, group))


def remove(changes: Changes, agent: str, repository: Path | None) -> None:
    _merge(changes, hooks_file(agent, repository), {})


def are_installed(agent: str, repository: Path | None) -> bool:
    """Say whether the agent runs the hook in this repository, or with none, in all."""
    paths = {hooks_file(agent, level).path for level in (None, repository)}
    return any(_OURS.search(path.read_text("utf-8", "replace")) for path in paths if path.is_file())


def _merge(changes: Changes, file: File, wanted: dict[str, dict[str, Any]]) -> None:
    hooks = changes.get(file, ("hooks",), dict) or {}
    for event in hooks | wanted:
        if event in wanted or isinstance(hooks[event], list):
            key = ("hooks", event)
            groups = changes.get(file, key, list) or []
            if kept := _with_only(groups, wanted.get(event)):
                changes.set(file, key, kept)
            elif groups:
                changes.remove(file, key)


def _with_only(groups: Sequence[Any], ours: dict[str, Any] | None) -> list[Any]:
    """An event's groups, with no hook of ours but this one."""
    kept = []
    for group in groups:
        hooks = group.get("hooks") if isinstance(group, dict) else None
        if ours and group == ours:
            kept.append(group)
            ours = None
        elif not isinstance(hooks, list) or not any(map(_is_ours, hooks)):
            kept.append(group)
        elif others := [hook for hook in hooks if not _is_ours(hook)]:
            kept.append(group | {"hooks": others})
    return [*kept, ours] if ours else kept


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OURS.search(str(hook.get("command"))))
