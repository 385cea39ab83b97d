"""One run as detectors see it. What several of them need is worked out once, when first asked for."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence, Set
from functools import cached_property, wraps
from itertools import accumulate, groupby
from typing import Any, TypeVar, TypeVarTuple

from ingest.actions import Act, Action
from ingest.formats import describe
from ingest.trace import Kind, Outcome, Run
from ingest.trace.rates import Rates
from insights.timeline.answers import Answers
from insights.timeline.notices import is_by_hand
from insights.timeline.progress import REAL_PAUSE, Novelty, failed, fresh_starts, new_places, pauses
from insights.timeline.task_output import looks_at_output

# Agents restate a to-do list now and then. More often with no other call between, they are stuck.
_MOST_RESTATED = 9

Asked = TypeVarTuple("Asked")
Answer = TypeVar("Answer")


class Timeline:
    """A run as detectors see it.

    `rates` has an entry for each model call, None where it has no price.

    `inherited` steps and `inherited_calls` are history copied from another run, and are counted there. They
    are context: no finding or signal may rest on them.

    `known_sizes` are those of its first steps, or of all, as `sizes_of` gave them. Their text may be gone.
    """

    def __init__(
        self,
        run: Run,
        rates: Sequence[Rates | None] | None = None,
        inherited: Set[int] = frozenset(),
        inherited_calls: Set[int] = frozenset(),
        known_sizes: Sequence[tuple[int, int | None]] = (),
    ) -> None:
        self.run = run
        self.steps = run.steps
        self.rates = rates or [None] * len(run.calls)
        self.inherited = inherited
        self.inherited_calls = inherited_calls
        self.known_sizes = known_sizes
        self._novelty: dict[int, Novelty] = {}
        self._remembered: dict[Hashable, Any] = {}

    @cached_property
    def acts(self) -> list[Act]:
        return [describe(step, self.run.cwd) for step in self.steps]

    @cached_property
    def tool_steps(self) -> list[int]:
        """The run's own tool calls."""
        return [i for i, step in enumerate(self.steps) if step.kind is Kind.TOOL and i not in self.inherited]

    @cached_property
    def call_of(self) -> list[int | None]:
        """For each step, the index of the model call that issued it."""
        index = {call.key: i for i, call in enumerate(self.run.calls)}
        return [index.get(step.call) if step.call else None for step in self.steps]

    @cached_property
    def number_of(self) -> dict[str, int]:
        """The index of each step, by its key."""
        return {step.key: i for i, step in enumerate(self.steps)}

    @cached_property
    def failed(self) -> list[bool]:
        """For each step, whether it is a call that failed."""
        return list(map(failed, self.steps, self.acts))

    @cached_property
    def afresh(self) -> list[bool]:
        """For each step, whether it starts afresh: a real change, a person's prompt or a compaction."""
        return fresh_starts(self.steps, self.acts)

    @cached_property
    def since(self) -> list[int]:
        """For each step, the latest fresh start at or before it. Steps that share one are a stretch."""
        return list(accumulate((i if fresh else 0 for i, fresh in enumerate(self.afresh)), max))

    @cached_property
    def turn_of(self) -> Sequence[float]:
        """For each step, a number that it shares with the others of its turn, forced or not."""
        return list(accumulate(int(step.kind is Kind.PROMPT) for step in self.steps))

    @cached_property
    def exempt(self) -> list[bool]:
        """For each step, whether no loop holds it: declined, bookkeeping, a real pause or the next look.

        Bookkeeping is exempt only while it works, and is more than one call made over and over.
        """
        flags = []
        slept = 0.0
        restated = self._restated()
        for i, (step, act, pause) in enumerate(zip(self.steps, self.acts, self._pauses, strict=True)):
            patient = step.kind is Kind.TOOL and slept + pause >= REAL_PAUSE
            keeps_books = act.action is Action.PLAN and i not in restated and not self.failed[i]
            flags.append(patient or step.outcome is Outcome.DECLINED or keeps_books)
            if step.kind is Kind.TOOL:
                slept = slept + pause if act.action is Action.WAIT else 0
        return flags

    @cached_property
    def stretches(self) -> list[list[int]]:
        """The run's own calls that a loop may hold, for each stretch that has any."""
        exempt = self.exempt
        calls = (i for i in self.tool_steps if not exempt[i])
        return [list(stretch) for _, stretch in groupby(calls, self.since.__getitem__)]

    def _restated(self) -> set[int]:
        """Find the bookkeeping calls that are made many times in a row, unchanged."""
        plans = [i for i in self.tool_steps if self.acts[i].action is Action.PLAN]
        # Among calls in a row, the count of all calls rises just as the count of these does.
        rows = groupby(
            enumerate(plans),
            lambda pair: (self.calls_so_far[pair[1]] - pair[0], self.acts[pair[1]].signature),
        )
        return {i for _, row in rows if len(same := list(row)) > _MOST_RESTATED for _, i in same}

    @cached_property
    def _pauses(self) -> list[float]:
        return list(pauses(self.steps, self.acts))

    @cached_property
    def _paused(self) -> list[float]:
        return list(accumulate(self._pauses))

    def waited(self, earlier: int, later: int) -> bool:
        """Whether the agent made a real pause after one step, up to and including another."""
        return self._paused[later] - self._paused[earlier] >= REAL_PAUSE

    @cached_property
    def calls_so_far(self) -> list[int]:
        """For each step, how many tool calls there have been, itself included."""
        return list(accumulate(int(step.kind is Kind.TOOL) for step in self.steps))

    def previous_call(self, index: int) -> int:
        """Find the tool call before this one, or the first step if there is none."""
        return bisect_left(self.calls_so_far, self.calls_so_far[index] - 1)

    @cached_property
    def _by_hand(self) -> list[int]:
        return [i for i, step in enumerate(self.steps) if is_by_hand(step)]

    def request_before(self, index: int) -> str:
        """Give the latest prompt of whoever is in charge before a step, or "" if there is none."""
        before = bisect_left(self._by_hand, index)
        return self.steps[self._by_hand[before - 1]].text if before else ""

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.steps, self.acts)

    def answer(self, index: int) -> str | None:
        """Mask a step's result, which is slow. None, which equals nothing, if any of it is unknown."""
        return self.answers.told(index)

    @cached_property
    def output_looks(self) -> dict[int, str]:
        """The calls that look at the output file of a background task, each with that file's name."""
        return looks_at_output(self.steps, self.acts)

    @cached_property
    def looks_elsewhere(self) -> list[bool]:
        """For each step, whether it is a call that looks where none before it in its stretch did."""
        return list(new_places(self.steps, self.acts, self.afresh))

    def brought_new(self, index: int) -> bool:
        """Whether a step starts afresh, or is a call with a line of result or a place unseen in its stretch.

        An unrecorded result counts as new. This masks the stretch so far: ask only about suspects.
        """
        if self.afresh[index] or self.looks_elsewhere[index]:
            return True
        start = self.since[index]
        if start not in self._novelty:
            self._novelty[start] = Novelty(self.steps, self.acts, self.answer, start)
        return self._novelty[start].is_new(index)


def remembered(work: Callable[[Timeline, *Asked], Answer]) -> Callable[[Timeline, *Asked], Answer]:
    """Keep a function's answers for as long as the timeline that they are about.

    Nobody may change an answer, and none may depend on `rates`, which are set after a run is profiled.
    """

    @wraps(work)
    def recall(timeline: Timeline, *asked: *Asked) -> Answer:
        key = work, asked
        if key not in timeline._remembered:
            timeline._remembered[key] = work(timeline, *asked)
        answer: Answer = timeline._remembered[key]
        return answer

    return recall
