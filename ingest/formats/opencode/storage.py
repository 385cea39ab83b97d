"""OpenCode's own stores, read where they lie, as the objects that an export holds.

The database also keeps logins: it is opened read-only, and only the tables of sessions are queried.
"""

import heapq
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ingest.formats.opencode import version2
from ingest.formats.opencode.parts import Fields, Message, Session, light
from ingest.formats.shared.draft import INCOMPLETE_RECORD
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, mapping, moment, parsed, string
from ingest.trace.limits import Unreadable

_FIELDS = ("id", "parentID", "directory", "title", "version")
_FILE_NAME = re.compile(r"[\w-]{1,100}", re.ASCII)


def in_database(file: TraceFile) -> Iterator[Session]:
    try:
        with closing(sqlite3.connect(f"{file.path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            database.row_factory = sqlite3.Row
            yield from _sessions(database, file)
    except sqlite3.Error as error:
        raise Unreadable(f"a SQLite database that could not be read as OpenCode's: {error}") from None


def _sessions(database: sqlite3.Connection, file: TraceFile) -> Iterator[Session]:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    has_old, has_new = {"message", "part"} <= tables, "session_message" in tables
    if not (has_old or has_new):
        raise Unreadable("a SQLite database, but not OpenCode's, which is the only one that is read")
    # Version 2 leaves the old tables behind, so its own come last and win.
    sessions = {
        row[0]: (table, dict(zip(_FIELDS, row, strict=True)))
        for table in ("session", "session_v2")
        if table in tables
        for row in database.execute(
            f"SELECT id, parent_id, directory, title, version FROM {table} ORDER BY id"
        )
        if string(row[0])
    }
    for session, (table, about) in sessions.items():
        rows = _rows(database, session, file, "session_part" in tables) if has_new else []
        new = list(version2.messages_of(rows, file.notes))
        # Late releases of version 1 can write a session to both, under other ids. An upgrade keeps the ids.
        upgraded = table == "session_v2"
        old = _messages(database, session, file) if has_old and (upgraded or not _has_response(new)) else []
        yield about, _joined(old, new)


def _has_response(messages: list[Message]) -> bool:
    return any(message["role"] == "assistant" for message, _ in messages)


def _joined(old: list[Message], new: list[Message]) -> list[Message]:
    """Give each message once. An upgrade's copies lack pruned outputs and some usage, so originals win."""
    copied = {message["id"] for message, _ in old} & {string(message["id"]) for message, _ in new}
    if not copied:
        return new if _has_response(new) or not old else old
    originals = [
        (message, parts)
        for message, parts in old
        if message["id"] not in copied or message.get("role") == "user" or dig(message, "time", "completed")
    ]
    kept = {message["id"] for message, _ in originals}
    others = (each for each in new if string(each[0]["id"]) not in kept)
    return list(heapq.merge(originals, others, key=lambda each: _created(each[0])))


def _created(message: Fields) -> float:
    return moment(dig(message, "time", "created")) or 0


def _object(data: Any, file: TraceFile) -> Fields:
    found = parsed(data.decode(errors="replace") if isinstance(data, bytes) else data)
    if not isinstance(found, dict):
        file.notes[INCOMPLETE_RECORD] += 1
    return mapping(found)


def _messages(database: sqlite3.Connection, session: str, file: TraceFile) -> list[Message]:
    """Read a session from the tables of version 1."""
    parts = defaultdict(list)
    query = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"
    for message, data in database.execute(query, [session]):
        if part := _object(data, file):
            parts[message].append(light(part))
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    messages = ((key, _object(data, file)) for key, data in database.execute(query, [session]))
    return [(light(message) | {"id": key}, parts[key]) for key, message in messages if message]


def _rows(database: sqlite3.Connection, session: str, file: TraceFile, has_parts: bool) -> Iterator[Fields]:
    """Read a session from the tables of version 2. A response's content may have rows of its own."""
    query = "SELECT * FROM session_message WHERE session_id = ? ORDER BY seq"
    for row in map(dict, database.execute(query, [session])):
        key, kind = row.get("id"), row.get("type")
        if not (message := _object(row.get("data"), file)):
            continue
        if has_parts and kind == "assistant":
            query = "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal"
            if parts := [part for (data,) in database.execute(query, [key]) if (part := _object(data, file))]:
                message["content"] = parts
        time = message.get("time") or {"created": row.get("time_created")}
        yield message | {"id": key, "type": kind, "time": time}


def in_tree(file: TraceFile, session: str) -> Iterator[Message]:
    """The messages of the session whose file this is: `storage/session/<project>/<session>.json`."""
    storage = file.path.parent.parent.parent
    messages = _files(storage / "message", session, file)
    if not messages:
        raise Unreadable("an OpenCode session without its messages: send what `opencode export` writes")
    for message in sorted(messages, key=_created):
        yield message, _files(storage / "part", message.get("id"), file)


def _files(folder: Path, name: Any, file: TraceFile) -> list[Fields]:
    paths = sorted((folder / name).glob("*.json")) if _FILE_NAME.fullmatch(string(name) or "") else []
    return [light(found) for path in paths if (found := _object(path.read_bytes(), file))]
