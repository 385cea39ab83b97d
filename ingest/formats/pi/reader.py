"""The pi coding agent's sessions.

A fork copies entries into a new file, and their ids are short or absent, so keys are made from content.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ingest.formats.pi import SOURCE
from ingest.formats.pi.results import take_result
from ingest.formats.pi.retries import Prompt, Retries
from ingest.formats.pi.system import System
from ingest.formats.pi.usage import call_of, response_key
from ingest.formats.shared.additions import SHELL_OUTPUT, SKILLS
from ingest.formats.shared.draft import (
    INCOMPLETE_RECORD,
    INTERRUPTED,
    UNKNOWN_RECORD,
    Draft,
    runs_of,
    text_of,
)
from ingest.formats.shared.request_changes import Settings
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import hash_of, mapping, mappings, moment, string
from ingest.trace import Author, Kind, Outcome, Run, Setting, Step

_SKILL = re.compile(r'<skill name="([^"]+)"')
# Bookmarks and extensions' state, none of which a model sees.
_UNUSED_ENTRIES = ("label", "custom")
# Stands for an error that has no message.
_FAILED = "[The response failed]"


def _is_header(entry: dict[str, Any]) -> bool:
    return entry.get("type") == "session" and {"id", "timestamp", "cwd"} <= entry.keys()


def recognises(file: TraceFile) -> bool:
    return any(map(_is_header, file.first_entries))


class Log:
    """A file being read, which is one session or several that were joined."""

    def __init__(self, file: TraceFile) -> None:
        self.notes = file.notes
        self.sessions: dict[str, _Session] = {}
        self.session: _Session | None = None

    def take(self, entry: dict[str, Any]) -> None:
        if _is_header(entry) and (name := string(entry["id"])):
            # Keys are global only because pi's ids are unique across sessions, and a fork copies them.
            run = Run(SOURCE.name, name, cwd=string(entry["cwd"]), global_keys=True)
            self.session = self.sessions.setdefault(name, _Session(Draft(run, self.notes)))
        elif self.session:
            self.session.take(entry)
        else:
            self.notes[INCOMPLETE_RECORD] += 1

    def runs(self) -> Iterator[Run]:
        return runs_of((session.draft.run for session in self.sessions.values()), SOURCE.label)


class _Session:
    """A run, and what its later entries need to know of the earlier ones."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.retries, self.system = Retries(), System()
        self.settings = Settings()
        self.results: dict[str | None, str] = {}  # the keys of tool calls, by the entries of their results
        # The model in use, with its provider. It writes the summaries, whose entries name none.
        self.model: dict[str, Any] = {}
        # Whether the latest response broke off, and the ids of the entries of all that did.
        self.broke_off = False
        self.broken_entries: set[str] = set()
        # The ids of the entries that would share a key, each with its position among them.
        self.alike: dict[str, dict[str | None, int]] = defaultdict(dict)

    def take(self, entry: dict[str, Any]) -> None:
        kind, at = entry.get("type"), moment(entry.get("timestamp"))
        if kind == "message":
            self._message(entry, at, mapping(entry.get("message")))
        elif kind in ("compaction", "branch_summary"):
            self._summary(entry, at, entry)
        elif kind == "usage":
            self._side_call(entry, at, entry)
        elif kind == "context_edit":
            self._trim(entry, at)
        elif kind == "custom_message":
            self._notice(at, at, text_of(entry.get("content")))
        elif kind == "model_change":
            self.model = {"model": entry.get("modelId"), "provider": entry.get("provider")}
        elif kind == "thinking_level_change":
            self.settings.set(Setting.EFFORT, string(entry.get("thinkingLevel")))
        elif kind == "session_info":
            self.draft.run.title = string(entry.get("name"))
        elif kind not in _UNUSED_ENTRIES:
            self.draft.notes[UNKNOWN_RECORD] += 1

    def _message(self, entry: dict[str, Any], at: float | None, message: dict[str, Any]) -> None:
        role, written = message.get("role"), moment(message.get("timestamp")) or at
        at = at or written
        if role == "assistant":
            self._response(at, written, message)
        elif role == "toolResult":
            self._side_call(entry, at, message)
            if step := self.draft.answered(message.get("toolCallId")):
                take_result(step, at, message)
                self.results[string(entry.get("id"))] = step.key
        elif role == "user":
            sent = text_of(message.get("content"))
            self._prompt(Prompt(_as_typed(sent), at, written, entry))
            self.draft.unsent.add_around(SKILLS, sent, _as_typed(sent))
        elif role == "bashExecution":
            self._notice(at, written, f"! {text_of(message.get('command'))}")
            if not message.get("excludeFromContext"):
                self.draft.unsent.add(SHELL_OUTPUT, text_of(message.get("output")))
        elif role in ("compactionSummary", "branchSummary"):
            self._summary(entry, at, message)
        elif "content" not in message:
            self.draft.notes[UNKNOWN_RECORD] += 1
        elif role == "system":
            self.system.take(message, self.draft.unsent)
        else:
            self._notice(at, written, text_of(message["content"]))
        if self.broke_off and role in ("assistant", "toolResult") and (name := string(entry.get("id"))):
            self.broken_entries.add(name)

    def _prompt(self, prompt: Prompt) -> None:
        key, author = hash_of(prompt.written, prompt.text), Author.PERSON
        if self.retries.is_retry(prompt):
            author = Author.HARNESS
            if (first := self.draft.steps.get(key)) and first.at != prompt.at:
                key = hash_of(key, prompt.at)
        self.draft.prompt(key, prompt.at, prompt.text, author)

    def _notice(self, at: float | None, written: float | None, text: str) -> None:
        self.draft.prompt(hash_of(written, text), at, text, Author.HARNESS)

    def _response(self, at: float | None, written: float | None, message: dict[str, Any]) -> None:
        draft, key = self.draft, response_key(written, message)
        call, blocks = call_of(key, at, message), mappings(message.get("content"))
        stop = message.get("stopReason")
        self.model = {"model": call.model, "provider": call.provider}
        self.broke_off = stop in ("error", "length")
        self.retries.responded(at, failed=stop == "error")
        if blocks or call.tokens or call.recorded_cost:
            self.settings.called(draft.call(call))
        for index, block in enumerate(blocks):
            if block.get("type") == "toolCall":
                name, tool_id = string(block.get("name")) or "", string(block.get("id")) or ""
                step = Step(
                    hash_of(key, index), Kind.TOOL, at, key, tool=name, arguments=block.get("arguments")
                )
                # The calls of a response that was stopped or failed are never run.
                step.outcome = Outcome.DECLINED if stop in ("aborted", "error") else Outcome.UNKNOWN
                draft.tool(tool_id, step)
            elif "thinking" in block:
                draft.say(hash_of(key, index), Kind.THOUGHT, at, key, block["thinking"])
            else:
                draft.say(hash_of(key, index), Kind.REPLY, at, key, text_of([block]))
        if stop in ("aborted", "error"):
            notice = INTERRUPTED if stop == "aborted" else text_of(message.get("errorMessage")).strip()
            draft.prompt(hash_of(key, stop), at, notice or _FAILED, Author.HARNESS)

    def _summary(self, entry: dict[str, Any], at: float | None, fields: dict[str, Any]) -> None:
        # An extension that writes the summary may use any model.
        call = self._side_call(entry, at, fields if fields.get("fromHook") else self.model | fields)
        summary = text_of(fields.get("summary"))
        self.draft.add(Step(hash_of(at, summary), Kind.COMPACTION, at, call, summary))

    def _side_call(self, entry: dict[str, Any], at: float | None, fields: dict[str, Any]) -> str | None:
        """Add the usage that a record other than a response carries, if any, and give its key."""
        if "usage" not in fields:
            return None
        call = call_of("", at, fields)
        if not (call.tokens or call.recorded_cost):
            return None
        name = hash_of(at, call.tokens, string(fields.get("toolCallId")))
        position = self.alike[name].setdefault(string(entry.get("id")), len(self.alike[name]))
        call.key, call.aside = hash_of(name, position), True
        return self.draft.call(call).key

    def _trim(self, entry: dict[str, Any], at: float | None) -> None:
        """Add one compaction for a row of edits to the context, unless they only drop a broken response."""
        steps, target = self.draft.run.steps, string(entry.get("targetId"))
        if not steps or target in self.broken_entries:
            return
        if steps[-1].kind is not Kind.COMPACTION:
            self.draft.add(Step(hash_of(at, "trim"), Kind.COMPACTION, at, cleared=[]))
        if target and target in self.results and steps[-1].cleared is not None:
            steps[-1].cleared = [*steps[-1].cleared, self.results.pop(target)]


def _as_typed(text: str) -> str:
    """Give a prompt as it was typed. A skill's command is recorded with the whole skill in its place."""
    skill = _SKILL.match(text)
    return f"/skill:{skill[1]} {text.partition('</skill>')[2].strip()}" if skill else text
