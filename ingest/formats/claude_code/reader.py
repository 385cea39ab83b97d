"""Claude Code's session transcripts.

A record belongs to the session and agent that it names, unless a later session in its file goes on from it.
A fork keeps the ids of the history that it copies, so keys are global.

A resumed session may open with a copy under the earlier session's id, and shows as that session until its
first line of its own.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from ingest.formats.claude_code import SOURCE
from ingest.formats.claude_code.context import Context, add_beside_results, add_wrapping
from ingest.formats.claude_code.lineage import Lineage
from ingest.formats.claude_code.printed import Turns, as_logged, is_printed
from ingest.formats.claude_code.request_changes import note_diagnostics, note_prompt, note_response
from ingest.formats.claude_code.responses import Responses, tokens_of
from ingest.formats.claude_code.side_calls import AGENT_ID, SideCalls
from ingest.formats.claude_code.wording import feedback_in, outcome_of, prompt_of, result_of
from ingest.formats.shared.additions import COMMANDS
from ingest.formats.shared.changes import Changes
from ingest.formats.shared.draft import (
    INCOMPLETE_RECORD,
    STRAY_RESULT,
    UNKNOWN_RECORD,
    Draft,
    finish,
    runs_of,
    text_of,
)
from ingest.formats.shared.request_changes import Settings
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.usage import side_calls, with_extras
from ingest.formats.shared.values import dig, hash_of, mapping, mappings, moment, string
from ingest.trace import Author, Kind, ModelCall, Run, Step
from ingest.trace.limits import MOST_FORMER_IDS

# The field of each kind of title, the best first.
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_BOOKKEEPING = (
    "file-history-",
    "queue-operation",
    "last-prompt",
    "permission-mode",
    "mode",
    "pr-link",
    "agent-",
    "worktree-",
    "api-request",
    "cost-state",
    "tools-used",
    "atis-latch",
)
_SEPARATOR = re.compile(r"[/\\]")
_NOT_ALPHANUMERIC = re.compile(r"[^a-zA-Z0-9]")
# Claude Code cuts the name of a project's folder here, and adds a hash.
_FOLDER_NAME_LENGTH = 200


def recognises(file: TraceFile) -> bool:
    records = file.first_entries
    # Qwen Code's records have the same envelope.
    if any(dig(record, "message", "parts") for record in records):
        return False
    if any({"sessionId", "parentUuid", "uuid"} <= record.keys() or is_printed(record) for record in records):
        return True
    return bool(records) and all(_is_bookkeeping(record) for record in records)


def _is_bookkeeping(record: dict[str, Any]) -> bool:
    kind = string(record.get("type")) or ""
    linked = "sessionId" in record or "leafUuid" in record or "messageId" in record
    return linked and (kind in _TITLES or kind.startswith(_BOOKKEEPING))


class Log:
    """A transcript being read."""

    def __init__(self, file: TraceFile) -> None:
        self.notes = file.notes
        self.excerpts = file.excerpts
        self.folder = file.path.parent
        self.folder_names = {*PurePosixPath(file.name).parts, *file.path.parts}
        self.file_stem = PurePosixPath(file.name).name.partition(".")[0]
        self.drafts: dict[str, Draft] = {}
        self.latest: Draft | None = None  # of those that are not a subagent's
        self.renamed: dict[str | None, str] = {}
        self.draft_of_record: dict[str, Draft] = {}
        # Each run's working folders, in the order visited.
        self.folders: dict[str, dict[str, None]] = {}
        # The latest title of each kind, leaf and session, in the order told.
        self.titles: dict[tuple[str, str, str], str] = {}
        # Calls that start a subagent, by their prompt: nothing else links a subagent logged inline.
        self.delegations: dict[str, list[Step]] = {}
        # A quick tool's result can be written before its call.
        self.early: dict[str, Step] = {}
        self.responses: dict[Draft, Responses] = defaultdict(Responses)
        self.settings: dict[Draft, Settings] = defaultdict(Settings)
        self.turns = Turns()
        self.side_calls = SideCalls()
        self.tool_steps: dict[str, Step] = {}  # of every run, by tool id
        self.latest_usage: tuple[str, Any] = "", None  # with its call, whose next line mostly repeats it
        self.withdrawn: list[Run] = []
        self.context, self.lineage = Context(), Lineage(file)
        self.links: dict[str | None, Changes] = defaultdict(lambda: Changes("pull_request"))  # by session

    def take(self, record: dict[str, Any]) -> None:
        if "session_id" in record and "sessionId" not in record:
            record = as_logged(record)
        kind = string(record.get("type")) or ""
        self.lineage.take(kind, record)
        if kind in ("assistant", "user", "system", "attachment"):
            self._conversation(kind, record)
        elif kind == "progress":
            self._progress(record)
        elif kind in _TITLES:
            self._title(kind, record)
        elif kind == "pr-link":
            self.links[string(record.get("sessionId"))].take(string(record.get("prUrl")))
        elif kind == "api-request-shape":
            self.context.shape(record)
        elif kind == "api-request":
            self._request(record)
        elif kind == "result" and self.latest:
            self.turns.end(record, self.latest)
        elif kind == "stream_event":
            self.turns.take_event(record)
        elif ("message" in record and not kind.startswith(_BOOKKEEPING)) or not kind:
            # New kinds of bookkeeping come with every version, and losing them costs nothing.
            self.notes[UNKNOWN_RECORD] += 1

    def runs(self) -> Iterator[Run]:
        runs = {draft: replace(draft.run) for draft in self.drafts.values()}
        for wanted in reversed(_TITLES):
            for (kind, leaf, session), title in self.titles.items():
                if kind == wanted and (draft := self.draft_of_record.get(leaf) or self.drafts.get(session)):
                    runs[draft].title = title
        for source_id, folders in self.folders.items():
            runs[self.drafts[source_id]].cwd = _starting_folder(list(folders), self.folder_names)
        self.lineage.settle(runs)
        for run in runs.values():
            run.former_ids = tuple(filter(self._is_told_nowhere, run.former_ids))
            if run.parent_id not in self.drafts:
                run.parent_id = self.renamed.get(run.parent_id, run.parent_id)
            # A subagent opens where its parent had moved to, which is the same project.
            start = runs[self.drafts[run.parent_id]].cwd if run.parent_id in self.drafts else None
            if start and (run.cwd or "").startswith((f"{start}/", f"{start}\\")):
                run.cwd = start
        yield from runs_of(runs.values(), SOURCE.label)
        yield from self.withdrawn

    def _is_told_nowhere(self, session: str) -> bool:
        """Tell whether a session has no run in this file, and no transcript beside it."""
        beside = self.folder / f"{session}.jsonl"
        return session not in self.drafts and not os.path.exists(beside)  # noqa: PTH110 (it never raises)

    def _title(self, kind: str, record: dict[str, Any]) -> None:
        if title := string(record.get(_TITLES[kind])):
            place = kind, string(record.get("leafUuid")) or "", string(record.get("sessionId")) or ""
            self.titles.pop(place, None)
            self.titles[place] = title

    def _conversation(self, kind: str, record: dict[str, Any]) -> None:
        session, key = string(record.get("sessionId")), string(record.get("uuid"))
        message = mapping(record.get("message"))
        if not session or not key or (kind in ("assistant", "user") and not message):
            self.notes[INCOMPLETE_RECORD] += 1
            return
        is_new = key not in self.draft_of_record
        draft = self.draft_of_record[key] = self._draft(session, key, record)
        if is_new:
            self.lineage.note(draft, kind, key)
        if cwd := string(record.get("cwd")):
            self.folders.setdefault(draft.run.source_id, {})[cwd] = None
        draft.run.branch = draft.run.branch or string(record.get("gitBranch"))
        draft.run.agent_version = string(record.get("version")) or draft.run.agent_version
        at = moment(record.get("timestamp"))
        if record.get("agentId") == AGENT_ID:
            self.side_calls.take(key, record, draft)
        elif kind == "assistant":
            self._response(draft, key, at, record)
        elif kind == "user":
            self._user(draft, key, at, record, is_new)
        elif record.get("subtype") in ("compact_boundary", "microcompact_boundary"):
            draft.add(Step(key, Kind.COMPACTION, at, cleared=_cleared(record, draft)))
            self.turns.has_others = True
        elif dig(record, "attachment", "type") == "queued_command":
            queued = record["attachment"]
            text, author = prompt_of(record | queued, queued.get("prompt"))
            draft.prompt(key, at, text, author if queued.get("commandMode") == "prompt" else Author.HARNESS)
        elif kind == "attachment" and is_new:
            self.context.attachment(record, draft.unsent)
        elif record.get("subtype") == "local_command" and is_new:
            draft.unsent.add(COMMANDS, text_of(record.get("content")))

    def _request(self, record: dict[str, Any]) -> None:
        agent = string(record.get("agentId"))
        if draft := self.drafts.get(f"{record.get('sessionId')}:{agent}") if agent else self.latest:
            self.context.request(record, draft.unsent)

    def _progress(self, record: dict[str, Any]) -> None:
        """Take a subagent's record from its parent's file, which may be all that was kept."""
        data = mapping(record.get("data"))
        if data.get("type") == "agent_progress" and string(data.get("agentId")):
            copy = mapping(data.get("message"))
            kind = copy.get("type")
            if kind in ("assistant", "user"):
                self.excerpts.add(f"{record.get('sessionId')}:{data['agentId']}")
                self._conversation(kind, record | copy | {"isSidechain": True, "agentId": data["agentId"]})

    def _draft(self, session: str, key: str, record: dict[str, Any]) -> Draft:
        if not record.get("isSidechain"):
            if self.latest and session not in self.drafts:
                follows = self.draft_of_record.get(string(record.get("parentUuid")) or "") is self.latest
                if follows and self.latest.run.source_id == self.file_stem:
                    return self.latest
                if follows or session == self.file_stem:
                    self._rename(self.latest, session)
            self.latest = self._open(session, None)
            return self.latest
        if agent := string(record.get("agentId")):
            if starter := string(record.get("parent_tool_use_id")):
                self._link_printed(session, agent, starter)
            return self._open(f"{session}:{agent}", session)
        # Subagents logged inline interleave, and only the chain of parents tells them apart.
        parent = string(record.get("parentUuid")) or string(record.get("logicalParentUuid")) or ""
        chain = self.draft_of_record.get(key) or self.draft_of_record.get(parent)
        if chain and chain.run.parent_id:
            return chain
        draft = self._open(f"{session}:{key}", session)
        if waiting := self.delegations.get(text_of(dig(record, "message", "content"))):
            waiting.pop().child = draft.run.source_id
        return draft

    def _link_printed(self, session: str, agent: str, starter: str) -> None:
        """Link a printed subagent to the call that started it. Its id was once that call's."""
        if f"{session}:{agent}" in self.drafts:
            return
        if step := self.tool_steps.get(starter):
            step.child = f"{session}:{agent}"
        if agent != starter:
            self.withdrawn.append(Run(SOURCE.name, f"{session}:{starter}", parent_id=session, withdrawn=True))

    def _rename(self, draft: Draft, session: str) -> None:
        """Move a run to another session's id. A resumed session's file can open with the id before it."""
        before, draft.run.source_id = draft.run.source_id, session
        draft.run.former_ids = (*draft.run.former_ids, before)[-MOST_FORMER_IDS:]
        self.drafts[session], self.renamed[before] = self.drafts.pop(before), session
        if before in self.folders:
            self.folders[session] = self.folders.pop(before)

    def _open(self, source_id: str, parent_id: str | None) -> Draft:
        if source_id not in self.drafts:
            run = Run(SOURCE.name, source_id, parent_id=parent_id, global_keys=True)
            self.drafts[source_id] = Draft(run, self.notes)
        return self.drafts[source_id]

    def _response(self, draft: Draft, key: str, at: float | None, record: dict[str, Any]) -> None:
        """Add one line of a response. Each line holds a block, and repeats the response's id and usage."""
        message = record["message"]
        model, content = string(message.get("model")), message.get("content")
        if model == "<synthetic>":
            draft.prompt(key, at, text_of(content), Author.HARNESS)
            return
        usage = mapping(message.get("usage"))
        tokens = tokens_of(usage)
        call = self.responses[draft].key_of(key, record, tokens)
        told = ModelCall(call, model, at, tokens, request=string(record.get("requestId")))
        is_new = call not in draft.calls
        known = draft.call(told if (call, usage) == self.latest_usage else with_extras(told, usage))
        self.latest_usage = call, usage
        if is_new:
            self._note_work(draft, known, record)
            note_response(self.settings[draft], known, record)
        if diagnostics := message.get("diagnostics"):
            note_diagnostics(known, diagnostics)
        others = list(map(draft.call, side_calls(told, usage))) if usage.get("iterations") else []
        if "session_id" in record and "parentUuid" not in record:
            self.turns.note(known, others, record)
        for block in [{"text": content}] if isinstance(content, str) else mappings(content):
            if block.get("type") == "tool_use":
                self._tool_call(draft, at, call, block)
            elif text := string(block.get("thinking")):
                draft.say(hash_of(call, "thinking", text), Kind.THOUGHT, at, call, text)
            elif text := string(block.get("text")):
                draft.say(hash_of(call, text), Kind.REPLY, at, call, text)

    def _note_work(self, draft: Draft, call: ModelCall, record: dict[str, Any]) -> None:
        call.branch, call.skill = string(record.get("gitBranch")), string(record.get("attributionSkill"))
        if draft.run.parent_id:
            named = record.get("attributionAgent") or record.get("subagent_type")
            draft.run.role = draft.run.role or string(named)
        else:
            self.links[record["sessionId"]].called(call)

    def _tool_call(self, draft: Draft, at: float | None, call: str, block: dict[str, Any]) -> None:
        tool_id = string(block.get("id")) or hash_of(block.get("name"), block.get("input"))
        # Some gateways number tool calls from zero in every session, so the id alone is not global.
        step = Step(hash_of(call, tool_id), Kind.TOOL, at, call, tool=string(block.get("name")) or "")
        step = self.tool_steps[tool_id] = draft.tool(tool_id, step)
        step.arguments = step.arguments or block.get("input")
        if early := self.early.pop(tool_id, None):
            self.notes -= Counter([STRAY_RESULT])
            finish(step, early.at, early.result or "", early.outcome, early.exit_code)
            step.child = early.child
        if step.tool == "Task" and (prompt := string(dig(step.arguments, "prompt"))):
            self.delegations.setdefault(prompt, []).append(step)

    def _user(self, draft: Draft, key: str, at: float | None, record: dict[str, Any], is_new: bool) -> None:
        content = record["message"].get("content")
        if results := [block for block in mappings(content) if block.get("type") == "tool_result"]:
            for block in results:
                self._result(draft, key, at, record, block)
            if is_new and len(content) > len(results):
                add_beside_results(draft.unsent, content)
        elif record.get("isCompactSummary"):
            # Attachments may lie between a boundary and its summary.
            latest = next((step for step in draft.run.steps[-1:] if not step.text), None)
            boundary = draft.steps.get(string(record.get("parentUuid")) or "") or latest
            if not boundary or boundary.kind is not Kind.COMPACTION:
                boundary = draft.add(Step(key, Kind.COMPACTION, at))
            boundary.text = text_of(content)
            self.responses[draft].prompted()
        else:
            # What a tool adds, such as a skill's text, can come between the lines of a response.
            if key not in draft.steps and not record.get("sourceToolUseID"):
                self.responses[draft].prompted()
            text, author = prompt_of(record, content)
            draft.prompt(key, at, text, author)
            if is_new:
                add_wrapping(draft.unsent, content, text)
                note_prompt(self.settings[draft], record)

    def _result(
        self, draft: Draft, key: str, at: float | None, record: dict[str, Any], block: dict[str, Any]
    ) -> None:
        tool_id = string(block.get("tool_use_id")) or ""
        if not (step := draft.tools.get(tool_id) or self.early.get(tool_id)):
            step = self.early[tool_id] = Step(key, Kind.TOOL, at)
            self.notes[STRAY_RESULT] += 1  # until its call comes
        self.responses[draft].answered(tool_id)
        result = result_of(block)
        finish(step, at, result, *outcome_of(record, block, result))
        details = mapping(record.get("toolUseResult"))
        if agent := string(details.get("agentId")):
            step.child = f"{record['sessionId']}:{agent}"
        elif details.get("totalTokens") and not step.child and len(self.drafts) == 1:
            step.child = f"{record['sessionId']}:{tool_id}"  # it used tokens, and its records are not here
        if feedback := feedback_in(result):
            draft.add(Step(key, Kind.PROMPT, at, text=feedback, author=Author.PERSON))


def _cleared(boundary: dict[str, Any], draft: Draft) -> list[str] | None:
    """Give the steps whose results a compaction cleared, or None if it summarised the conversation."""
    if boundary["subtype"] == "compact_boundary":
        return None
    ids = dig(boundary, "microcompactMetadata", "compactedToolIds")
    steps = (draft.tools.get(string(each) or "") for each in (ids if isinstance(ids, list) else ()))
    return [step.key for step in steps if step]


def _starting_folder(visited: list[str], folder_names: set[str]) -> str:
    """A subagent or a resumed session opens where the agent had moved. The log's folder names the start."""
    for cwd in visited:
        encoded = _NOT_ALPHANUMERIC.sub("-", cwd[:_FOLDER_NAME_LENGTH])
        ends = [len(cwd), *(found.start() for found in _SEPARATOR.finditer(cwd, 1, _FOLDER_NAME_LENGTH))]
        if end := next((end for end in ends if encoded[:end] in folder_names), None):
            return cwd[:end]
    return visited[0]
