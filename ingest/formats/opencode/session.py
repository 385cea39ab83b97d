"""One OpenCode session as a run.

In a fork, messages keep their times but not their ids, so keys are made from times and content.
"""

import re
from collections import Counter

from ingest.formats.opencode import SOURCE
from ingest.formats.opencode.parts import Fields, Session
from ingest.formats.opencode.tools import is_hosted_search, take_tool
from ingest.formats.opencode.usage import call_of
from ingest.formats.shared.additions import ATTACHED_FILES, REMINDERS, SYSTEM_PROMPT
from ingest.formats.shared.draft import INTERRUPTED, UNKNOWN_RECORD, Draft, text_of
from ingest.formats.shared.parts import content_text
from ingest.formats.shared.values import dig, hash_of, mapping, moment, string
from ingest.trace import Author, Kind, Run, Step
from ingest.trace.pricing import search_fees

_SAID = {"text": Kind.REPLY, "reasoning": Kind.THOUGHT}
_UNUSED_PARTS = ("step-start", "step-finish", "file", "patch", "subtask", "agent", "retry", "snapshot")
_UNTITLED = ("New session - ", "Child session - ")
# What the harness puts before a subagent's brief, and in place of a prompt where a person ran a command.
_SUBAGENT_PREAMBLE = "You are a subagent spawned by another session."
_PERSONS_COMMAND = "The following tool was executed by the user"
_ATTACHED = "Called the Read tool with the following input"  # before a file that a prompt names
# What `export --sanitize` leaves of a text. All calls of one message get the same.
_SANITIZED = re.compile(r"/?\[redacted:[\w-]+:[\w-]+\]")


def draft_of(session: Session, notes: Counter[str]) -> Draft:
    about, messages = session
    run = Run(SOURCE.name, about["id"], parent_id=string(about.get("parentID")), global_keys=True)
    run.cwd = string(about.get("directory")) or string(dig(about, "location", "directory"))
    title = string(about.get("title"))
    run.title = None if title and title.startswith(_UNTITLED) else title
    run.role = string(about.get("agent")) if run.parent_id else None
    conversation = _Conversation(Draft(run, notes), string(about.get("version")) or "")
    for message, parts in messages:
        conversation.take(message, parts)
    _forget_sanitized(run)
    return conversation.draft


