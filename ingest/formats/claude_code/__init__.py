"""Claude Code."""

import os
from collections.abc import Iterator

from ingest.actions.vocabulary import ToolNames
from ingest.formats.shared.source import UUID, Source, UsualFolder, place

_LOGS = ("*.jsonl", "model-calls/*.jsonl.record")


def _folders() -> Iterator[UsualFolder]:
    yield UsualFolder(place("CLAUDE_CONFIG_DIR", "~/.claude") / "projects", _LOGS)
    if not os.environ.get("CLAUDE_CONFIG_DIR"):
        yield UsualFolder(place("XDG_CONFIG_HOME", "~/.config") / "claude/projects", _LOGS)


SOURCE = Source(
    __name__,
    "claude-code",
    "Claude Code",
    version=3,
    tools=ToolNames(
        read="NotebookRead",
        edit="MultiEdit NotebookEdit",
        plan="TaskCreate TaskUpdate TaskList TaskGet ToolSearch EnterPlanMode",
        poll="BashOutput TaskOutput AgentOutput ScheduleWakeup",
        ask="AskUserQuestion ExitPlanMode",
    ),
    folders=_folders,
    logins=(".credentials.json",),
    side_paths={
        rf"{UUID}/tool-results/.+": (
            "a tool's output that Claude Code set aside; the .jsonl file is the trace"
        ),
        r"projects/[^/]+/memory/[^/]+\.md": "Claude Code's notes on a project, not a trace",
    },
    needs_neighbours=r"agent-[^/]+\Z",
    side_fields={
        ("agentType",): "the label of a Claude Code subagent; the .jsonl file of the same name is the trace",
        ("display", "project"): "Claude Code's list of typed prompts; the traces are in projects/",
        ("entries", "originalPath"): (
            "Claude Code's index of sessions; the .jsonl files beside it are the traces"
        ),
    },
)
