"""OpenCode's sessions, from an export, its database or its early tree of files.

In a fork, messages keep their times but not their ids, so keys are made from times and content.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ingest.formats.opencode import SOURCE, storage
from ingest.formats.opencode.storage import Session
from ingest.formats.shared.draft import INTERRUPTED, UNKNOWN_RECORD, Draft, finish, runs_of, text_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.usage import dollars
from ingest.formats.shared.values import count, dig, exit_code, hash_of, mapping, mappings, moment, string
from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step, Tokens

_SAID = {"text": Kind.REPLY, "reasoning": Kind.THOUGHT}
_UNUSED_PARTS = ("step-start", "step-finish", "file", "patch", "subtask", "agent", "retry", "snapshot")
_DECLINED = (
    "The user rejected permission",
    "The user has specified a rule which prevents",
    "The user dismissed this question",
    "Tool execution aborted",
)
_UNTITLED = ("New session - ", "Child session - ")
# Before 1.4, the output count included the reasoning.
_EARLY_VERSION = re.compile(r"0\.|1\.[0-3]\.")


def _is_export(entry: dict[str, Any]) -> bool:
    return (string(dig(entry, "info", "id")) or "").startswith("ses_") and "messages" in entry


def _is_session_file(entry: dict[str, Any]) -> bool:
    return (string(entry.get("id")) or "").startswith("ses_") and "time" in entry and "title" in entry


def recognises(file: TraceFile) -> bool:
    return file.is_database or any(_is_export(e) or _is_session_file(e) for e in file.first_entries)


def _sessions(file: TraceFile) -> Iterator[Session]:
    if file.is_database:
        yield from storage.in_database(file)
        return
    for entry in file.entries():
        if _is_export(entry):
            messages = mappings(entry["messages"])
            yield entry["info"], ((mapping(m.get("info")), mappings(m.get("parts"))) for m in messages)
        elif _is_session_file(entry):
            yield entry, storage.in_tree(file, entry["id"])
        else:
            file.notes[UNKNOWN_RECORD] += 1


def read(file: TraceFile) -> Iterator[Run]:
    yield from runs_of((_draft(session, file.notes) for session in _sessions(file)), SOURCE.label)


def _draft(session: Session, notes: Counter[str]) -> Draft:
    about, messages = session
    run = Run(SOURCE.name, about["id"], parent_id=string(about.get("parentID")), global_keys=True)
    run.cwd, title = string(about.get("directory")), string(about.get("title"))
    run.title = None if title and title.startswith(_UNTITLED) else title
    draft, early = Draft(run, notes), bool(_EARLY_VERSION.match(string(about.get("version")) or ""))
    asked = ""
    seen: Counter[str] = Counter()
    for message, parts in messages:
        at, role = moment(dig(message, "time", "created")), message.get("role")
        # Usage arrives later, so it is no part of a key. The prompt keeps parallel subagents apart.
        name = hash_of(at, _typed(parts)) if role == "user" else hash_of(at, asked)
        seen[name] += 1
        key = hash_of(name, seen[name])
        if role == "user":
            asked = key
            _prompt(draft, key, at, parts)
        elif role == "assistant":
            _response(draft, key, at, message, parts, early)
        else:
            notes[UNKNOWN_RECORD] += 1
    return draft


def _typed(parts: list[dict[str, Any]]) -> str:
    return text_of([part for part in parts if part.get("type") == "text" and not part.get("synthetic")])


def _prompt(draft: Draft, key: str, at: float | None, parts: list[dict[str, Any]]) -> None:
    if typed := _typed(parts):
        draft.prompt(key, at, typed, Author.PERSON)
    else:
        draft.prompt(key, at, text_of(parts), Author.HARNESS)


def _response(
    draft: Draft,
    key: str,
    at: float | None,
    message: dict[str, Any],
    parts: list[dict[str, Any]],
    early: bool,
) -> None:
    """A message of several steps holds only the last one's usage, so each step's own is counted."""
    bills = [part for part in parts if part.get("type") == "step-finish"] or [message]
    model, provider = string(message.get("modelID")), string(message.get("providerID"))
    for index, bill in enumerate(bills):
        if (tokens := _tokens(bill.get("tokens"), early)) or parts:
            draft.call(ModelCall(f"{key}:{index}", model, at, tokens, provider, dollars(bill.get("cost"))))
    if message.get("summary") is True:
        summary = text_of([part for part in parts if part.get("type") == "text"])
        draft.add(Step(key, Kind.COMPACTION, at, text=summary))
        return
    seen: Counter[str] = Counter()
    for part in parts:
        kind = string(part.get("type")) or ""
        seen[kind] += 1
        step_key, call = hash_of(key, kind, seen[kind]), f"{key}:{min(seen['step-finish'], len(bills) - 1)}"
        if kind == "tool":
            _tool(draft.add(Step(step_key, Kind.TOOL, at, call)), part)
        elif kind in _SAID and not part.get("synthetic"):
            draft.say(step_key, _SAID[kind], moment(dig(part, "time", "start")) or at, call, part.get("text"))
        elif kind not in (*_SAID, *_UNUSED_PARTS):
            draft.notes[UNKNOWN_RECORD] += 1
    if error := mapping(message.get("error")):
        aborted = error.get("name") == "MessageAbortedError"
        notice = INTERRUPTED if aborted else text_of(dig(error, "data", "message") or error.get("name"))
        draft.prompt(key, moment(dig(message, "time", "completed")) or at, notice, Author.HARNESS)


def _tool(step: Step, part: dict[str, Any]) -> None:
    state = mapping(part.get("state"))
    step.tool, step.arguments = string(part.get("tool")) or "", state.get("input")
    step.at, ended = moment(dig(state, "time", "start")) or step.at, moment(dig(state, "time", "end"))
    step.child = string(dig(state, "metadata", "sessionId")) if step.tool == "task" else None
    if state.get("status") == "error":
        error = text_of(state.get("error"))
        declined = any(words in error for words in _DECLINED)
        finish(step, ended, error, Outcome.DECLINED if declined else Outcome.ERROR)
    elif state.get("status") == "completed":
        output, code = text_of(state.get("output")), exit_code(dig(state, "metadata", "exit"))
        finish(step, ended, output, _outcome(step.tool, output, code), code)


def _outcome(tool: str, output: str, code: int | None) -> Outcome:
    """A command that was stopped has no exit code, and a note after its output says why."""
    if tool == "bash" and code is None:
        note = output.rpartition("_metadata>\n")[2]
        if "User aborted the command" in note:
            return Outcome.DECLINED
        return Outcome.ERROR if "after exceeding timeout" in note else Outcome.UNKNOWN
    return Outcome.ERROR if tool == "invalid" else Outcome.OK


def _tokens(value: Any, early: bool) -> Tokens | None:
    sent, output, reasoning, total = (count(dig(value, n)) for n in ("input", "output", "reasoning", "total"))
    read, written = count(dig(value, "cache", "read")), count(dig(value, "cache", "write"))
    beyond = total - sent - read - written - output
    included = beyond == 0 if total and beyond in (0, reasoning) else early
    tokens = Tokens(sent, read, written, output=output if included else output + reasoning)
    return tokens if tokens.total else None
