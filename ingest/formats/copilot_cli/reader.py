"""GitHub Copilot CLI's session events. Subagents are interleaved in their parent's file."""

import re
from collections.abc import Iterator
from typing import Any

from ingest.formats.copilot_cli import SOURCE
from ingest.formats.copilot_cli.usage import Meter, tokens_of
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
from ingest.formats.shared.values import (
    as_text,
    count,
    dig,
    hash_of,
    mapping,
    mappings,
    moment,
    parsed,
    string,
)
from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step, Tokens
from ingest.trace.limits import Unreadable

_EVENTS = ("session.start", "user.message", "assistant.message", "tool.execution_start")
_EXITED = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>")
_REFUSALS = ("denied", "rejected", "aborted", "cancelled")
_MODEL_FIELDS = ("selectedModel", "newModel", "chosenModel")


def recognises(file: TraceFile) -> bool:
    return any(e.get("type") in _EVENTS and {"data", "id"} <= e.keys() for e in file.first_entries)


def read(file: TraceFile) -> Iterator[Run]:
    sessions: dict[str, _Session] = {}
    session = None
    for event in file.entries():
        kind, key, data = string(event.get("type")), string(event.get("id")), mapping(event.get("data"))
        if kind == "session.start" and (name := string(data.get("sessionId"))):
            session = sessions[name] = sessions.get(name) or _Session(
                Draft(Run(SOURCE.name, name), file.notes)
            )
        if not kind:
            file.notes[UNKNOWN_RECORD] += 1
        elif not session or not key:
            file.notes[INCOMPLETE_RECORD] += 1
        elif key not in session.seen:
            session.seen.add(key)
            session.take(kind, key, event, data)
    if not sessions:
        raise Unreadable("Copilot CLI events without their first line, which names the session")
    yield from runs_of((draft for each in sessions.values() for draft in each.drafts.values()), SOURCE.label)


