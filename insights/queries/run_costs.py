"""One run's profile, summed by step and by source, for whoever may open the run."""

from functools import cached_property, lru_cache
from heapq import nlargest
from typing import NamedTuple

from ingest.models import Run
from ingest.trace import Tokens
from insights.accounts.access import Viewer
from insights.ledger.by_step import ByStep, Columns, by_step
from insights.ledger.segments import Source
from insights.pipeline import layouts
from insights.pipeline.arrivals import LARGE_RUN, is_large
from insights.pipeline.profiles import PROFILE
from insights.pipeline.stored_steps import unpack_steps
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


def _spent(column: Columns, start: int, stop: int) -> Sums:
    part = slice(start, stop)
    return Sums(sum(column.usd[part]), round(sum(column.tokens[part])), round(sum(column.estimated[part])))


class RunCosts:
    """What a run's steps went on to cost, and what filled the context of each call. It holds no text.

    Its `Sums` leave out the dollars of calls with no price, and count a token each time that it was sent.
    `reach` is how many steps the profile is of, where the run may have more by now.
    """

    def __init__(self, summed: ByStep, reach: int | None = None) -> None:
        self.reach = reach
        self.copied_calls, self.call_usd, self.contexts = (
            summed.copied_calls,
            summed.call_usd,
            summed.contexts,
        )
        self._steps, self._columns = summed.steps, summed.columns
        self._thinking, self._stacks = summed.thinking, summed.stacks
        self._ranked: dict[int, list[int]] = {}

    def covers(self, step: int) -> bool:
        return self.reach is None or step < self.reach

    def of_steps(self, start: int, stop: int) -> Sums:
        stop = min(stop, self._steps)
        total = Sums()
        for column in self._columns.values():
            total = total.plus(*_spent(column, start, stop))
        return total

    @cached_property
    def of_all_steps(self) -> Sums:
        return self.of_steps(0, self._steps)

    def of_step(self, step: int) -> Sums:
        return self.of_steps(step, step + 1)

    def parts(self, step: int) -> dict[Source, Part]:
        return {
            source: Part(source, column.size[step], int(column.calls[step]), _spent(column, step, step + 1))
            for source, column in self._columns.items()
            if step < self._steps and column.size[step]
        }

    def thinking(self, step: int) -> float:
        """Count the thinking in a step's output. A call's first step has the thinking that is not logged."""
        return self._thinking[step] if step < self._steps else 0

    @cached_property
    def by_source(self) -> dict[Source, Sums]:
        return {source: _spent(column, 0, self._steps + 1) for source, column in self._columns.items()}

    def of_no_step(self) -> dict[Source, Sums]:
        """Give what no step answers for. With `of_all_steps`, it adds up to the run's cost."""
        rest = {source: _spent(each, self._steps, self._steps + 1) for source, each in self._columns.items()}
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


def costs_of(run: Run, viewer: Viewer) -> RunCosts | None:
    """Price a run's steps. None if it has no model call, is set aside, or awaits its profile."""
    if not viewer.may_open(run) or any(each.stage == PROFILE.name for each in failures_of(run, viewer)):
        return None
    if awaits_profile(run, viewer):
        return None
    packed = layouts.packed_layout(run.id)
    if not (packed and packed.revision == run.revision) and not is_large(run):
        costs = RunCosts(by_step(layouts.profile_of(run)))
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
    if packed and packed.by_step and packed.fits(run) and (stored := unpack_steps(packed.by_step)):
        return RunCosts(stored, packed.steps)
    if profiled := layouts.as_profiled(run, packed):
        return RunCosts(by_step(profiled.profile), profiled.steps)
    return RunCosts(by_step(layouts.profile_of(run)), run.step_count)


_kept = lru_cache(maxsize=_LARGE_RUNS_KEPT)(_as_profiled)


def calls_from(run: Run, number: int, viewer: Viewer) -> list[Sums]:
    """Give what each of a run's model calls cost, from this one on."""
    later = visible.model_calls(run, viewer).filter(number__gte=number).order_by("number")
    return [
        Sums() if is_copied else Sums(usd, sum(filter(None, tokens)))
        for is_copied, usd, *tokens in later.values_list("inherited", "cost_usd", *Tokens.__struct_fields__)
    ]
