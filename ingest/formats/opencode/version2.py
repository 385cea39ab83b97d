"""The messages of OpenCode 2, brought to the form of version 1.

An upgrade copies old messages into the new form, and forks and exports carry those copies on. Each is given
back the time and text that it had, so that its key stays the same and it counts once.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ingest.formats.opencode.parts import Fields, Message, light
from ingest.formats.shared.draft import UNKNOWN_RECORD, text_of
from ingest.formats.shared.values import count, dig, mapping, mappings, string

# Changes of settings, which are no turn.
_UNUSED = ("agent-switched", "model-switched", "location-switched")
# What an upgrade adds to a prompt for each file that it named.
_LOST_FILE = re.compile(r"\n{0,2}\[Attachment unavailable after migration: .*")


def messages_of(rows: Iterable[Fields], notes: Counter[str]) -> Iterator[Message]:
    """Give the messages of a session's rows. Those that version 1 lacks are `notice` or `added`."""
    previous: Fields = {}
    for row in rows:
        kind, about = row.get("type"), {"id": row.get("id"), "time": row.get("time")}
        if kind == "user":
            yield about | {"role": "user", "forced": bool(dig(row, "metadata", "schedule"))}, _asked(row)
        elif kind == "synthetic":
            # One that follows a prompt and has its time is what the harness added to that prompt.
            if previous.get("type") != "user" or previous.get("time") != row.get("time"):
                yield about | {"role": "user"}, _injected(row)
            else:  # with the prompt's id, so that it gives way to the original together with that
                yield about | {"id": previous.get("id"), "role": "added", "text": row.get("text")}, []
        elif kind == "system":
            yield about | {"role": "added", "text": row.get("text")}, []
        elif kind == "assistant":
            # While it waits for a retry it holds nothing, and the retry gives it another time.
            if row.get("content") or row.get("tokens") or not row.get("retry"):
                yield about | _response(row), [_part(item) for item in mappings(row.get("content"))]
        elif kind == "compaction":
            yield from _compaction(about, row)
        elif kind == "shell":
            yield about | {"role": "notice", "text": f"! {text_of(row.get('command'))}"}, []
        elif kind == "skill":
            yield about | {"role": "notice", "text": f"/{text_of(row.get('name'))}", "typed": True}, []
        elif kind == "idle":
            stopped = {"type": "aborted"} if row.get("outcome") == "interrupted" else None
            if error := _error(mapping(stopped or row.get("error"))):
                yield about | {"role": "notice", "error": error}, []
        elif kind not in _UNUSED:
            notes[UNKNOWN_RECORD] += 1
        previous = row


def _asked(row: Fields) -> list[Fields]:
    files = (light(file | {"type": "file"}) for file in mappings(row.get("files")))
    return [{"type": "text", "text": _LOST_FILE.sub("", text_of(row.get("text")))}, *files]


def _injected(row: Fields) -> list[Fields]:
    """Give the parts of a synthetic message. The one that sets a goal stands for a person's command."""
    parts = [{"type": "text", "text": row.get("text"), "synthetic": True}]
    label, _, goal = text_of(row.get("description")).partition(": ")
    if dig(row, "metadata", "source") == "goal" and label == "Goal":
        parts.append({"type": "subtask", "command": "goal", "prompt": goal})
    return parts


def _response(row: Fields) -> Fields:
    tokens, native = mapping(row.get("tokens")), mapping(row.get("native"))
    # Only version 2 notes this time, and it counts reasoning apart even in a session that version 1.3 began.
    if dig(row, "time", "streamed"):
        counts = (
            *(tokens.get(n) for n in ("input", "output", "reasoning")),
            *mapping(tokens.get("cache")).values(),
        )
        tokens = tokens | {"total": sum(map(count, counts))}
    return {
        "role": "assistant",
        "modelID": dig(row, "model", "id"),
        "providerID": dig(row, "model", "providerID"),
        "tokens": tokens,
        "cost": row.get("cost"),
        "tier": native.get("serviceTier") or dig(native, "openai", "serviceTier"),
        "error": _error(mapping(row.get("error"))),
    }


def _error(error: Fields) -> Fields | None:
    if not error:
        return None
    name = string(error.get("type")) or ""
    return {"name": "MessageAbortedError" if "abort" in name.lower() else name, "data": error}


def _compaction(about: Fields, row: Fields) -> Iterator[Message]:
    if row.get("status") == "running":
        return
    if not (row.get("tokens") or row.get("error")):  # an upgrade's copy of version 1's request for a summary
        yield about | {"role": "user"}, []
    yield about | _response(row) | {"summary": True}, [{"type": "text", "text": row.get("summary")}]


def _part(item: Fields) -> Fields:
    started = dig(item, "time", "ran") or dig(item, "time", "created")
    time = {"start": started, "end": dig(item, "time", "completed")}
    if item.get("type") != "tool":
        return {"type": item.get("type"), "text": item.get("text"), "time": time}
    state = mapping(item.get("state"))
    blocks = mappings(state.get("content"))
    ending = {
        "status": state.get("status"),
        "input": None if state.get("status") == "streaming" else state.get("input"),  # which is half written
        "output": text_of(blocks),
        "attachments": blocks,
        "error": dig(state, "error", "message"),
        "errorType": dig(state, "error", "type"),
        "metadata": state.get("metadata"),
        "time": time,
    }
    hosted = {"providerExecuted": item.get("executed")}
    return light({"type": "tool", "tool": item.get("name"), "state": ending, "metadata": hosted})
