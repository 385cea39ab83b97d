"""Sequences of tool calls that come up again and again, and the features that describe a run."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from operator import add, neg
from typing import Any, NamedTuple

from msgspec import Struct, to_builtins
from msgspec.structs import astuple, replace

from ingest.trace import Outcome
from insights.timeline.timeline import Timeline, remembered

VERSION = 2  # raise it when `summarise` changes its answers: stored runs are then summed again
LENGTH = 3
# Seen once, a sequence is only something that happened.
MIN_FREQUENCY = 2
# From this many sightings on, a pattern's confidence is its success rate.
TRUSTED_FREQUENCY = 10

Subject = tuple[str, ...]  # a tool's name, or the steps of a sequence


class Event(NamedTuple):
    """One tool call. `name` is its tool in the live form, and its shape in the store."""

    name: str
    failed: bool
    duration_ms: float | None


class Sightings(Struct, array_like=True):
    """The sightings of one sequence. All but `frequency` are summed over their calls."""

    steps: tuple[str, ...]
    frequency: int = 0
    failures: int = 0
    timed: int = 0
    duration_ms: float = 0


class Pattern(Struct, frozen=True):
    id: str
    steps: tuple[str, ...]
    frequency: int
    runs: int
    success_rate: float  # the share of its calls that did not fail
    mean_duration_ms: float | None  # of one call
    confidence: float


class Features(Struct, frozen=True):
    call_count: int
    success_rate: float
    mean_duration_ms: float | None
    distinct_tools: int
    pattern_density: float  # patterns per call

    def scaled(self) -> dict[str, float | None]:
        """Put counts and durations as logarithms, so that the features are comparable in size."""
        duration = self.mean_duration_ms
        return {
            "call_count": math.log1p(self.call_count),
            "success_rate": self.success_rate,
            "mean_duration_ms": None if duration is None else math.log1p(duration),
            "distinct_tools": math.log1p(self.distinct_tools),
            "pattern_density": self.pattern_density,
        }


class ToolUse(Struct, frozen=True, array_like=True):
    calls: int
    failures: int


class Call(Struct, frozen=True, array_like=True, gc=False):
    """An `Event` at its place in a stored run."""

    step: int
    at: float | None
    tool: str
    name: str
    failed: bool
    duration_ms: float | None


class Tally(NamedTuple):
    """The figures of some occurrences. The last three are summed over their calls."""

    times: int
    failed: int  # the times at which a call failed
    failures: int
    timed: int
    duration_ms: float


class Occurrence(NamedTuple):
    """One call of a tool, or one sighting of a sequence. With no `calls`, it is all of those in a run."""

    subject: Subject
    calls: Sequence[Call]
    tally: Tally


class RunPatterns(Struct, frozen=True, omit_defaults=True):
    """What is stored for each run. A sequence seen once is kept, since another run may hold it too."""

    sequences: list[Sightings]
    tools: dict[str, ToolUse]
    features: Features
    # Of a run that went on after its text expired: the step at which it did, and the part from before.
    resumed_step: int = 0
    expired: "RunPatterns | None" = None
    calls: list[Call] = []  # release 0.1.0 kept none, and so a run whose text it dropped has none

    @property
    def has_all_calls(self) -> bool:
        return len(self.calls) >= self.features.call_count


class Summed(Struct, array_like=True, gc=False):
    """The `Sightings` of one sequence in several runs."""

    steps: tuple[str, ...]
    runs: int
    frequency: int
    failures: int
    timed: int
    durations_ms: list[float]


class Totals(Struct):
    """Several runs together. A sum of floats is kept as a few terms, so that joining rounds nothing."""

    sequences: list[Summed]
    tools: list[str]
    calls: int
    successes: list[float]
    timed_calls: int  # of the runs that have durations
    durations_ms: list[float]

    def features(self) -> Features:
        if not self.calls:
            return measure([], [], 0)
        return Features(
            call_count=self.calls,
            success_rate=math.fsum(self.successes) / self.calls,
            mean_duration_ms=math.fsum(self.durations_ms) / self.timed_calls if self.timed_calls else None,
            distinct_tools=len(self.tools),
            pattern_density=sum(each.frequency >= MIN_FREQUENCY for each in self.sequences) / self.calls,
        )


@remembered
def events_of(timeline: Timeline) -> dict[int, Event]:
    """List the run's own tool calls by step, less those that were declined and so never ran."""
    events = {}
    for i in timeline.tool_steps:
        step = timeline.steps[i]
        if step.outcome is not Outcome.DECLINED:
            duration = None if step.seconds is None else step.seconds * 1000
            events[i] = Event(timeline.acts[i].shape or step.tool, step.outcome is Outcome.ERROR, duration)
    return events


