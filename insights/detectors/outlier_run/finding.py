"""Measure each run, and report those that are far from the project's median."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import StrEnum
from statistics import median
from typing import Annotated

from msgspec import Meta, Struct

from ingest.trace import Author, Kind
from insights.detectors.base import Finding
from insights.timeline.patterns import Features, summarise
from insights.timeline.timeline import Timeline

# Turns a median absolute deviation into the standard deviation of a normal distribution.
DEVIATIONS_PER_MAD = 1.4826


class Measure(StrEnum):
    FAILURES = "failures"
    CALLS = "calls"
    DURATION = "duration"


# Below these nobody would mind, however far from the usual: failed share, calls a request, seconds a call.
_HARMLESS = {Measure.FAILURES: 0.4, Measure.CALLS: 50, Measure.DURATION: 60}
# Smaller values are all the same to a person, and a logarithm would make much of their differences.
_SMALLEST = {Measure.FAILURES: 0.05, Measure.CALLS: 1, Measure.DURATION: 1}


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=5, description="Runs needed to tell what is usual")] = 20
    min_calls: Annotated[int, Meta(ge=1, description="Tool calls that an outlier must have")] = 15
    deviations: Annotated[float, Meta(gt=0, description="Robust standard deviations from the median")] = 3.5
    min_ratio: Annotated[float, Meta(gt=1, description="Times the usual value")] = 5


class Facts(Struct, frozen=True):
    measure: Measure
    value: float
    usual: float
    compared: int  # runs
    shape: str  # of the run's commonest call
    features: Features


class Signal(Struct, array_like=True):
    features: Features
    requests: int
    subagent: bool
    shape: str
    span: tuple[int, int]
    seconds: float | None  # of its median call: one wait for approval would decide a mean


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    summary = summarise(timeline)
    if summary is None:
        return None
    own = timeline.tool_steps
    requests = sum(
        s.kind is Kind.PROMPT and s.author is not Author.HARNESS for s in timeline.steps[own[0] : own[-1]]
    )
    shape = Counter(timeline.acts[i].shape for i in own).most_common(1)[0][0]
    times = [seconds for i in own if (seconds := timeline.steps[i].seconds) is not None]
    subagent = timeline.run.parent_id is not None
    return Signal(
        summary.features, requests + 1, subagent, shape, (own[0], own[-1]), median(times) if times else None
    )


def _value(signal: Signal, measure: Measure) -> float | None:
    features = signal.features
    match measure:
        case Measure.FAILURES:
            return 1 - features.success_rate
        case Measure.CALLS:
            return features.call_count / signal.requests
        case Measure.DURATION:
            return signal.seconds


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    for subagent in (False, True):
        peers = {run: signal for run, signal in signals.items() if signal.subagent is subagent}
        reported = set()
        for measure in Measure:
            values = {
                run: value for run, each in peers.items() if (value := _value(each, measure)) is not None
            }
            if len(values) < thresholds.min_runs:
                continue
            limit, usual = _limit(list(values.values()), measure, thresholds), median(values.values())
            for run, value in values.items():
                signal = peers[run]
                if (
                    value >= limit
                    and signal.features.call_count >= thresholds.min_calls
                    and run not in reported
                ):
                    reported.add(run)
                    facts = Facts(measure, value, usual, len(values), signal.shape, signal.features)
                    steps = tuple(sorted(set(signal.span)))
                    yield run, Finding(measure.value, steps, contrast(facts), facts, span=signal.span)


def _limit(values: list[float], measure: Measure, thresholds: Thresholds) -> float:
    """Work out the value from which a run is an outlier. Runs vary by factors, so this uses logarithms."""
    logs = [math.log(max(value, _SMALLEST[measure])) for value in values]
    middle = median(logs)
    spread = DEVIATIONS_PER_MAD * median(abs(each - middle) for each in logs)
    distance = max(thresholds.deviations * spread, math.log(thresholds.min_ratio))
    return max(math.exp(min(middle + distance, 700)), _HARMLESS[measure])


def contrast(facts: Facts) -> str:
    value, usual = facts.value, facts.usual
    return {
        Measure.FAILURES: f"{value:.0%} of its calls failed, against a usual {usual:.0%}",
        Measure.CALLS: f"{value:,.0f} calls for a request, against a usual {usual:,.0f}",
        Measure.DURATION: f"{value:,.0f} seconds a call, against a usual {usual:,.1f}",
    }[facts.measure]
