"""What each event of a Copilot CLI session adds to its run, or to a subagent's."""

from typing import Any, NamedTuple

from ingest.formats.copilot_cli.calls import Calls
from ingest.formats.copilot_cli.content import REFUSALS, Authors, Images, finish_tool
from ingest.formats.copilot_cli.usage import Meter
from ingest.formats.shared.additions import REMINDERS, SKILLS, SYSTEM_PROMPT
from ingest.formats.shared.draft import INCOMPLETE_RECORD, INTERRUPTED, Draft, text_of
from ingest.formats.shared.values import count, dig, hash_of, mapping, mappings, parsed, string
from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step

_MODEL_FIELDS = ("selectedModel", "newModel", "chosenModel")
_REMOVALS = ("messagesRemovedDuringTruncation", "tokensRemovedDuringTruncation", "messagesCleared")


class Event(NamedTuple):
    kind: str
    key: str
    at: float | None
    agent: str | None  # a subagent's id
    data: dict[str, Any]


class Session:
    def __init__(self, main: Draft) -> None:
        self.main = main
        self.drafts: dict[str | None, Draft] = {None: main}
        self.models: dict[Draft, str | None] = {}  # for a response that names none
        self.meter = Meter(main)
        self.calls, self.authors, self.images = Calls(self.meter), Authors(), Images()
        self.seen: set[str] = set()
        self.refused: set[str | None] = set()
        self.thoughts: dict[Draft, Step] = {}  # the latest of each run
        # By the id of a tool call: the run that made it, and the subagent that it started.
        self.callers: dict[str | None, Draft] = {}
        self.subagents: dict[str | None, str] = {}

    def take(self, event: Event) -> None:
        kind, key, at, _, data = event
        if key in self.seen:
            return
        self.seen.add(key)
        started_by = string(data.get("parentToolCallId")) or string(dig(data, "usage", "parentToolCallId"))
        draft = self._draft(event.agent or self.subagents.get(started_by, started_by))
        if kind == "user.message":
            text, author = self.authors.read(data, draft is not self.main)
            self._prompt(draft, event, self.images.after(text, data.get("attachments")), author)
            draft.unsent.add_around(REMINDERS, text_of(data.get("transformedContent")), text)
            if (string(data.get("source")) or "").startswith("skill-"):
                draft.unsent.forget(SKILLS)
        elif kind == "system.message":
            draft.unsent.set(SYSTEM_PROMPT, text_of(data.get("content")))
        elif kind == "skill.invoked":
            draft.unsent.add(SKILLS, text_of(data.get("content")))
        elif kind == "system.notification":
            self._prompt(draft, event, text_of(data.get("content")))
        elif kind == "assistant.message":
            self._response(draft, event)
        elif kind == "assistant.reasoning":
            self._think(draft, key, at, None, data.get("content"))
        elif kind == "assistant.turn_start":
            self.calls.move_on(draft)
        elif kind.startswith("tool.") and (tool_id := string(data.get("toolCallId"))):
            self._tool(draft, event, tool_id)
        elif kind == "permission.completed":
            if (string(dig(data, "result", "kind")) or "").startswith(REFUSALS):
                self.refused.add(string(data.get("toolCallId")))
        elif kind == "hook.end":
            self.authors.hook_ended(data)
        elif kind == "subagent.started":
            self._delegate(event.agent, data)
        elif kind == "abort":
            _decline_unanswered(draft)
            self._prompt(draft, event, INTERRUPTED)
        elif kind.startswith("session."):
            self.models[draft] = _chosen_model(data, self.models.get(draft))
            self._session_event(draft, event)

    def _draft(self, agent: str | None) -> Draft:
        if agent not in self.drafts:
            main = self.main.run
            run = Run(main.agent, f"{main.source_id}:{agent}", parent_id=main.source_id, cwd=main.cwd)
            run.repository, run.branch, run.global_keys = main.repository, main.branch, main.global_keys
            self.drafts[agent] = Draft(run, self.main.notes)
        return self.drafts[agent]

    def _delegate(self, agent: str | None, data: dict[str, Any]) -> None:
        tool_id = string(data.get("toolCallId"))
        caller = self.callers.get(tool_id)
        if not agent or self.drafts[agent] is caller:
            agent = tool_id
        if not agent:
            self.main.notes[INCOMPLETE_RECORD] += 1
            return
        child = self._draft(agent)
        self.models[child], child.run.role = string(data.get("model")), string(data.get("agentName"))
        if tool_id:
            self.subagents[tool_id] = agent
        if tool_id and caller:
            caller.tools[tool_id].child = child.run.source_id
            if not child.steps:  # so it is not one of the runs above its caller
                child.run.parent_id = caller.run.source_id

    def _session_event(self, draft: Draft, event: Event) -> None:
        kind, key, at, _, data = event
        if kind in ("session.start", "session.resume"):
            self.meter.resumed()
            self.calls.move_on(draft)
            self._moved(draft, data.get("context"))
        elif kind == "session.context_changed":
            self._moved(draft, data)
        elif kind == "session.title_changed":
            draft.run.title = string(data.get("title"))
        elif kind == "session.error":
            self._prompt(draft, event, text_of(data.get("message")))
        elif kind == "session.info":
            if data.get("infoType") == "fork" and text_of(data.get("message")).startswith("Forked from"):
                self.meter.forked()
        elif kind == "session.binary_asset":
            self.images.add(data)
        elif kind == "session.usage_record":
            if usage := mapping(data.get("usage")):
                self.calls.record(draft, ModelCall(key, self.models.get(draft), at), usage)
            else:
                draft.notes[INCOMPLETE_RECORD] += 1
        elif kind == "session.shutdown":
            self.meter.settle(key, at, data)
        elif kind == "session.compaction_complete":
            usage = mapping(data.get("compactionTokensUsed"))
            model = string(usage.get("model")) or string(data.get("model")) or self.models.get(draft)
            self.calls.compaction(draft, ModelCall(key, model or self.models.get(self.main), at), usage)
            if data.get("success") is not False:
                draft.add(Step(key, Kind.COMPACTION, at, text=text_of(data.get("summaryContent"))))
        elif any(count(data.get(name)) for name in _REMOVALS):
            draft.add(Step(key, Kind.COMPACTION, at, text="Earlier messages were dropped."))

    def _moved(self, draft: Draft, context: Any) -> None:
        _place(draft.run, context)
        if draft is self.main:
            self.calls.branches.take(string(dig(context, "branch")), from_now=True)

    def _prompt(self, draft: Draft, event: Event, text: str, author: Author = Author.HARNESS) -> None:
        self.calls.move_on(draft)
        draft.prompt(event.key, event.at, text, author)

    def _response(self, draft: Draft, event: Event) -> None:
        _, key, at, _, data = event
        model = string(data.get("model")) or self.models.get(draft)
        call = self.calls.message(draft, ModelCall(key, model, at), data)
        self._think(draft, hash_of(key, "thought"), at, call, data.get("reasoningText"))
        draft.say(key, Kind.REPLY, at, call, data.get("content"))
        for request in mappings(data.get("toolRequests")):
            tool_id, name = string(request.get("toolCallId")) or "", string(request.get("name")) or ""
            arguments = parsed(request.get("arguments"))
            step = Step(hash_of(key, tool_id), Kind.TOOL, at, call, tool=name, arguments=arguments)
            draft.tool(tool_id, step).server = string(request.get("mcpServerName"))
            self.callers[tool_id] = draft

    def _think(self, draft: Draft, key: str, at: float | None, call: str | None, text: Any) -> None:
        """Add a thought, which may be logged both in a message and, before or after it, by itself."""
        before = self.thoughts.pop(draft, None)
        if before and before.text == text and (before.call is None) != (call is None):
            before.call = before.call or call
            return
        draft.say(key, Kind.THOUGHT, at, call, text)
        if key in draft.steps:
            self.thoughts[draft] = draft.steps[key]

    def _tool(self, draft: Draft, event: Event, tool_id: str) -> None:
        kind, key, at, _, data = event
        name, arguments = string(data.get("toolName")) or "", parsed(data.get("arguments"))
        if kind == "tool.user_requested":
            self.seen.add(tool_id)
            self._prompt(draft, event, f"! {text_of(dig(arguments, 'command'))}")
        elif tool_id in self.seen:
            return
        elif kind == "tool.execution_start":
            step = Step(key, Kind.TOOL, tool=name, arguments=arguments)
            step = draft.tools.get(tool_id) or draft.tool(tool_id, step)
            step.at, step.server = at, string(data.get("mcpServerName")) or step.server
            self.callers[tool_id] = draft
        elif kind == "tool.execution_complete":
            self.calls.move_on(draft)
            if usage := mapping(data.get("toolUsage")):
                self.calls.record(draft, ModelCall(key, at=at, aside=True), usage)
            if answered := draft.answered(tool_id):
                finish_tool(answered, at, data, tool_id in self.refused, self.images)
                if call := draft.calls.get(answered.call or ""):
                    call.model = call.model or string(data.get("model"))


def _chosen_model(data: dict[str, Any], current: str | None) -> str | None:
    model = next((found for name in _MODEL_FIELDS if (found := string(data.get(name)))), current)
    return None if model == "auto" else model


def _place(run: Run, context: Any) -> None:
    """Give a run the first folder that is told, with its repository and branch."""
    if run.cwd:
        return
    run.cwd, run.repository, run.branch, host = (
        string(dig(context, name)) for name in ("cwd", "repository", "branch", "repositoryHost")
    )
    if run.repository and dig(context, "hostType") == "github" and host not in (None, "github.com"):
        run.repository = f"{host}:{run.repository}"


def _decline_unanswered(draft: Draft) -> None:
    for step in reversed(draft.run.steps):
        if step.author in (Author.PERSON, Author.AGENT) or step.text == INTERRUPTED:
            break
        if step.kind is Kind.TOOL and step.result is None:
            step.outcome = Outcome.DECLINED