def count_sequences(events: Sequence[Event], length: int = LENGTH) -> list[Sightings]:
    """Sum every overlapping window of `length` calls, by sequence."""
    names = tuple(event.name for event in events)
    sightings: dict[tuple[str, ...], Sightings] = {}
    for start in range(len(events) - length + 1):
        steps = names[start : start + length]
        seen = sightings.get(steps) or sightings.setdefault(steps, Sightings(steps))
        seen.frequency += 1
        for _, failed, duration_ms in events[start : start + length]:
            seen.failures += failed
            if duration_ms is not None:
                seen.timed += 1
                seen.duration_ms += duration_ms
    return list(sightings.values())


def measure(events: Sequence[Event], sightings: Iterable[Sightings], distinct_tools: int) -> Features:
    if not events:
        return Features(0, 0.0, None, 0, 0.0)
    durations = [event.duration_ms for event in events if event.duration_ms is not None]
    return Features(
        call_count=len(events),
        success_rate=sum(not event.failed for event in events) / len(events),
        mean_duration_ms=sum(durations) / len(durations) if durations else None,
        distinct_tools=distinct_tools,
        pattern_density=sum(each.frequency >= MIN_FREQUENCY for each in sightings) / len(events),
    )


@remembered
def summarise(timeline: Timeline) -> RunPatterns | None:
    """Count a run's sequences and tools, and measure its features. None if it called no tool."""
    by_step = events_of(timeline)
    if not by_step:
        return None
    calls = Counter(timeline.steps[i].tool for i in by_step)
    failures = Counter(timeline.steps[i].tool for i, event in by_step.items() if event.failed)
    events = list(by_step.values())
    sequences = count_sequences(events)
    tools = {tool: ToolUse(count, failures[tool]) for tool, count in calls.items()}
    placed = [Call(i, timeline.steps[i].at, timeline.steps[i].tool, *event) for i, event in by_step.items()]
    return RunPatterns(sequences, tools, measure(events, sequences, len(tools)), calls=placed)


def occurrences(summary: RunPatterns) -> Iterator[Occurrence]:
    """List a run's calls of tools, and then its sightings of sequences, each in the order of its steps."""
    calls = summary.calls
    if not summary.has_all_calls:
        for tool, use in summary.tools.items():
            yield Occurrence((tool,), (), Tally(use.calls, use.failures, use.failures, 0, 0))
        for steps, times, failures, timed, duration_ms in map(astuple, summary.sequences):
            yield Occurrence(steps, (), Tally(times, min(failures, times), failures, timed, duration_ms))
        return
    names, failed = tuple(call.name for call in calls), [call.failed for call in calls]
    timed, durations = [call.duration_ms is not None for call in calls], [c.duration_ms or 0 for c in calls]
    for i, call in enumerate(calls):
        yield Occurrence((call.tool,), (call,), Tally(1, failed[i], failed[i], timed[i], durations[i]))
    for start in range(len(calls) - LENGTH + 1):
        of = slice(start, start + LENGTH)
        tally = Tally(1, any(failed[of]), sum(failed[of]), sum(timed[of]), sum(durations[of]))
        yield Occurrence(names[of], calls[of], tally)


def added(tallies: Iterable[Tally]) -> Tally:
    return Tally._make(map(sum, zip(Tally(0, 0, 0, 0, 0), *tallies, strict=True)))


def summary_of(some: Iterable[Occurrence]) -> RunPatterns:
    """Sum some of a run's occurrences, such as those of a period."""
    by_subject = defaultdict(list)
    for each in some:
        by_subject[each.subject].append(each.tally)
    sums = {subject: added(tallies) for subject, tallies in by_subject.items()}
    tools = {subject[0]: tally for subject, tally in sums.items() if len(subject) == 1}
    sequences = [
        Sightings(steps, each.times, each.failures, each.timed, each.duration_ms)
        for steps, each in sums.items()
        if len(steps) > 1
    ]
    calls, _, failures, timed, duration_ms = added(tools.values())
    recurring = sum(each.frequency >= MIN_FREQUENCY for each in sequences)
    mean_ms = duration_ms / timed if timed else None
    features = Features(calls, 1 - failures / (calls or 1), mean_ms, len(tools), recurring / (calls or 1))
    return RunPatterns(sequences, {tool: ToolUse(n.times, n.failed) for tool, n in tools.items()}, features)


def is_listed(subject: Subject, times: int) -> bool:
    """Say whether this is a tool, or a sequence that recurs."""
    return len(subject) == 1 or times >= MIN_FREQUENCY


