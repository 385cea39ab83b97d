"""Put the hook into an agent's settings, or take it out, and leave all else as it is."""

import codecs
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from insights.disk.staging import staged
from insights.live.guard.protocol import CLAUDE_CODE, CODEX, GEMINI_CLI

_TIMEOUT = 5  # seconds. Agents would wait minutes
_TURN_EVENTS = ("Stop", "SubagentStart", "SubagentStop")
_OURS = re.compile(r"""(?:^|[\s/\\"'])wheelspin(?:\.exe)?["']? guard hook\b""", re.IGNORECASE)


class _Agent(NamedTuple):
    folder: str
    variable: str  # moves the user's folder
    file: str
    project_file: str
    tool_events: tuple[str, ...]
    other_events: tuple[str, ...]
    matcher: str = "*"
    timeout: int = _TIMEOUT


_AGENTS = {
    CLAUDE_CODE: _Agent(
        ".claude",
        "CLAUDE_CONFIG_DIR",
        "settings.json",
        "settings.local.json",  # the command holds this machine's paths, so it is not for the team's file
        ("PreToolUse", "PostToolUse", "PostToolUseFailure"),
        ("PostToolBatch", "UserPromptSubmit", "PreCompact", "SessionEnd", *_TURN_EVENTS),
    ),
    CODEX: _Agent(
        ".codex",
        "CODEX_HOME",
        "hooks.json",
        "hooks.json",
        ("PreToolUse", "PostToolUse"),
        ("UserPromptSubmit", "PreCompact", *_TURN_EVENTS),
    ),
    GEMINI_CLI: _Agent(
        ".gemini",
        "",
        "settings.json",
        "settings.json",
        ("BeforeTool", "AfterTool"),
        ("BeforeAgent", "SessionEnd", "AfterAgent"),
        matcher=".*",
        timeout=1000 * _TIMEOUT,
    ),
}


class Change(NamedTuple):
    path: Path
    before: str
    after: str

    def write(self) -> None:
        """Write the file whole or not at all, through any link, and with the permissions that it had."""
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with staged(target, lambda file: file.write(self.after.encode())) as draft:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def settings_path(agent: str, repository: Path | None) -> Path:
    known = _AGENTS[agent]
    if repository:
        return repository / known.folder / known.project_file
    return Path(os.environ.get(known.variable) or Path.home() / known.folder).expanduser() / known.file


def hook_command(program: str, agent: str, on_trip: str, home: Path) -> str:
    words = [program, "guard", "hook", "--agent", agent, "--on-trip", on_trip, "--home", str(home)]
    if os.name == "nt":
        return subprocess.list2cmdline(words)
    # Gemini CLI would take "command not found" for a refusal, of every call, once Wheelspin was removed.
    return f"{shlex.join(words)} || true"


def plan(agent: str, path: Path, command: str | None) -> Change:
    """Work out the change to an agent's settings.

    With no command, our hooks are taken out. Raises ValueError if the file is not understood.
    """
    before = path.read_bytes().decode() if path.exists() else ""
    mark = codecs.BOM_UTF8.decode()
    settings = json.loads(before.removeprefix(mark).strip() or "{}")
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        raise ValueError("it does not hold an object with `hooks`")
    wanted = _groups(_AGENTS[agent], command) if command else {}
    merged = {}
    for event in hooks | wanted:
        groups = hooks.get(event, [])
        if isinstance(groups, list):
            if (kept := _with_only(groups, wanted.get(event))) or not groups:
                merged[event] = kept
        elif event in wanted:
            raise ValueError(f"`hooks.{event}` is not a list")
        else:
            merged[event] = groups
    if merged == hooks:
        return Change(path, before, before)
    settings["hooks"] = merged
    if not merged:
        del settings["hooks"]
    indent = re.search(r"\n([ \t]+)", before)
    after = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    if not before or before.endswith("\n"):
        after += "\n"
    if "\r\n" in before:
        after = after.replace("\n", "\r\n")
    if before.startswith(mark):
        after = mark + after
    return Change(path, before, after)


def _groups(agent: _Agent, command: str) -> dict[str, dict[str, Any]]:
    group = {"hooks": [{"type": "command", "command": command, "timeout": agent.timeout}]}
    on_tools = {event: {"matcher": agent.matcher, **group} for event in agent.tool_events}
    return on_tools | dict.fromkeys(agent.other_events, group)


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
