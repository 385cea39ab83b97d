"""The pi coding agent's sessions.

A fork copies entries into a new file, and their ids are short or absent, so keys are made from content.
"""

import re
from collections.abc import Iterator
from typing import Any

from ingest.formats.pi import SOURCE
from ingest.formats.shared.draft import (
    INCOMPLETE_RECORD,
    INTERRUPTED,
    UNKNOWN_RECORD,
    Draft,
    finish,
    runs_of,
    text_of,
)
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.usage import dollars
from ingest.formats.shared.values import count, dig, hash_of, mapping, mappings, moment, string
from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step, Tokens

_EXITED = re.compile(r"Command exited with code (-?\d{1,10})")
_DECLINED = ("Command aborted", "Operation aborted", "Skipped due to queued user message")
_SKILL = re.compile(r'<skill name="([^"]+)"')


def _is_header(entry: dict[str, Any]) -> bool:
    return entry.get("type") == "session" and {"id", "timestamp", "cwd"} <= entry.keys()


def recognises(file: TraceFile) -> bool:
    return any(map(_is_header, file.first_entries))


def read(file: TraceFile) -> Iterator[Run]:
    drafts: dict[str, Draft] = {}
    draft = None
    for entry in file.entries():
        if _is_header(entry) and (session := string(entry["id"])):
            # Keys are global only because pi's ids are unique across sessions, and a fork copies them.
            run = Run(SOURCE.name, session, cwd=string(entry["cwd"]), global_keys=True)
            draft = drafts.setdefault(session, Draft(run, file.notes))
        elif draft:
            _take(draft, entry)
        else:
            file.notes[INCOMPLETE_RECORD] += 1
    yield from runs_of(drafts.values(), SOURCE.label)


def _take(draft: Draft, entry: dict[str, Any]) -> None:
    kind, at = entry.get("type"), moment(entry.get("timestamp"))
    if kind == "message":
        _message(draft, at, mapping(entry.get("message")))
    elif kind in ("compaction", "branch_summary"):
        summary = text_of(entry.get("summary"))
        draft.add(Step(hash_of(at, summary), Kind.COMPACTION, at, text=summary))
    elif kind == "custom_message":
        _prompt(draft, at, at, text_of(entry.get("content")), Author.HARNESS)
    elif kind == "session_info":
        draft.run.title = string(entry.get("name"))
    elif "message" in entry or not kind:
        draft.notes[UNKNOWN_RECORD] += 1


def _message(draft: Draft, at: float | None, message: dict[str, Any]) -> None:
    role, written = message.get("role"), moment(message.get("timestamp")) or at
    at = at or written
    if role == "assistant":
        _response(draft, at, written, message)
    elif role == "toolResult":
        if step := draft.answered(message.get("toolCallId")):
            result = text_of(message.get("content"))
            finish(step, at, result, *(_failure(result) if message.get("isError") else (Outcome.OK, None)))
    elif role == "user":
        _prompt(draft, at, written, _as_typed(text_of(message.get("content"))), Author.PERSON)
    elif role == "bashExecution":
        _prompt(draft, at, written, f"! {text_of(message.get('command'))}", Author.HARNESS)
    else:
        _prompt(draft, at, written, text_of(message.get("content")), Author.HARNESS)


def _prompt(draft: Draft, at: float | None, written: float | None, text: str, author: Author) -> None:
    draft.prompt(hash_of(written, text), at, text, author)


def _as_typed(text: str) -> str:
    """Give a prompt as it was typed. A skill's command is recorded with the whole skill in its place."""
    skill = _SKILL.match(text)
    return f"/skill:{skill[1]} {text.partition('</skill>')[2].strip()}" if skill else text


def _response(draft: Draft, at: float | None, written: float | None, message: dict[str, Any]) -> None:
    usage, model = mapping(message.get("usage")), string(message.get("model"))
    read, cached = count(usage.get("cacheRead")), count(usage.get("cacheWrite"))
    tokens = Tokens(count(usage.get("input")), read, cached, output=count(usage.get("output")))
    key, blocks = hash_of(written, model, tokens), mappings(message.get("content"))
    stop = message.get("stopReason")
    if blocks or tokens.total:
        provider, cost = string(message.get("provider")), dollars(dig(usage, "cost", "total"))
        draft.call(ModelCall(key, model, at, tokens if tokens.total else None, provider, cost))
    for index, block in enumerate(blocks):
        if block.get("type") == "toolCall":
            name, tool_id = string(block.get("name")) or "", string(block.get("id")) or ""
            step = Step(hash_of(key, index), Kind.TOOL, at, key, tool=name, arguments=block.get("arguments"))
            # The calls of a response that broke off are never run.
            step.outcome = Outcome.DECLINED if stop in ("aborted", "error") else Outcome.UNKNOWN
            draft.tool(tool_id, step)
        elif "thinking" in block:
            draft.say(hash_of(key, index), Kind.THOUGHT, at, key, block["thinking"])
        else:
            draft.say(hash_of(key, index), Kind.REPLY, at, key, block.get("text"))
    if stop in ("aborted", "error"):
        notice = INTERRUPTED if stop == "aborted" else text_of(message.get("errorMessage"))
        draft.prompt(hash_of(key, stop), at, notice, Author.HARNESS)


def _failure(result: str) -> tuple[Outcome, int | None]:
    last_line = result.rstrip().rpartition("\n")[2]
    if exited := _EXITED.fullmatch(last_line):
        return Outcome.ERROR, int(exited[1])
    return Outcome.DECLINED if last_line.startswith(_DECLINED) else Outcome.ERROR, None
