"""GitHub Copilot CLI's session events. Subagents are interleaved in their parent's file."""

import re
from collections.abc import Iterator

from ingest.formats.copilot_cli import SOURCE
from ingest.formats.copilot_cli.session import Event, Session
from ingest.formats.shared.draft import INCOMPLETE_RECORD, UNKNOWN_RECORD, Draft, runs_of
from ingest.formats.shared.source import UUID
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import mapping, moment, string
from ingest.trace import Run
from ingest.trace.limits import Unreadable

_EVENTS = ("session.start", "user.message", "assistant.message", "tool.execution_start")


def recognises(file: TraceFile) -> bool:
    return any(e.get("type") in _EVENTS and {"data", "id"} <= e.keys() for e in file.first_entries)


def read(file: TraceFile) -> Iterator[Run]:
    sessions: dict[str, Session] = {}
    session = None
    for entry in file.entries():
        kind, key, data = string(entry.get("type")), string(entry.get("id")), mapping(entry.get("data"))
        if kind == "session.start" and (name := string(data.get("sessionId"))):
            # A fork copies events with their ids. Any other id than a UUID may recur by chance.
            run = Run(SOURCE.name, name, global_keys=bool(re.fullmatch(UUID, key or "")))
            session = sessions[name] = sessions.get(name) or Session(Draft(run, file.notes))
        if not kind:
            file.notes[UNKNOWN_RECORD] += 1
        elif not session or not key:
            file.notes[INCOMPLETE_RECORD] += 1
        else:
            session.take(Event(kind, key, moment(entry.get("timestamp")), string(entry.get("agentId")), data))
    if not sessions:
        raise Unreadable("Copilot CLI events without their first line, which names the session")
    yield from runs_of((draft for each in sessions.values() for draft in each.drafts.values()), SOURCE.label)
