"""Files that agents keep beside their logs. They are not traces, and their owner is told where those are."""

import re

from ingest.formats.source import Source

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# These hold whatever a tool returned or a model wrote, which may look like a trace.
_BY_PATH = {
    rf"{_UUID}/tool-results/.+": "a tool's output that Claude Code set aside; the .jsonl file is the trace",
    r"projects/[^/]+/memory/[^/]+\.md": "Claude Code's notes on a project, not a trace",
    rf"session-state/{_UUID}/(?!(?i:events)).+(?<!\.jsonl)": (
        "a working file of a Copilot CLI session; events.jsonl is the trace"
    ),
    r"session-store\.db": "Copilot CLI's index; the traces are session-state/*/events.jsonl",
    r"\.project_root": "Gemini CLI's note of a project's folder; the traces are in chats/",
    r"storage/(?:(?:message|part)/[^/]+|session_diff|todo)/(?:msg|prt|ses)[_-][^/]+\.json": (
        "a fragment of an OpenCode session, which is read through its file in storage/session"
    ),
    r"[^/]+\.(?:db|sqlite)-(?:wal|shm|journal)": "a database's journal, which is read through the database",
}
_PATHS = {re.compile(rf"(?:^|/){pattern}\Z"): reason for pattern, reason in _BY_PATH.items()}
_BY_FIELDS = {
    ("agentType",): "the label of a Claude Code subagent; the .jsonl file of the same name is the trace",
    ("display", "project"): "Claude Code's list of typed prompts; the traces are in projects/",
    ("entries", "originalPath"): "Claude Code's index of sessions; the .jsonl files beside it are the traces",
    ("session_id", "ts", "text"): "Codex's list of typed prompts; the traces are in sessions/",
    ("thread_name", "updated_at"): "Codex's index of threads; the traces are in sessions/",
    ("sessionId", "messageId", "message"): "Gemini CLI's list of typed prompts; the traces are in chats/",
    ("resolved_ids",): "SWE-bench grades, which are given to the trajectories imported with them",
    ("initial_message", "agent"): "the settings of an OpenHands conversation; the trace is in events/",
}


def by_path(source: Source) -> str | None:
    return next((reason for pattern, reason in _PATHS.items() if pattern.search(source.name)), None)


def by_content(source: Source) -> str | None:
    fields = source.first_entries[0].keys() if source.first_entries else set[str]()
    return next((reason for names, reason in _BY_FIELDS.items() if fields >= set(names)), None)
