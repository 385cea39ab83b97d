"""GitHub Copilot CLI's session events. Subagents are interleaved in their parent's file."""

import re
from collections.abc import Iterator
from typing import Any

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


class Log:
    """A file being read, which is one session or several that were joined."""

    def __init__(self, file: TraceFile) -> None:
        self.notes = file.notes
        self.sessions: dict[str, Session] = {}
        self.session: Session | None = None

    def take(self, entry: dict[str, Any]) -> None:
        kind, key, data = string(entry.get("type")), string(entry.get("id")), mapping(entry.get("data"))
        if kind == "session.start" and (name := string(data.get("sessionId"))):
            # A fork copies events with their ids. Any other id than a UUID may recur by chance.
            run = Run(SOURCE.name, name, global_keys=bool(re.fullmatch(UUID, key or "")))
            self.session = self.sessions[name] = self.sessions.get(name) or Session(Draft(run, self.notes))
        if not kind:
            self.notes[UNKNOWN_RECORD] += 1
        elif not self.session or not key:
            self.notes[INCOMPLETE_RECORD] += 1
        else:
            at = moment(entry.get("timestamp"))
            self.session.take(Event(kind, key, at, string(entry.get("agentId")), data))

    def runs(self) -> Iterator[Run]:
        if not self.sessions:
            raise Unreadable("Copilot CLI events without their first line, which names the session")
        drafts = (draft for session in self.sessions.values() for draft in session.drafts.values())
        return runs_of((draft.run for draft in drafts), SOURCE.label)