class _Conversation:
    """A run, and what its later messages need to know of the earlier ones."""

    def __init__(self, draft: Draft, version: str) -> None:
        self.draft, self.version = draft, version
        self.seen: Counter[str] = Counter()
        self.asked = ""  # the key of the latest user message
        self.typed = ""  # the latest words of a person
        self.overflowed = False  # the latest user message asks for a summary, since a request was too large
        self.persons_command = False  # it says that a person ran the next message's command
        self.model: Fields = {}  # the latest that a message named, for a summary that names none

    def take(self, message: Fields, parts: list[Fields]) -> None:
        at, role = moment(dig(message, "time", "created")), message.get("role")
        if (run := self.draft.run).parent_id:
            run.role = run.role or string(message.get("agent") or message.get("mode"))
        if not message.get("summary"):
            self.draft.unsent.set(SYSTEM_PROMPT, content_text(message.get("system")))
        if role == "user":
            written = _text([part for part in parts if not part.get("synthetic")])
            self.asked = self._key(at, written)
            self._prompt(at, message, parts)
        elif role == "assistant":
            # Usage arrives later, so it is no part of a key. The prompt keeps parallel subagents apart.
            self._response(self._key(at, self.asked), at, message, parts)
        elif role == "added":
            self._add(text_of(message.get("text")))
        elif role == "notice":
            self._notice(self._key(at, self.asked, role), at, message)
        else:
            self.draft.notes[UNKNOWN_RECORD] += 1

    def _key(self, *values: object) -> str:
        name = hash_of(*values)
        self.seen[name] += 1
        return hash_of(name, self.seen[name])

    def _prompt(self, at: float | None, message: Fields, parts: list[Fields]) -> None:
        sent = [part for part in parts if not part.get("ignored")]  # the others are only shown on screen
        own = [part for part in sent if not part.get("synthetic")]
        typed = _text(own).removeprefix(_SUBAGENT_PREAMBLE) or _subtasks(own)
        # After an overflow the harness sends the prompt again, with a line in place of each attachment.
        replayed = self.overflowed and bool(self.typed) and typed.partition("\n[Attached ")[0] == self.typed
        self.overflowed = any(part.get("type") == "compaction" and part.get("overflow") for part in parts)
        self.persons_command = not typed and _text(sent) == _PERSONS_COMMAND
        if typed or any(part.get("images") for part in own):
            self.typed = typed
            text = "\n".join([typed, *(mark for part in sent for mark in part.get("images", ()))])
            author = Author.HARNESS if replayed or message.get("forced") else Author.PERSON
            self.draft.prompt(self.asked, at, text, author)
            self._add(_text([part for part in sent if part.get("synthetic")]))
        elif not self.persons_command:
            self.draft.prompt(self.asked, at, _text(sent), Author.HARNESS)

    def _add(self, text: str) -> None:
        self.draft.unsent.add(ATTACHED_FILES if _ATTACHED in text else REMINDERS, text)

    def _notice(self, key: str, at: float | None, message: Fields) -> None:
        error, steps = _error(message), self.draft.run.steps
        if not (
            error and steps and steps[-1].text == error
        ):  # a turn's end repeats its last response's error
            author = Author.PERSON if message.get("typed") else Author.HARNESS
            self.draft.prompt(key, at, error or text_of(message.get("text")), author)

    def _response(self, key: str, at: float | None, message: Fields, parts: list[Fields]) -> None:
        """Add a response. One of several steps holds only the last one's usage, so each step's is counted."""
        draft, error, summary = self.draft, _error(message), message.get("summary") is True
        bills = [part for part in parts if part.get("type") == "step-finish"] or [message]
        if message.get("modelID"):
            self.model = {name: message.get(name) for name in ("modelID", "providerID")}
        about = message | self.model if summary else message
        calls = [call_of(f"{key}:{n}", at, about, bill, self.version) for n, bill in enumerate(bills)]
        persons_command, self.persons_command = self.persons_command, False
        if persons_command and not calls[0].tokens and parts and parts[0].get("type") == "tool":
            command = text_of(dig(parts[0], "state", "input", "command"))
            draft.prompt(self.asked, at, f"! {command}", Author.HARNESS)
            return
        for call in calls:
            if call.tokens or call.recorded_cost or (parts and not summary):
                draft.call(call)
        if not summary:
            self._parts(key, at, parts, [call.key for call in calls])
            for call in calls:
                if call.searches and call.recorded_cost:  # OpenCode's figure is for tokens only
                    call.recorded_cost += search_fees(call)
        elif not error:
            made_by = calls[0].key if calls[0].key in draft.calls else None
            draft.add(Step(key, Kind.COMPACTION, at, made_by, _text(parts)))
        draft.prompt(key, moment(dig(message, "time", "completed")) or at, error, Author.HARNESS)

    def _parts(self, key: str, at: float | None, parts: list[Fields], calls: list[str]) -> None:
        seen: Counter[str] = Counter()
        for part in parts:
            kind = string(part.get("type")) or ""
            seen[kind] += 1
            step_key, call = hash_of(key, kind, seen[kind]), calls[min(seen["step-finish"], len(calls) - 1)]
            if kind == "tool":
                take_tool(self.draft.add(Step(step_key, Kind.TOOL, at, call)), part)
                self.draft.calls[call].searches += is_hosted_search(part)
            elif kind in _SAID and not part.get("synthetic"):
                started = moment(dig(part, "time", "start")) or at
                self.draft.say(step_key, _SAID[kind], started, call, part.get("text"))
            elif kind not in (*_SAID, *_UNUSED_PARTS):
                self.draft.notes[UNKNOWN_RECORD] += 1


def _text(parts: list[Fields]) -> str:
    return text_of([part for part in parts if part.get("type") == "text"])


def _subtasks(parts: list[Fields]) -> str:
    """Give the commands with which a person started subagents. They have no text of their own."""
    return "\n".join(
        f"/{text_of(part.get('command') or part.get('agent'))} {text_of(part.get('prompt'))}"
        for part in parts
        if part.get("type") == "subtask"
    )


def _error(message: Fields) -> str:
    error = mapping(message.get("error"))
    if error.get("name") == "MessageAbortedError":
        return INTERRUPTED
    return text_of(dig(error, "data", "message") or error.get("name")).strip()


def _forget_sanitized(run: Run) -> None:
    """Make unknown whatever a sanitized export left out, so that it equals nothing and names nothing."""
    run.cwd, run.title = (None if text and _SANITIZED.match(text) else text for text in (run.cwd, run.title))
    for step in run.steps:
        if _SANITIZED.fullmatch(step.text):
            step.text = "[redacted]"
        if step.result and _SANITIZED.match(step.result):
            step.result = None
        if mapping(step.arguments).keys() == {"redacted"}:
            step.arguments = None
