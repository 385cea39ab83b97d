"""Compare how often a call fails in a sequence with how often the project's other calls fail."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.formats.mini_swe_agent import FORMAT_ERROR
from insights.detectors.base import Finding
from insights.detectors.shared.exit_status import is_an_answer
from insights.ledger.claim import Claim
from insights.text.phrases import clip, code
from insights.timeline.failures import failure_of, is_crash, is_red
from insights.timeline.patterns import LENGTH, events_of
from insights.timeline.timeline import Timeline

Shapes = tuple[str, ...]

# Looking for what is not there is how an agent finds its way.
_ERRANDS = (Action.RUN, Action.CALL, Action.FETCH, Action.EDIT)


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=2, description="Runs in which the sequence must fail")] = 5
    min_rate: Annotated[float, Meta(gt=0, le=1, description="Share of its sightings that must fail")] = 0.5
    min_ratio: Annotated[float, Meta(ge=1, description="Times as often as other calls that it must fail")] = 3


class Facts(Struct, frozen=True):
    sequence: Shapes
    failing: str  # the shape of the call that fails
    sightings: int
    failures: int
    usual_rate: float  # the share of the project's other calls that fail
    error: str  # in this run


class Miss(Struct, array_like=True):
    position: int  # in the signal's shapes
    step: int
    error: str


class Signal(Struct, array_like=True):
    shapes: Shapes
    misses: list[Miss]


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    events = events_of(timeline)
    misses = [
        Miss(position, i, error)
        for position, (i, event) in enumerate(events.items())
        if event.failed and (error := _error(timeline, i))
    ]
    shapes = tuple(_shape(timeline, i) for i in events)
    return Signal(shapes, misses) if len(shapes) >= LENGTH else None


def _shape(timeline: Timeline, i: int) -> str:
    """Give a call's shape, or the tool of an edit: edit tools share one shape, but fail differently."""
    act = timeline.acts[i]
    return timeline.steps[i].tool if act.action is Action.EDIT and not act.command else act.shape


def _error(timeline: Timeline, i: int) -> str:
    """Quote what a failed call said. Empty for a failure of ordinary work, such as a red test."""
    result = timeline.steps[i].result or ""
    if timeline.steps[i].tool == FORMAT_ERROR:  # a malformed reply, which no tool ever saw
        return ""
    if timeline.acts[i].action not in _ERRANDS or is_crash(result) or is_red(result):
        return ""
    if is_an_answer(timeline.steps[i], timeline.acts[i]):
        return ""
    failure = failure_of(result)
    return failure.line if failure else clip(result, 160)


def _failing(signals: Mapping[int, Signal]) -> dict[tuple[Shapes, int], dict[int, list[Miss]]]:
    """Group each run's failures by a sequence that holds them and their place in it."""
    failing: dict[tuple[Shapes, int], dict[int, list[Miss]]] = defaultdict(lambda: defaultdict(list))
    for run, signal in signals.items():
        for miss in signal.misses:
            for place in range(min(LENGTH, miss.position + 1)):
                shapes = signal.shapes[miss.position - place : miss.position - place + LENGTH]
                is_known = len(shapes) == LENGTH and Action.UNKNOWN not in shapes
                if is_known and shapes.count(shapes[place]) == 1:
                    failing[shapes, place][run].append(miss)
    return failing


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    failing = {key: runs for key, runs in _failing(signals).items() if len(runs) >= thresholds.min_runs}
    if not failing:
        return
    wanted = {shapes for shapes, _ in failing}
    sightings: Counter[Shapes] = Counter()
    calls: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    for signal in signals.values():
        windows = zip(*(signal.shapes[start:] for start in range(LENGTH)), strict=False)
        sightings.update(filter(wanted.__contains__, windows))
        calls.update(signal.shapes)
        missed.update(signal.shapes[miss.position] for miss in signal.misses)
    all_calls, all_missed = calls.total(), missed.total()
    reported = set()
    for shapes, place in sorted(failing, key=lambda key: (-len(failing[key]), -key[1], key[0])):
        runs, shape, seen = failing[shapes, place], shapes[place], sightings[shapes]
        usual = (all_missed - missed[shape]) / (all_calls - calls[shape])
        failures = sum(map(len, runs.values()))
        # A run's failures count once, so that one loop cannot make a pattern.
        rate = len(runs) / (seen - failures + len(runs))
        if place < LENGTH - 1:
            # The calls after a failure may be the answer to it, and then such a sequence always holds one.
            rate = min(rate, missed[shape] / calls[shape])
        if shape not in reported and rate >= max(thresholds.min_rate, thresholds.min_ratio * usual):
            reported.add(shape)
            for run, misses in runs.items():
                steps = tuple(miss.step for miss in misses)
                facts = Facts(shapes, shape, seen, failures, usual, misses[0].error)
                detail = f"{code(shape)} gave {code(facts.error)}"
                yield run, Finding(shape, steps, detail, facts, Claim(steps=steps))
