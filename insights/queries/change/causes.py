"""Split a project's change in spend among its causes.

Spend is runs × calls a run × the cost of a call, which is tokens × prices plus what cache misses add, and
then what opening each run's cache adds. All these move at once, evenly, from one period's values to the
other's, and each cause takes what its own movement adds on the way. That is its Shapley value: the order of
causes does not matter, the parts add up, and a cause that did not move gets nothing.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from functools import cached_property
from itertools import product
from operator import mul
from typing import NamedTuple

# Points on the way, with their weights. These three integrate a product of five factors exactly (Gauss).
_WAY = ((0.5 - math.sqrt(0.15), 5 / 18), (0.5, 8 / 18), (0.5 + math.sqrt(0.15), 5 / 18))
_RESENT = 1


class Cause(StrEnum):
    RUNS = "runs"
    CALLS = "calls"
    CONTEXT = "context"
    CACHE = "cache"
    MODELS = "models"
    PENDING = "pending"  # the spend of runs that have no profile yet


class Calls(NamedTuple):
    """Priced model calls, summed.

    Resent tokens are the read, the rebuilt and the opening ones, all at the price of a read. `miss_usd` and
    `opening_usd` are what the latter two cost beyond that. The rest of the context is first.
    """

    calls: float = 0
    usd: float = 0
    first_tokens: float = 0
    first_usd: float = 0
    resent_tokens: float = 0
    resent_usd: float = 0
    output_tokens: float = 0
    output_usd: float = 0
    rebuilt_tokens: float = 0
    miss_usd: float = 0
    opening_tokens: float = 0
    opening_usd: float = 0


def _summed(weighted: Iterable[tuple[float, Calls]]) -> Calls:
    return Calls(
        *map(sum, zip(*([weight * value for value in calls] for weight, calls in weighted), strict=True))
    )


class Work:
    """A project's priced calls in one period, by model, and the runs that made them."""

    def __init__(self) -> None:
        self.runs: set[int] = set()
        self.models: dict[str, Calls] = {}

    @cached_property
    def whole(self) -> Calls:
        return _summed((1, calls) for calls in self.models.values())

    @cached_property
    def shares(self) -> Mapping[str, float]:
        """Each model's share of the calls."""
        return {model: each.calls / self.whole.calls for model, each in self.models.items()}


class Split(NamedTuple):
    parts: dict[Cause, float]
    context: list[float]  # that part again, by the tokens that moved: first, resent and output
    repriced: float | None  # the cost of the same calls at the new prices, as a multiple of that at the old


class _Move(NamedTuple):
    start: float
    by: float

    def at(self, point: float) -> float:
        return self.start + point * self.by


class _Call(NamedTuple):
    """How the average call moved. Its tokens and their prices are the first, the resent and the output."""

    tokens: list[_Move]
    prices: list[_Move]
    missed: _Move  # the share of resent tokens that were rebuilt
    surcharge: _Move  # on each of those
    fees: _Move

    def costs(self, point: float) -> list[float]:
        """Give what the call, as it is at this point, costs at the old prices and at the new."""
        counts = [each.at(point) for each in self.tokens]
        counts += [counts[_RESENT] * self.missed.at(point), 1]
        starts, moves = zip(*self.prices, self.surcharge, self.fees, strict=True)
        old = sum(map(mul, counts, starts))
        return [old, old + sum(map(mul, counts, moves))]


def split(before: Work, after: Work) -> Split:
    """Split the change. A project that worked in only one of the periods changed by its runs alone."""
    parts, context = dict.fromkeys(Cause, 0.0), [0.0] * 3
    if not (before.runs and after.runs):
        return Split(parts | {Cause.RUNS: after.whole.usd - before.whole.usd}, context, None)
    runs = _move((len(before.runs), 1), (len(after.runs), 1))
    length = _move((before.whole.calls, len(before.runs)), (after.whole.calls, len(after.runs)))
    alike = [(share, _average(*pair)) for share, *pair in _alike(before, after)]
    at_old = at_new = 0.0
    for (share, call), (point, weight) in product(alike, _WAY):
        old, new = (weight * share * each for each in call.costs(point))
        cost, at_old, at_new = old + point * (new - old), at_old + old, at_new + new
        parts[Cause.RUNS] += runs.by * length.at(point) * cost
        parts[Cause.CALLS] += runs.at(point) * length.by * cost
        parts[Cause.MODELS] += runs.at(point) * length.at(point) * (new - old)
        calls = weight * share * runs.at(point) * length.at(point)
        surcharges = calls * call.surcharge.at(point)
        parts[Cause.CACHE] += surcharges * call.tokens[_RESENT].at(point) * call.missed.by
        context[_RESENT] += surcharges * call.tokens[_RESENT].by * call.missed.at(point)
        for bucket, (count, price) in enumerate(zip(call.tokens, call.prices, strict=True)):
            context[bucket] += calls * count.by * price.at(point)
    old_whole, new_whole = before.whole, after.whole
    opened = _move((old_whole.opening_tokens, len(before.runs)), (new_whole.opening_tokens, len(after.runs)))
    price = _move(*((each.opening_usd, each.opening_tokens) for each in (old_whole, new_whole)))
    for point, weight in _WAY:
        parts[Cause.RUNS] += weight * runs.by * opened.at(point) * price.at(point)
        context[0] += weight * runs.at(point) * opened.by * price.at(point)
        parts[Cause.MODELS] += weight * runs.at(point) * opened.at(point) * price.by
    return Split(parts | {Cause.CONTEXT: sum(context)}, context, at_new / at_old if at_old > 0 else None)


def _alike(before: Work, after: Work) -> Iterator[tuple[float, Calls, Calls]]:
    """Pair calls with their like, each pair with its share of all calls.

    The share that a model has in both periods is one pair, so one model's growing context is no change of
    price. The rest moved from some models to others, and is one more.
    """
    kept = {model: min(share, after.shares.get(model, 0)) for model, share in before.shares.items()}
    for model, share in kept.items():
        if share:
            yield share, before.models[model], after.models[model]
    old, new = (
        _summed(
            ((share - kept.get(model, 0)) / share, work.models[model]) for model, share in work.shares.items()
        )
        for work in (before, after)
    )
    if old.calls and new.calls:
        yield old.calls / before.whole.calls, old, new


def _average(old: Calls, new: Calls) -> _Call:
    moves = list(map(_move, _fractions(old), _fractions(new)))
    return _Call(moves[:3], moves[3:6], *moves[6:])


def _fractions(each: Calls) -> list[tuple[float, float]]:
    """Give each figure of a `_Call`, in order, as its top and its bottom."""
    tokens = (each.first_tokens, each.resent_tokens, each.output_tokens)
    priced = list(zip((each.first_usd, each.resent_usd, each.output_usd), tokens, strict=True))
    surcharge = (each.miss_usd, each.rebuilt_tokens)
    fees = each.usd - each.opening_usd - sum(usd for usd, count in (*priced, surcharge) if count)
    return [
        *((count, each.calls) for count in tokens),
        *priced,
        (each.rebuilt_tokens, each.resent_tokens),
        surcharge,
        (fees, each.calls),
    ]


def _move(old: tuple[float, float], new: tuple[float, float]) -> _Move:
    """Give how a fraction moved. One that a period lacks, such as the price of no tokens, did not."""
    known = [top / bottom for top, bottom in (old, new) if bottom] or [0.0]
    return _Move(known[0], known[-1] - known[0])
