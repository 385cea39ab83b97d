"""Gemini CLI's chat recordings: one JSON document, or a log of changes to it."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ingest.formats.gemini_cli import SOURCE
from ingest.formats.gemini_cli.folder import parent_session, starting_folder
from ingest.formats.gemini_cli.history import History
from ingest.formats.gemini_cli.messages import Messages
from ingest.formats.shared.draft import INCOMPLETE_RECORD, Draft, runs_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import mapping, mappings, string
from ingest.trace import Author, Run


def _is_header(entry: dict[str, Any]) -> bool:
    return "sessionId" in entry and "projectHash" in entry


def recognises(file: TraceFile) -> bool:
    return any(map(_is_header, file.first_entries))


class Log:
    """A file being read, which is one chat or several that were joined."""

    def __init__(self, file: TraceFile) -> None:
        self.file = file
        self.chats: dict[str, _Chat] = {}
        self.chat: _Chat | None = None

    def take(self, entry: dict[str, Any]) -> None:
        if _is_header(entry) and (session := string(entry["sessionId"])):
            chat = self.chat = self.chats.get(session) or _Chat(session, entry, self.file)
            self.chats[session] = chat
            chat.describe(entry)
            for message in mappings(entry.get("messages")):
                chat.history.add(message)
        elif self.chat:
            self.chat.change(entry)
        else:
            self.file.notes[INCOMPLETE_RECORD] += 1

    def runs(self) -> Iterator[Run]:
        return runs_of(map(self._placed, self.chats.values()), SOURCE.label)

    def _placed(self, chat: "_Chat") -> Run:
        run = chat.draft.run
        cwd = run.cwd or starting_folder(self.file.path, chat.project, chat.workspace, run.steps)
        return replace(run, cwd=cwd, service=None if cwd else f"Gemini CLI project {chat.project[:8]}")


class _Chat:
    def __init__(self, session: str, header: dict[str, Any], file: TraceFile) -> None:
        is_subagent = header.get("kind") == "subagent"
        run = Run(SOURCE.name, session, parent_id=parent_session(file.name) if is_subagent else None)
        self.draft = Draft(run, file.notes)
        self.history = History(Messages(self.draft, Author.AGENT if is_subagent else Author.PERSON))
        self.project = string(header["projectHash"]) or ""
        self.workspace: Any = None

    def describe(self, fields: dict[str, Any]) -> None:
        self.draft.run.title = string(fields.get("summary")) or self.draft.run.title
        self.workspace = fields.get("directories") or self.workspace

    def change(self, entry: dict[str, Any]) -> None:
        if "$rewindTo" in entry:
            self.history.rewind(string(entry["$rewindTo"]))
        elif isinstance(entry.get("$patch"), dict):
            self.history.patch(entry["$patch"])
        elif fields := mapping(entry.get("$set")):
            self.describe(fields)
            if "messages" in fields:
                self.history.replace(mappings(fields["messages"]))
        else:
            self.history.add(entry)