class _Session:
    def __init__(self, main: Draft) -> None:
        self.main = main
        self.drafts: dict[str | None, Draft] = {None: main}
        self.models: dict[str | None, str | None] = {}  # for a response that names none
        self.meter = Meter(main)
        self.seen: set[str] = set()
        self.refused: set[str | None] = set()

    def take(self, kind: str, key: str, event: dict[str, Any], data: dict[str, Any]) -> None:
        agent = string(event.get("agentId")) or string(data.get("parentToolCallId"))
        draft, at = self._draft(agent), moment(event.get("timestamp"))
        if kind == "user.message":
            author = Author.AGENT if agent else Author.HARNESS if data.get("source") else Author.PERSON
            if (string(data.get("source")) or "").startswith(("skill-", "system")):
                author = Author.HARNESS
            draft.prompt(key, at, text_of(data.get("content")), author)
        elif kind == "assistant.message":
            self._response(draft, key, at, data, self.models.get(agent))
        elif kind.startswith("tool.") and (tool_id := string(data.get("toolCallId"))):
            self._tool(draft, kind, key, at, tool_id, data)
        elif kind == "permission.completed":
            if (string(dig(data, "result", "kind")) or "").startswith(_REFUSALS):
                self.refused.add(string(data.get("toolCallId")))
        elif kind == "subagent.started":
            self._delegate(agent or string(data.get("toolCallId")), data)
        elif kind == "abort":
            _interrupt(draft, key, at)
        elif kind.startswith("session."):
            self.models[agent] = _chosen_model(data, self.models.get(agent))
            self._session_event(draft, kind, key, at, data)

    def _draft(self, agent: str | None) -> Draft:
        if agent not in self.drafts:
            main = self.main.run
            run = Run(SOURCE.name, f"{main.source_id}:{agent}", parent_id=main.source_id, cwd=main.cwd)
            run.repository, run.branch = main.repository, main.branch
            self.drafts[agent] = Draft(run, self.main.notes)
        return self.drafts[agent]

    def _delegate(self, agent: str | None, data: dict[str, Any]) -> None:
        self.models[agent] = string(data.get("model"))
        for draft in self.drafts.values():
            if step := draft.tools.get(string(data.get("toolCallId")) or ""):
                step.child = f"{self.main.run.source_id}:{agent}"
                break

    def _session_event(
        self, draft: Draft, kind: str, key: str, at: float | None, data: dict[str, Any]
    ) -> None:
        run = draft.run
        if kind in ("session.start", "session.resume") and not run.cwd:
            run.cwd, run.repository, run.branch = (
                string(dig(data, "context", name)) for name in ("cwd", "repository", "branch")
            )
        elif kind == "session.title_changed":
            run.title = string(data.get("title"))
        elif kind == "session.error":
            draft.prompt(key, at, text_of(data.get("message")), Author.HARNESS)
        elif kind == "session.shutdown":
            self.meter.settle(key, at, data)
        elif kind == "session.compaction_complete":
            usage = mapping(data.get("compactionTokensUsed"))
            if (tokens := tokens_of(usage)).total:
                draft.call(ModelCall(key, string(usage.get("model")) or self.models.get(None), at, tokens))
            if data.get("success") is not False:
                draft.add(Step(key, Kind.COMPACTION, at, text=text_of(data.get("summaryContent"))))

    def _response(
        self, draft: Draft, key: str, at: float | None, data: dict[str, Any], model: str | None
    ) -> None:
        output = count(data.get("outputTokens"))
        tokens = Tokens(output=output) if output else None
        call = ModelCall(key, string(data.get("model")) or model, at, tokens, estimated=bool(tokens))
        self.meter.expect(draft, draft.call(call))
        draft.say(hash_of(key, "thought"), Kind.THOUGHT, at, key, data.get("reasoningText"))
        draft.say(key, Kind.REPLY, at, key, data.get("content"))
        for request in mappings(data.get("toolRequests")):
            tool_id, name = string(request.get("toolCallId")) or "", string(request.get("name")) or ""
            arguments = parsed(request.get("arguments"))
            draft.tool(
                tool_id, Step(hash_of(key, tool_id), Kind.TOOL, at, key, tool=name, arguments=arguments)
            )

    def _tool(
        self, draft: Draft, kind: str, key: str, at: float | None, tool_id: str, data: dict[str, Any]
    ) -> None:
        name, arguments = string(data.get("toolName")) or "", parsed(data.get("arguments"))
        if kind == "tool.user_requested":
            self.seen.add(tool_id)
            draft.prompt(key, at, f"! {text_of(dig(arguments, 'command'))}", Author.HARNESS)
        elif tool_id in self.seen:
            return
        elif kind == "tool.execution_start":
            step = Step(key, Kind.TOOL, tool=name, arguments=arguments)
            (draft.tools.get(tool_id) or draft.tool(tool_id, step)).at = at
        elif kind == "tool.execution_complete" and (answered := draft.answered(tool_id)):
            _finish(answered, at, data, tool_id in self.refused)
            if call := draft.calls.get(answered.call or ""):
                call.model = call.model or string(data.get("model"))


def _chosen_model(data: dict[str, Any], current: str | None) -> str | None:
    model = next((found for name in _MODEL_FIELDS if (found := string(data.get(name)))), current)
    return None if model == "auto" else model


def _interrupt(draft: Draft, key: str, at: float | None) -> None:
    for step in reversed(draft.run.steps):
        if step.kind is Kind.PROMPT:
            break
        if step.kind is Kind.TOOL and step.result is None:
            step.outcome = Outcome.DECLINED
    draft.prompt(key, at, INTERRUPTED, Author.HARNESS)


def _finish(step: Step, at: float | None, data: dict[str, Any], refused: bool) -> None:
    if data.get("success") is False:
        error = data.get("error")
        text = as_text(dig(error, "message") or error or dig(data, "result", "content") or "")
        refused = refused or dig(error, "code") in _REFUSALS or step.outcome is Outcome.DECLINED
        finish(step, at, text, Outcome.DECLINED if refused else Outcome.ERROR)
        return
    text = text_of(dig(data, "result", "content"))
    output, _, last_line = text.rstrip().rpartition("\n")
    if exited := _EXITED.fullmatch(last_line):
        finish(step, at, output, Outcome.OK, int(exited[1]))
    else:
        finish(step, at, text, Outcome.OK)
