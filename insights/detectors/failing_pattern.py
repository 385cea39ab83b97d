"""A common sequence of calls with an unusually high rate of failure.

## Finds
Three calls in a row that turn up in five or more runs, where the same one of them fails in at least half of
those runs, and at least three times as often as the project's other calls.

## Costs
Its failed calls.

## Stays silent
For red tests and builds, a crash in the code under development, a search with no match and a declined
call. For a failure that one run repeats, and for one that a loop or a recurring error explains.

## Example
`terraform init`, `terraform plan`, `terraform apply` ends in a failed apply in seven of nine runs, each time
for another reason. Other calls fail one time in twenty.

## What to do
Read the failures side by side. Add the check or step that the sequence lacks, or make the failing tool
say what it needs.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.formats.mini_swe_agent import FORMAT_ERROR
from insights.detectors.base import CrossRun, Detector, Finding, Overlap, Theme, Wording
from insights.ledger.claim import Claim
from insights.text.phrases import clip, code, plural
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
    """Edit tools share one shape, but fail apart."""
    act = timeline.acts[i]
    return timeline.steps[i].tool if act.action is Action.EDIT and not act.command else act.shape


def _error(timeline: Timeline, i: int) -> str:
    """What a failed call said. Empty if it is the kind of failure that ordinary work is made of."""
    result = timeline.steps[i].result or ""
    if timeline.steps[i].tool == FORMAT_ERROR:  # a malformed reply, which no tool ever saw
        return ""
    if timeline.acts[i].action not in _ERRANDS or is_crash(result) or is_red(result):
        return ""
    failure = failure_of(result)
    return failure.line if failure else clip(result, 160)


def _failing(signals: Mapping[int, Signal]) -> dict[tuple[Shapes, int], dict[int, list[Miss]]]:
    """Each run's failures, by a sequence that holds them and their place in it."""
    failing: dict[tuple[Shapes, int], dict[int, list[Miss]]] = defaultdict(lambda: defaultdict(list))
    for run, signal in signals.items():
        for miss in signal.misses:
            for place in range(min(LENGTH, miss.position + 1)):
                shapes = signal.shapes[miss.position - place : miss.position - place + LENGTH]
                if len(shapes) == LENGTH and shapes.count(shapes[place]) == 1:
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


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[-1][0].facts
    error = Counter(run[0].facts.error for run in runs).most_common(1)[0][0]
    failing, sequence = code(facts.failing, 40), ", ".join(code(shape, 40) for shape in facts.sequence)
    return Wording(
        f"{failing} often fails in the sequence {sequence}",
        f"It failed there {facts.failures:,} of {plural(facts.sightings, 'time')}, while "
        f"{facts.usual_rate:.0%} of the project's other calls failed. "
        f"The commonest error was {code(error, 160)}.",
        f"Mend {failing} if the fault is its own. If not, tell agents what to check before they call it.",
    )


DETECTOR = Detector(
    kind="failing-pattern",
    theme=Theme.FRICTION,
    version=1,
    rank=70,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare),
)
