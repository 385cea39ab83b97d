"""Replay each run that used the one-hour cache with the shorter one, and see whether they gain in all."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from insights.detectors.base import Finding
from insights.detectors.shared.replays import bill_in, low_savings, periods
from insights.replay.assumptions import LIFETIMES
from insights.replay.changes import Changes
from insights.text.phrases import plural
from insights.timeline.timeline import Timeline


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=1, description="Runs that must use the one-hour cache")] = 5
    min_usd: Annotated[float, Meta(ge=0, description="Dollars that the shorter one must surely save")] = 1
    min_share: Annotated[float, Meta(ge=0, le=1, description="The same, as a share of these runs' cost")] = (
        0.03
    )


class Facts(Struct, frozen=True):
    agent: str
    subagent: bool
    written: int  # tokens, to the one-hour cache
    pauses: int  # that only that cache outlasts


class Signal(Struct, frozen=True):
    facts: Facts
    at: float
    usd: float
    saving: float
    span: tuple[int, int]


def extract(timeline: Timeline, _: Thresholds) -> Signal | None:
    if not timeline.steps or not any(
        call.tokens and call.tokens.cache_write_1h for call in timeline.run.calls
    ):
        return None
    bill = bill_in(timeline)
    own = [line for line in bill.lines if line.counted]
    # With no times, a run would seem never to pause.
    if not (written := sum(line.write_1h for line in own)) or not all(line.at for line in own):
        return None
    pauses = sum(LIFETIMES["5m"] < line.pause <= LIFETIMES["1h"] for line in own)
    return Signal(
        Facts(bill.agent, bill.subagent, written, pauses),
        at=own[-1].at,
        usd=sum(line.usd for line in own),
        saving=low_savings(bill, [Changes(cache_ttl="5m")])[0],
        span=(own[0].step, len(timeline.steps) - 1),
    )


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    by_subject: dict[str, dict[int, Signal]] = defaultdict(dict)
    for run, signal in signals.items():
        by_subject[f"{signal.facts.agent}{' subagents' if signal.facts.subagent else ''}"][run] = signal
    for subject, runs in by_subject.items():
        if any(_pays(period, thresholds) for period in periods(runs.values())):
            yield from ((run, _finding(subject, each)) for run, each in runs.items() if each.saving > 0)


def _pays(signals: Sequence[Signal], thresholds: Thresholds) -> bool:
    least = max(thresholds.min_usd, thresholds.min_share * sum(each.usd for each in signals))
    return len(signals) >= thresholds.min_runs and sum(each.saving for each in signals) > least


def _finding(subject: str, signal: Signal) -> Finding[Facts]:
    facts = signal.facts
    pauses = plural(facts.pauses, "pause") if facts.pauses else "no pause"
    detail = f"It cached {facts.written:,} tokens for an hour, and made {pauses} of 5 to 60 minutes"
    return Finding(subject, signal.span[:1], detail, facts, span=signal.span)
