"""Replay each long run with earlier compaction, and see whether the project's runs gain on the whole."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from insights.detectors.base import Finding
from insights.detectors.shared.replays import bill_in, low_savings, periods
from insights.replay.changes import Changes
from insights.text.phrases import plural
from insights.timeline.timeline import Timeline

# The gentlest first. Below the last, an agent spends too much of its time on summaries.
SIZES = (600_000, 400_000, 300_000, 200_000, 150_000, 125_000, 100_000)


class Thresholds(Struct, frozen=True):
    min_usd: Annotated[float, Meta(ge=0, description="Dollars that compacting earlier must surely save")] = 1
    min_share: Annotated[
        float, Meta(ge=0, le=1, description="The same, as a share of the long runs' cost")
    ] = 0.03


class Excess(Struct, frozen=True, array_like=True):
    """A run's calls above one size."""

    first_step: int
    usd: float  # the low saving of compacting there


class Signal(Struct, frozen=True):
    agent: str
    at: float
    usd: float
    peak: int
    calls: int
    last_step: int
    above: dict[int, Excess]


class Facts(Struct, frozen=True):
    agent: str
    peak: int


def extract(timeline: Timeline, _: Thresholds) -> Signal | None:
    run = timeline.run
    if not run.steps or all(not call.tokens or call.tokens.context <= SIZES[-1] for call in run.calls):
        return None
    bill = bill_in(timeline)
    own = [line for line in bill.lines if line.counted and not line.aside]
    largest = max((line.context for line in own), default=0)
    if not (sizes := [size for size in SIZES if size < largest]):
        return None
    savings = low_savings(bill, [Changes(compact_at=size) for size in sizes])
    above = {
        size: Excess(next(line.step for line in own if line.context > size), usd)
        for size, usd in zip(sizes, savings, strict=True)
    }
    return Signal(
        run.agent, own[-1].at, sum(line.usd for line in own), bill.peak, len(own), len(run.steps) - 1, above
    )


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    by_agent: dict[str, dict[int, Signal]] = defaultdict(dict)
    for run, signal in signals.items():
        by_agent[signal.agent][run] = signal
    for runs in by_agent.values():
        if size := next(
            filter(None, (_best_size(each, thresholds) for each in periods(runs.values()))), None
        ):
            for run, signal in runs.items():
                if (excess := signal.above.get(size)) and excess.usd > 0:
                    yield run, _finding(signal, excess)


def _finding(signal: Signal, excess: Excess) -> Finding[Facts]:
    return Finding(
        subject=signal.agent,
        steps=(excess.first_step,),
        detail=f"It grew to {signal.peak:,} tokens, over {plural(signal.calls, 'model call')}",
        facts=Facts(signal.agent, signal.peak),
        span=(excess.first_step, signal.last_step),
    )


def _best_size(signals: Sequence[Signal], thresholds: Thresholds) -> int | None:
    saved = {size: sum(each.above[size].usd for each in signals if size in each.above) for size in SIZES}
    best = max(SIZES, key=saved.__getitem__)
    least = max(thresholds.min_usd, thresholds.min_share * sum(each.usd for each in signals))
    return best if saved[best] > least else None
