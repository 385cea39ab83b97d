"""One run's profile, summed by step and by source, for whoever may open the run."""

from array import array
from collections import defaultdict
from functools import lru_cache
from heapq import nlargest
from itertools import accumulate
from typing import NamedTuple

from ingest.models import Run
from ingest.trace import Tokens
from insights.accounts.access import Viewer
from insights.ledger.profile import Profile
from insights.ledger.segments import THINKING, Source
from insights.pipeline import layouts
from insights.pipeline.arrivals import LARGE_RUN, is_large
from insights.pipeline.profiles import PROFILE
from insights.queries import visible
from insights.queries.failures import failures_of
from insights.queries.spend import Sums

# The most steps that a page lays out itself, and that it prices while their run grows. Either takes half a
# second, and more would hold up the newest steps.
_MOST_LAID_OUT, _MOST_PRICED = 3000, 20_000
_LARGE_RUNS_KEPT = 4  # to price one again would make a reader wait for each step that they open


class Part(NamedTuple):
    """What one step brought to one source."""

    source: Source
    size: float  # in tokens
    calls: int  # of this run, that sent it
    spent: Sums


def _zeros(count: int) -> "array[float]":
    return array("d", [0]) * count


class _Columns:
    """One source's parts, by step. The last place holds what belongs to no step."""

    def __init__(self, steps: int) -> None:
        self.size, self.calls, self.usd, self.tokens, self.estimated = (_zeros(steps + 1) for _ in range(5))

    def spent(self, start: int, stop: int) -> Sums:
        part = slice(start, stop)
        return Sums(sum(self.usd[part]), round(sum(self.tokens[part])), round(sum(self.estimated[part])))


class RunCosts:
    """What a run's steps went on to cost, and what filled the context of each call. It holds no text.

    Its `Sums` leave out the dollars of calls with no price, and count a token each time that it was sent.
    `reach` is how many steps the profile is of, where the run may have more by now.
    """

    def __init__(self, profile: Profile, reach: int | None = None) -> None:
        self.reach = reach
        segments = [*profile.layout.context, *profile.layout.apart]
        self._steps = 1 + max((each.step for each in segments if each.step is not None), default=-1)
        self.copied_calls = profile.inherited
        self.call_usd = array("d", (call.amount.usd for call in profile.calls))
        self.contexts = _zeros(len(profile.calls))  # a call beside the conversation has none
        for send in profile.layout.sends:
            self.contexts[send.call] = send.tokens
        self._stacks = _stacks(profile)
        self._thinking = _zeros(self._steps + 1)
        self._columns = self._summed(profile)
        self._ranked: dict[int, list[int]] = {}

    def _summed(self, profile: Profile) -> dict[Source, _Columns]:
        columns: dict[Source, _Columns] = defaultdict(lambda: _Columns(self._steps))
        for _, each, tokens, usd in profile.places(lambda call: None):
            column, at = columns[each.origin.source], self._place(each.step)
            column.usd[at] += usd
            column.tokens[at] += tokens

        # Where dollars are shown, an estimate that has no price is no part of them.
        in_dollars = any(self.call_usd)
        paid = [bool(call.tokens.total) for call in profile.calls]
        estimated = [
            is_paid and profile.is_estimated(call) and bool(self.call_usd[call]) == in_dollars
            for call, is_paid in enumerate(paid)
        ]
        sent_before, estimated_before = (self._sends_before(marked) for marked in (paid, estimated))
        for each in profile.layout.context:
            column, at, after = columns[each.origin.source], self._place(each.step), each.last + 1
            column.size[at] += each.tokens
            column.calls[at] = max(column.calls[at], sent_before[after] - sent_before[each.first])
            column.estimated[at] += each.tokens * (estimated_before[after] - estimated_before[each.first])
        for each in profile.layout.apart:
            column, at = columns[each.origin.source], self._place(each.step)
            column.size[at] += each.tokens
            column.estimated[at] += each.tokens * estimated[each.first]
            self._thinking[at] += each.tokens if each.origin.part == THINKING else 0
        return dict(columns)

    def _sends_before(self, marked: list[bool]) -> list[int]:
        """Count, up to each call, the marked ones that sent the context."""
        sends = (
            bool(is_marked and context) for is_marked, context in zip(marked, self.contexts, strict=True)
        )
        return list(accumulate(sends, initial=0))

    def _place(self, step: int | None) -> int:
        return self._steps if step is None else step

    def covers(self, step: int) -> bool:
        return self.reach is None or step < self.reach

    def of_steps(self, start: int = 0, stop: int | None = None) -> Sums:
        stop = self._steps if stop is None else min(stop, self._steps)
        total = Sums()
        for column in self._columns.values():
            total = total.plus(*column.spent(start, stop))
        return total

    def of_step(self, step: int) -> Sums:
        return self.of_steps(step, step + 1)

    def parts(self, step: int) -> dict[Source, Part]:
        return {
            source: Part(source, column.size[step], int(column.calls[step]), column.spent(step, step + 1))
            for source, column in self._columns.items()
            if step < self._steps and column.size[step]
        }

    def thinking(self, step: int) -> float:
        """Count the thinking in a step's output. A call's first step has the thinking that is not logged."""
        return self._thinking[step] if step < self._steps else 0

    def by_source(self) -> dict[Source, Sums]:
        return {source: column.spent(0, self._steps + 1) for source, column in self._columns.items()}

    def of_no_step(self) -> dict[Source, Sums]:
        """Give what no step answers for. With `of_steps()`, it adds up to the run's cost."""
        rest = {source: each.spent(self._steps, self._steps + 1) for source, each in self._columns.items()}
        return {source: spent for source, spent in rest.items() if spent.usd or spent.tokens}

    def costliest(self, most: int) -> list[int]:
        """Number the steps that cost most: in dollars, and then in tokens."""
        if most not in self._ranked:
            self._ranked[most] = self._rank(most)
        return self._ranked[most]

    def _rank(self, most: int) -> list[int]:
        columns = self._columns.values()
        dollars = map(sum, zip(*(each.usd for each in columns), strict=True))
        tokens = map(sum, zip(*(each.tokens for each in columns), strict=True))
        ranked = nlargest(most, zip(dollars, tokens, range(0, -self._steps, -1), strict=False))
        return [-negated for usd, count, negated in ranked if usd or count]

    def stack(self, call: int) -> dict[Source, float]:
        """Give the tokens of each source in a call's context."""
        return {source: sizes[call] for source, sizes in self._stacks.items() if sizes[call]}


