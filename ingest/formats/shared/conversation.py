"""Build a run from a source that only ever appends, so that a step's place can be its key."""

from collections import Counter, deque
from typing import Any

from ingest.formats.shared.additions import REMINDERS, SYSTEM_PROMPT, TEMPLATE, Unsent
from ingest.formats.shared.benchmarks import bare_task
from ingest.formats.shared.nudges import is_nudge
from ingest.formats.shared.usage import provider_in, sharing_cost, side_calls, usage_tokens, with_extras
from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step, Tokens


class Conversation:
    """Each reply, thought and tool call belongs to the latest model call. `at` dates what comes next."""

    def __init__(self, run: Run, notes: Counter[str]) -> None:
        self.run = run
        self.notes = notes
        self.at: float | None = None
        self.model: str | None = None
        self.provider: str | None = None
        self.unsent = Unsent()
        self._system: set[str] = set()  # the messages that make the system prompt
        # Call ids repeat within a run, or are absent: each has a queue, from the latest reply that used it.
        self._waiting: dict[str | None, deque[Step]] = {}
        self._latest_ids: deque[str | None] = deque()
        self._calls = len(run.calls)  # without the side calls, which have keys of their own
        self._calls_at_prompt = 0
        self._record = "s"
        self._steps_of: Counter[str] = Counter()

    def enter(self, key: str, at: float | None) -> None:
        """Key the next steps by the source's own record, for records that can arrive in any order."""
        self._record, self.at = f"{key}/", at

    def call(
        self, model: str | None = None, tokens: Tokens | None = None, cost: float | None = None
    ) -> ModelCall:
        key = f"c{self._calls}"
        self._calls += 1
        self.run.calls.append(ModelCall(key, model or self.model, self.at, tokens, self.provider, cost))
        self.unsent.give(self.run.calls[-1])
        # A call with no id can only be answered before the model speaks again.
        self._waiting.pop(None, None)
        self._latest_ids.clear()
        return self.run.calls[-1]

    def billed_call(self, model: str | None, usage: Any, cost: float | None, response: Any = None) -> None:
        """Add a model call from the provider's usage object, with all else that the object bills."""
        call = self.call(model, usage_tokens(usage, model or self.model), cost)
        call.provider = provider_in(response) or call.provider
        with_extras(call, usage, response)
        self.run.calls[-1:] = sharing_cost([*side_calls(call, usage), call])

    def nudge(self, text: str) -> None:
        """Add the harness's answer to the latest model call. It takes no place from the steps after it."""
        key = f"{self._latest_call()}/nudge"
        self.run.steps.append(Step(key, Kind.PROMPT, self.at, text=text, author=Author.HARNESS))

    def is_forced(self, text: str) -> bool:
        """Whether a user message is a harness's: in stock words, or said again after an empty reply."""
        if not self.run.steps:
            return False
        last = self.run.steps[-1]
        is_unanswered = last.kind is Kind.PROMPT and self._calls > self._calls_at_prompt
        return is_nudge(text) or (is_unanswered and last.text == text)

    def instruct(self, text: str) -> None:
        """Take a system message. Some sources write the system prompt again between turns."""
        if not self.run.calls:
            self._system.add(text)
            self.unsent.add(SYSTEM_PROMPT, text)
        elif text not in self._system:
            self.unsent.add(REMINDERS, text)

    def task_in(self, text: str, template: str | None = None) -> str:
        """Cut the task from its template, which is noted as an addition."""
        task = bare_task(text, template)
        self.unsent.add_around(TEMPLATE, text, task)
        return task

    def prompt(self, text: str, author: Author = Author.PERSON) -> None:
        if text.strip():
            self._add(Kind.PROMPT, text=text, author=author)
            self._calls_at_prompt = self._calls

    def say(self, text: str, kind: Kind = Kind.REPLY) -> None:
        if text.strip():
            self._add(kind, text=text.strip(), call=self._latest_call())

    def compaction(self, summary: str) -> None:
        self._add(Kind.COMPACTION, text=summary)

    def tool(self, name: str | None, arguments: Any, call_id: str | None = None) -> Step:
        step = self._add(Kind.TOOL, tool=name or "unknown", arguments=arguments, call=self._latest_call())
        waiting = self._waiting.get(call_id)
        if waiting and waiting[0].call == step.call:
            waiting.append(step)
        else:
            self._waiting[call_id] = deque([step])
        self._latest_ids.append(call_id)
        return step

    def waits_for(self, call_id: str | None) -> bool:
        return bool(self._waiting.get(call_id))

    def first_unanswered(self) -> str | None:
        """The id of the latest reply's first call that has no result, for a result that names no call."""
        while self._latest_ids and not self.waits_for(self._latest_ids[0]):
            self._latest_ids.popleft()
        return self._latest_ids[0] if self._latest_ids else None

    def result(
        self, call_id: str | None, text: str, outcome: Outcome, exit_code: int | None = None
    ) -> Step | None:
        """Answer the latest call with this id."""
        waiting = self._waiting.get(call_id)
        if not waiting:
            self.notes["results with no call"] += 1
            return None
        step = waiting.popleft()
        self.answer(step, text, outcome, exit_code)
        return step

    def answer(self, step: Step, text: str, outcome: Outcome, exit_code: int | None = None) -> None:
        """An exit code outranks a source's word that all went well."""
        if exit_code is not None and outcome in (Outcome.OK, Outcome.UNKNOWN):
            outcome = Outcome.ERROR if exit_code else Outcome.OK
        step.result, step.outcome, step.exit_code = text, outcome, exit_code
        if self.at and step.at and self.at >= step.at:
            step.seconds = self.at - step.at

    def _latest_call(self) -> str | None:
        return self.run.calls[-1].key if self.run.calls else None

    def _add(self, kind: Kind, **fields: Any) -> Step:
        self.run.steps.append(Step(f"{self._record}{self._steps_of[self._record]}", kind, self.at, **fields))
        self._steps_of[self._record] += 1
        return self.run.steps[-1]
