"""OpenCode's own stores, read where they lie, as the objects that an export holds.

The database also keeps logins: it is opened read-only, and only the tables of sessions are queried.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ingest.formats.shared.draft import INCOMPLETE_RECORD, text_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, mapping, mappings, moment, parsed, string
from ingest.trace.limits import Unreadable

Message = tuple[dict[str, Any], list[dict[str, Any]]]  # with its parts
Session = tuple[dict[str, Any], Iterable[Message]]

_FIELDS = ("id", "parentID", "directory", "title", "version")
_FILE_NAME = re.compile(r"[\w-]{1,100}", re.ASCII)


def in_database(file: TraceFile) -> Iterator[Session]:
    try:
        with closing(sqlite3.connect(f"{file.path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            yield from _sessions(database, file)
    except sqlite3.Error as error:
        raise Unreadable(f"a SQLite database that could not be read as OpenCode's: {error}") from None


def _sessions(database: sqlite3.Connection, file: TraceFile) -> Iterator[Session]:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    has_parts, has_rows = {"message", "part"} <= tables, "session_message" in tables
    if not (has_parts or has_rows):
        raise Unreadable("a SQLite database, but not OpenCode's, which is the only one that is read")
    # 2.x leaves the 1.x tables behind, frozen, so its own come last and win.
    sessions = {
        row[0]: dict(zip(_FIELDS, row, strict=True))
        for table in ("session", "session_v2")
        if table in tables
        for row in database.execute(
            f"SELECT id, parent_id, directory, title, version FROM {table} ORDER BY id"
        )
        if string(row[0])
    }
    for session, about in sessions.items():
        messages = _rows(database, session, file) if has_rows else []
        yield about, messages or (_messages(database, session, file) if has_parts else [])


def _object(data: Any, file: TraceFile) -> dict[str, Any]:
    found = mapping(parsed(data.decode(errors="replace") if isinstance(data, bytes) else data))
    if not found:
        file.notes[INCOMPLETE_RECORD] += 1
    return found


def _messages(database: sqlite3.Connection, session: str, file: TraceFile) -> list[Message]:
    parts = defaultdict(list)
    query = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"
    for message, data in database.execute(query, [session]):
        if part := _object(data, file):
            parts[message].append(_light(part))
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    messages = ((key, _object(data, file)) for key, data in database.execute(query, [session]))
    return [(_light(message), parts[key]) for key, message in messages if message]


def _light(fields: dict[str, Any]) -> dict[str, Any]:
    """Give the fields without diffs and attachments, which are most of a session's size."""
    fields.pop("url", None)
    mapping(fields.get("summary")).clear()
    if state := mapping(fields.get("state")):
        state.pop("attachments", None)
        state["metadata"] = {name: dig(state, "metadata", name) for name in ("exit", "sessionId")}
    return fields


def _rows(database: sqlite3.Connection, session: str, file: TraceFile) -> list[Message]:
    """Read a session's messages from the database.

    2.x keeps a message and its parts in one row, under other names.
    """
    messages: list[Message] = []
    query = "SELECT type, time_created, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for kind, created, data in database.execute(query, [session]):
        if kind not in ("user", "synthetic", "assistant", "compaction") or not (row := _object(data, file)):
            continue
        message = {"time": row.get("time") or {"created": created}, "role": "user"}
        parts = [{"type": "text", "text": row.get("text") or row.get("summary"), "synthetic": kind != "user"}]
        if kind in ("assistant", "compaction"):
            message |= {name: row.get(name) for name in ("tokens", "cost")}
            message |= {"modelID": dig(row, "model", "id"), "providerID": dig(row, "model", "providerID")}
            message |= {"role": "assistant", "summary": kind == "compaction"}
        if kind == "assistant":
            parts = [_part(item) for item in mappings(row.get("content"))]
        if error := string(dig(row, "error", "type")):
            name = "MessageAbortedError" if "abort" in error.lower() else error
            message["error"] = {"name": name, "data": row["error"]}
        messages.append((message, parts))
    return messages


def _part(item: dict[str, Any]) -> dict[str, Any]:
    state = mapping(item.get("state"))
    time = {"start": dig(item, "time", "created"), "end": dig(item, "time", "completed")}
    state |= {"output": text_of(state.pop("content", None)), "error": dig(state, "error", "message")}
    return _light(item | {"tool": item.get("name"), "time": time, "state": state | {"time": time}})


def in_tree(file: TraceFile, session: str) -> Iterator[Message]:
    """The messages of the session whose file this is: `storage/session/<project>/<session>.json`."""
    storage = file.path.parent.parent.parent
    messages = _files(storage / "message", session, file)
    if not messages:
        raise Unreadable("an OpenCode session without its messages: send what `opencode export` writes")
    for message in sorted(messages, key=lambda message: moment(dig(message, "time", "created")) or 0):
        yield message, _files(storage / "part", message.get("id"), file)


def _files(folder: Path, name: Any, file: TraceFile) -> list[dict[str, Any]]:
    paths = sorted((folder / name).glob("*.json")) if _FILE_NAME.fullmatch(string(name) or "") else []
    return [_light(found) for path in paths if (found := _object(path.read_bytes(), file))]
