"""Sequences of tool calls that come up again and again, and the features that describe a run."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import add
from statistics import fmean
from typing import Any, NamedTuple

from msgspec import Struct, to_builtins
from msgspec.structs import astuple, replace

from ingest.trace import Outcome
from insights.timeline.timeline import Timeline, remembered

VERSION = 1  # raise it when `summarise` changes its answers: stored runs are then summed again
LENGTH = 3
# Seen once, a sequence is only something that happened.
MIN_FREQUENCY = 2
# From this many sightings on, a pattern's confidence is its success rate.
TRUSTED_FREQUENCY = 10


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


class RunPatterns(Struct, frozen=True, omit_defaults=True):
    """What is stored for each run. A sequence seen once is kept, since another run may hold it too."""

    sequences: list[Sightings]
    tools: dict[str, ToolUse]
    features: Features
    # Of a run that went on after its text expired: the step at which it did, and the part from before.
    resumed_step: int = 0
    expired: "RunPatterns | None" = None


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
    return RunPatterns(sequences, tools, measure(events, sequences, len(tools)))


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
    features = measure_together(parts, rank({steps: [each] for steps, each in sequences.items()}))
    return RunPatterns(
        [*sequences.values()], tools, features, step, expired and replace(expired, expired=None)
    )


def combine(summaries: Iterable[RunPatterns]) -> list[Pattern]:
    """Find the patterns of these runs together, the most confident first."""
    by_steps: dict[tuple[str, ...], list[Sightings]] = defaultdict(list)
    for summary in summaries:
        for each in summary.sequences:
            by_steps[each.steps].append(each)
    return rank(by_steps)


def measure_together(summaries: Sequence[RunPatterns], found: Sequence[Pattern]) -> Features:
    """Measure the features of these runs as one, each weighing as many calls as it made."""
    features = [summary.features for summary in summaries]
    if not (calls := sum(each.call_count for each in features)):
        return measure([], [], 0)
    timed = [
        (each.mean_duration_ms, each.call_count) for each in features if each.mean_duration_ms is not None
    ]
    return Features(
        call_count=calls,
        success_rate=math.fsum(each.success_rate * each.call_count for each in features) / calls,
        mean_duration_ms=fmean(*zip(*timed, strict=True)) if timed else None,
        distinct_tools=len({tool for summary in summaries for tool in summary.tools}),
        pattern_density=len(found) / calls,
    )


def export(found: Sequence[Pattern], features: Features) -> dict[str, Any]:
    return {
        "event_count": features.call_count,
        "pattern_count": len(found),
        "patterns": to_builtins(found),
        "features": to_builtins(features),
        "scaled_features": features.scaled(),
    }


def rank(by_steps: Mapping[tuple[str, ...], Sequence[Sightings]]) -> list[Pattern]:
    """Make patterns of the sequences that recur, from the sightings in each run that holds them."""
    patterns = []
    for steps, sightings in by_steps.items():
        frequency = failures = timed = 0
        durations = []
        for each in sightings:  # in one pass, since those of many runs lie far apart in memory
            frequency += each.frequency
            failures += each.failures
            timed += each.timed
            durations.append(each.duration_ms)
        if frequency < MIN_FREQUENCY:
            continue
        success_rate = 1 - failures / (frequency * len(steps))
        patterns.append(
            Pattern(
                id=hashlib.sha256(ascii(steps).encode()).hexdigest()[:10],
                steps=steps,
                frequency=frequency,
                runs=len(sightings),
                success_rate=success_rate,
                mean_duration_ms=math.fsum(durations) / timed if timed else None,
                confidence=success_rate * min(frequency / TRUSTED_FREQUENCY, 1),
            )
        )
    return sorted(patterns, key=lambda pattern: (-pattern.confidence, -pattern.frequency, pattern.steps))
