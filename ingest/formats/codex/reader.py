"""Codex's rollouts: which thread a line belongs to, and whether it is that thread's own."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ingest.formats.codex import SOURCE
from ingest.formats.codex.context import Past, add_header
from ingest.formats.codex.thread import Thread
from ingest.formats.shared.draft import INCOMPLETE_RECORD, runs_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import count, dig, mapping, moment, string
from ingest.trace import Author, Run
from ingest.trace.limits import Unreadable
from ingest.trace.sizes import sizes_of

_UUID_7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")
_EARLY_VERSION = re.compile(r"0\.[34]\d\.")  # these write a response's usage before its items
# Copied history is written in one burst, so a pause this long ends it where ids do not tell.
_PAUSE_SECONDS = 1
# Codex can import another agent's conversation. It names those turns so, and ends the last with this remark.
_IMPORTED_TURN = "external-import-turn-"
_END_OF_IMPORT = "<EXTERNAL SESSION IMPORTED>"


def _is_flat_header(record: dict[str, Any]) -> bool:
    return "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()


def recognises(file: TraceFile) -> bool:
    records = file.first_entries
    kinds = ("session_meta", "response_item", "event_msg")
    enveloped = any(record.get("type") in kinds and "payload" in record for record in records)
    return enveloped or any(map(_is_flat_header, records[:1]))


class Log:
    """A file being read, which is one rollout or several that were joined."""

    def __init__(self, file: TraceFile) -> None:
        self.file = file
        self.rollouts: list[_Rollout] = []

    def take(self, record: dict[str, Any]) -> None:
        rollouts = self.rollouts
        kind, payload = string(record.get("type")) or "", mapping(record.get("payload"))
        header = payload if kind == "session_meta" else record if not kind and _is_flat_header(record) else {}
        if thread_id := string(header.get("id")):
            if not rollouts or not rollouts[-1].absorbs(thread_id, header):
                rollouts.append(_Rollout(thread_id, header, moment(record.get("timestamp")), self.file))
        elif rollouts:
            rollouts[-1].take(record, kind, payload)
        else:
            self.file.notes[INCOMPLETE_RECORD] += 1

    def runs(self) -> Iterator[Run]:
        rollouts = self.rollouts
        if not rollouts:
            raise Unreadable("a Codex rollout without its first line, which names the thread")
        if all(each.is_empty() for each in rollouts) and any(each.has_imported for each in rollouts):
            yield from (Run(SOURCE.name, each.id, withdrawn=True) for each in rollouts if each.has_imported)
            raise Unreadable(
                "Codex's imported copy of another agent's conversation, with no work done in Codex"
            )
        yield from runs_of((rollout.run() for rollout in rollouts), SOURCE.label)


def _born(identifier: Any) -> str:
    """The time in a version 7 UUID, which sorts as text. Empty for any other id."""
    found = _UUID_7.match(string(identifier) or "")
    return found[0] if found else ""


def _thread(thread_id: str, header: dict[str, Any], notes: Counter[str]) -> Thread:
    subagent = dig(header, "source", "subagent")
    run = Run(
        SOURCE.name,
        thread_id,
        parent_id=string(dig(subagent, "thread_spawn", "parent_thread_id"))
        or string(header.get("parent_thread_id")),
        cwd=string(header.get("cwd")),
        repository=string(dig(header, "git", "repository_url")),
        branch=string(dig(header, "git", "branch")),
        role=_role(header, subagent),
        agent_version=string(header.get("cli_version")),
    )
    author = Author.AGENT if subagent or run.parent_id else Author.PERSON
    thread = Thread(run, notes, string(header.get("model_provider")), author)
    thread.responses.is_early_version = bool(_EARLY_VERSION.match(run.agent_version or ""))
    add_header(thread.draft.unsent, header)
    return thread


def _role(header: dict[str, Any], subagent: Any) -> str | None:
    """Give the role that a subagent was started in, or the kind that it is, such as "review"."""
    places = (header, mapping(dig(subagent, "thread_spawn")))
    names = [place.get(field) for place in places for field in ("agent_role", "agent_type")]
    return next(filter(None, map(string, (*names, subagent, dig(subagent, "other")))), None)


class _Rollout:
    """One rollout file being read.

    It may open with a copy, which is left out: of its parent's history, or of another agent's conversation.
    """

    def __init__(self, thread_id: str, header: dict[str, Any], at: float | None, file: TraceFile) -> None:
        self.header, self.notes = header, file.notes
        self.thread = _thread(thread_id, header, file.notes)
        self.id = thread_id
        self.origin = string(header.get("forked_from_id")) or self.thread.draft.run.parent_id
        self.first_own_ordinal = count(header.get("subagent_history_start_ordinal"))
        self.latest = at or 0
        self.copying = False
        self.dated_turns = False
        self.has_imported = False
        self.importing = False
        self.past = Past()
        is_fork = header.get("forked_from_id") and not dig(header, "source", "subagent")
        if is_fork or header.get("history_base"):
            self.past.add(0, self.thread.draft.unsent)

    def absorbs(self, thread_id: str, header: dict[str, Any]) -> bool:
        """Whether a later header is a repeat or part of a copy, and not another file joined to this one."""
        if thread_id == self.id:
            self.thread.responses.branches.take(string(dig(header, "git", "branch")))
            return True
        older = thread_id == self.origin or self.copying or "" < _born(thread_id) < _born(self.id)
        if older and not self.thread.draft.calls:
            self.copying = not self.first_own_ordinal
            return True
        return False

    def take(self, record: dict[str, Any], kind: str, payload: dict[str, Any]) -> None:
        if "payload" not in record:
            if "record_type" not in record:
                self.thread.item(record)
                self.thread.confirm_prompt()
        elif self._inherited(record, payload) | self._imported(payload):
            self.thread.responses.inherit(kind, payload)
            self.past.take(kind, payload, self.thread.draft.unsent)
        else:
            self.thread.take(record, kind, payload)

    def _imported(self, payload: dict[str, Any]) -> bool:
        kind = payload.get("type")
        if kind == "task_started":
            self.importing = (string(payload.get("turn_id")) or "").startswith(_IMPORTED_TURN)
        elif kind == "agent_message" and payload.get("message") == _END_OF_IMPORT:
            # Where the turns have ordinary ids, only this tells that all before it was a copy.
            if not (self.has_imported or any(call.tokens for call in self.thread.draft.run.calls)):
                copied = sum(size or 0 for step in self.thread.draft.run.steps for size in sizes_of(step))
                self.thread = _thread(self.id, self.header, self.notes)
                self.past.add(copied, self.thread.draft.unsent)
            self.has_imported = True
        # The usage that closes an import is only an estimate of the copy's size.
        imported = self.importing or (kind == "token_count" and self.has_imported and self.is_empty())
        self.has_imported |= imported
        self.importing &= kind not in ("task_complete", "turn_aborted")
        return imported

    def run(self) -> Run:
        run = self.thread.draft.run
        calls = self.past.settled(run.calls, is_measured=not self.has_imported)
        return replace(run, steps=self.thread.tools.all_steps(), calls=calls)

    def is_empty(self) -> bool:
        return not (self.thread.draft.steps or self.thread.draft.calls)

    def _inherited(self, record: dict[str, Any], payload: dict[str, Any]) -> bool:
        if self.first_own_ordinal and "ordinal" in record:
            return count(record["ordinal"]) < self.first_own_ordinal
        if not (self.origin or self.copying) or self.thread.draft.calls:
            return False
        if payload.get("type") == "task_started":
            turn, thread = _born(payload.get("turn_id")), _born(self.id)
            self.dated_turns = bool(turn and thread)
            if self.dated_turns:
                self.copying = turn < thread
        at = moment(record.get("timestamp")) or 0
        if not self.dated_turns and at > self.latest + _PAUSE_SECONDS:
            self.copying = False
        self.latest = max(self.latest, at)
        return self.copying
