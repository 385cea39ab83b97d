"""Build a run from a source that only ever appends, so that a step's place can be its key."""

from collections import Counter, deque
from typing import Any

from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step, Tokens


class Conversation:
    """Each reply, thought and tool call belongs to the latest model call. `at` dates what comes next."""

    def __init__(self, run: Run, notes: Counter[str]) -> None:
        self.run = run
        self.notes = notes
        self.at: float | None = None
        self.model: str | None = None
        # Call ids repeat within a run, or are absent: each has a queue, from the latest reply that used it.
        self._waiting: dict[str | None, deque[Step]] = {}
        self._latest_ids: deque[str | None] = deque()
        self._record = "s"
        self._steps_of: Counter[str] = Counter()

    def enter(self, key: str, at: float | None) -> None:
        """Key the next steps by the source's own record, for records that can arrive in any order."""
        self._record, self.at = f"{key}/", at

    def call(
        self, model: str | None = None, tokens: Tokens | None = None, cost: float | None = None
    ) -> ModelCall:
        key = f"c{len(self.run.calls)}"
        self.run.calls.append(ModelCall(key, model or self.model, self.at, tokens, recorded_cost=cost))
        # A call with no id can only be answered before the model speaks again.
        self._waiting.pop(None, None)
        self._latest_ids.clear()
        return self.run.calls[-1]

    def prompt(self, text: str, author: Author = Author.PERSON) -> None:
        if text.strip():
            self._add(Kind.PROMPT, text=text, author=author)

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
