"""OpenCode's sessions, from an export of either version, its database or its early tree of files."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from ingest.formats.opencode import SOURCE, storage, version2
from ingest.formats.opencode.parts import Fields, Message, Session, light
from ingest.formats.opencode.session import draft_of
from ingest.formats.shared.draft import UNKNOWN_RECORD, runs_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, mapping, mappings, string
from ingest.trace import Run


def _is_export(entry: Fields) -> bool:
    return "messages" in entry and (string(dig(entry, "info", "id")) or "").startswith("ses_")


def _is_session_file(entry: Fields) -> bool:
    return "time" in entry and "title" in entry and (string(entry.get("id")) or "").startswith("ses_")


def recognises(file: TraceFile) -> bool:
    return file.is_database or any(_is_export(e) or _is_session_file(e) for e in file.first_entries)


def read(file: TraceFile) -> Iterator[Run]:
    yield from runs_of((draft_of(session, file.notes).run for session in _sessions(file)), SOURCE.label)


def _sessions(file: TraceFile) -> Iterator[Session]:
    if file.is_database:
        yield from storage.in_database(file)
        return
    for entry in file.entries():
        if _is_export(entry):
            yield entry["info"], _exported(mappings(entry["messages"]), file.notes)
        elif _is_session_file(entry):
            yield entry, storage.in_tree(file, entry["id"])
        else:
            file.notes[UNKNOWN_RECORD] += 1


def _exported(messages: list[Fields], notes: Counter[str]) -> Iterator[Message]:
    """Give an export's messages. Those of version 2 are flat, with a `type`."""
    for flat, group in groupby(messages, lambda message: "type" in message):
        if flat:
            yield from version2.messages_of(group, notes)
        else:
            yield from ((mapping(m.get("info")), list(map(light, mappings(m.get("parts"))))) for m in group)