def _stacks(profile: Profile) -> dict[Source, "array[float]"]:
    changes: dict[Source, array[float]] = defaultdict(lambda: _zeros(len(profile.calls) + 1))
    for segment in profile.layout.context:
        change = changes[segment.origin.source]
        change[segment.first] += segment.tokens
        change[segment.last + 1] -= segment.tokens
    return {source: array("d", accumulate(change)) for source, change in changes.items()}


def costs_of(run: Run, viewer: Viewer) -> RunCosts | None:
    """Price a run's steps. None if it has no model call, is set aside, or awaits its profile."""
    if not viewer.may_open(run) or any(each.stage == PROFILE.name for each in failures_of(run, viewer)):
        return None
    if awaits_profile(run, viewer):
        return None
    packed = layouts.packed_layout(run.id)
    if not (packed and packed.revision == run.revision) and not is_large(run):
        costs = RunCosts(layouts.profile_of(run))
    else:
        costs = (_kept if run.step_count >= LARGE_RUN else _as_profiled)(run, packed)
    return costs if costs.call_usd else None


def awaits_profile(run: Run, viewer: Viewer) -> bool:
    """Tell whether a run is too long for its steps to be priced before the stage has read it as it is."""
    if run.step_count <= _MOST_LAID_OUT or not viewer.may_open(run):
        return False
    extent = layouts.extent_of(run.id)
    return not extent or (extent.revision != run.revision and run.step_count > _MOST_PRICED)


def _as_profiled(run: Run, packed: layouts.Packed | None) -> RunCosts:
    """Price a run by its stored layout, which leaves out any steps that it has gained since."""
    if profiled := layouts.as_profiled(run, packed):
        return RunCosts(profiled.profile, profiled.steps)
    return RunCosts(layouts.profile_of(run), run.step_count)


_kept = lru_cache(maxsize=_LARGE_RUNS_KEPT)(_as_profiled)


def calls_from(run: Run, number: int, viewer: Viewer) -> list[Sums]:
    """Give what each of a run's model calls cost, from this one on."""
    later = visible.model_calls(run, viewer).filter(number__gte=number).order_by("number")
    return [
        Sums() if is_copied else Sums(usd, sum(filter(None, tokens)))
        for is_copied, usd, *tokens in later.values_list("inherited", "cost_usd", *Tokens.__struct_fields__)
    ]