def resumed(stored: RunPatterns | None, step: int, later: RunPatterns | None) -> RunPatterns | None:
    """Add what a run did from this step on to what its stored patterns hold of the steps before."""
    expired = stored.expired if stored and stored.resumed_step == step else stored
    parts = [each for each in (expired, later) if each]
    if not parts:
        return None
    sequences: dict[tuple[str, ...], Sightings] = {}
    tools: dict[str, ToolUse] = {}
    for part in parts:
        for each in part.sequences:
            known = astuple(sequences.get(each.steps, Sightings(each.steps)))
            sequences[each.steps] = Sightings(each.steps, *map(add, known[1:], astuple(each)[1:]))
        for tool, use in part.tools.items():
            tools[tool] = ToolUse(*map(add, astuple(tools.get(tool, ToolUse(0, 0))), astuple(use)))
    features = totals_of(parts).features()
    before = expired and replace(expired, expired=None)
    calls = [call for part in parts for call in part.calls]
    return RunPatterns([*sequences.values()], tools, features, step, before, calls)


def totals_of(summaries: Collection[RunPatterns]) -> Totals:
    """Sum these runs. In the features, each weighs as many calls as it made."""
    features = [summary.features for summary in summaries]
    timed = [
        (each.mean_duration_ms, each.call_count) for each in features if each.mean_duration_ms is not None
    ]
    return Totals(
        sum_sightings(each for summary in summaries for each in summary.sequences),
        tools=sorted({tool for summary in summaries for tool in summary.tools}),
        calls=sum(each.call_count for each in features),
        successes=_shortened([each.success_rate * each.call_count for each in features]),
        timed_calls=sum(calls for _, calls in timed),
        durations_ms=_shortened([mean * calls for mean, calls in timed]),
    )


def sum_sightings(sightings: Iterable[Sightings]) -> list[Summed]:
    """Sum sightings by their sequence. Each stands for one run."""
    summed = _by_sequence(
        Summed(each.steps, 1, each.frequency, each.failures, each.timed, [each.duration_ms])
        for each in sightings
    )
    for each in summed:
        each.durations_ms = _shortened(each.durations_ms)
    return summed


def joined(parts: Collection[Totals]) -> Totals:
    """Give what `totals_of` would for all their runs. The parts are used up."""
    return Totals(
        _by_sequence(each for part in parts for each in part.sequences),
        tools=sorted({tool for part in parts for tool in part.tools}),
        calls=sum(part.calls for part in parts),
        successes=[term for part in parts for term in part.successes],
        timed_calls=sum(part.timed_calls for part in parts),
        durations_ms=[term for part in parts for term in part.durations_ms],
    )


def _by_sequence(sums: Iterable[Summed]) -> list[Summed]:
    """Add each of these to the first with the same steps."""
    by_steps: dict[tuple[str, ...], Summed] = {}
    for each in sums:
        if (first := by_steps.setdefault(each.steps, each)) is not each:
            first.runs += each.runs
            first.frequency += each.frequency
            first.failures += each.failures
            first.timed += each.timed
            first.durations_ms += each.durations_ms
    return list(by_steps.values())


def _shortened(terms: list[float]) -> list[float]:
    """Give a few numbers with exactly the sum of these: the rounded sum, and what rounding left out."""
    short: list[float] = []
    while math.isfinite(rest := math.fsum(chain(terms, map(neg, short)))) and rest:
        short.append(rest)
    return terms if rest else short


def export(found: Sequence[Pattern], features: Features) -> dict[str, Any]:
    return {
        "event_count": features.call_count,
        "pattern_count": len(found),
        "patterns": to_builtins(found),
        "features": to_builtins(features),
        "scaled_features": features.scaled(),
    }


def id_of(steps: tuple[str, ...]) -> str:
    return hashlib.sha256(ascii(steps).encode()).hexdigest()[:10]


def confidence_of(success_rate: float, frequency: int) -> float:
    return success_rate * min(frequency / TRUSTED_FREQUENCY, 1)


def rank(sequences: Iterable[Summed]) -> list[Pattern]:
    """Make patterns of the sequences that recur, the most confident first."""
    patterns = []
    for steps, runs, frequency, failures, timed, durations in map(astuple, sequences):
        if frequency < MIN_FREQUENCY:
            continue
        success_rate = 1 - failures / (frequency * len(steps))
        patterns.append(
            Pattern(
                id=id_of(steps),
                steps=steps,
                frequency=frequency,
                runs=runs,
                success_rate=success_rate,
                mean_duration_ms=math.fsum(durations) / timed if timed else None,
                confidence=confidence_of(success_rate, frequency),
            )
        )
    return sorted(patterns, key=lambda pattern: (-pattern.confidence, -pattern.frequency, pattern.steps))
