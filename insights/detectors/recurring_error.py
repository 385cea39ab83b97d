"""One specific failure that run after run trips on, and the call that then worked.

## Finds
The same missing command, module, task or path, refused flag or commit hook in three or more runs of a
project, where an agent went on to find a way past it. Any other error counts if three runs got past it in
the same way.

## Costs
The failed calls, and the calls spent on looking for the way out.

## Stays silent
For red tests, builds and lints, for errors that an edit mended or that passed by themselves, and for lines
that only say that something failed. For declined calls. Where no run found a way out, or the only way was
to turn a check off.

## Example
In five runs `rspec` gives "command not found", and each time `bundle exec rspec` then works.

## What to do
Write the way out in the project's instruction file, or mend the environment so that the first try works.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Author, Outcome
from insights.detectors.base import Claim, CrossRun, Detector, Finding, Theme, Wording
from insights.detectors.failures import Failure, Fault, failure_of
from insights.detectors.recovery import Recovery, recover
from insights.detectors.text import clip, code, plural
from insights.detectors.timeline import Timeline

# A pipe hides a command's exit status. A longer result than this did more than complain.
PIPED_FAILURE_LENGTH = 600
# Mending what a hook found takes more calls than mending a call.
HOOK_PATIENCE = 4
# A failure that a run has not got past after this many occurrences is a loop, and is searched no further.
MAX_SEARCHES = 20
CALL_LENGTH = 200


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=2, description="Runs that must meet the failure")] = 3
    window: Annotated[
        int, Meta(ge=1, le=100, description="Calls after a failure that may hold the way out")
    ] = 10


class Facts(Struct, frozen=True, omit_defaults=True):
    """The same in every finding of an insight: the project's clearest example of its commonest way out."""

    fault: Fault
    name: str  # the command, module, task, flag, path or hook
    error: str
    failed: str
    shape: str  # of the failed call
    worked: str = ""
    first: tuple[str, ...] = ()  # calls that had to come before the one that worked
    swap: tuple[str, str] | None = (
        None  # where only the way to start it changed: "rspec", "bundle exec rspec"
    )
    shell: bool = True  # whether the calls are shell commands


class Trip(Struct, array_like=True):
    """One run's meetings with one failure."""

    fingerprint: str
    facts: Facts
    failed: list[int]
    detour: list[int] = []
    worked: int | None = None
    changes: list[str] = []


class Signal(Struct, array_like=True):
    trips: list[Trip]


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    failures = {i: failure for i in timeline.tool_steps if (failure := _failure(timeline, i))}
    prompts = [i for i, step in enumerate(timeline.steps) if step.author is Author.PERSON]
    prompts.append(len(timeline.steps))
    trips: dict[str, Trip] = {}
    for i, failure in failures.items():
        trip = trips.get(failure.fingerprint)
        if trip is None:
            trip = trips[failure.fingerprint] = Trip(failure.fingerprint, _facts(timeline, i, failure), [])
        trip.failed.append(i)
        if trip.worked is not None or len(trip.failed) > MAX_SEARCHES:
            continue
        start = bisect_right(timeline.tool_steps, i)
        window = thresholds.window * (HOOK_PATIENCE if failure.fault is Fault.HOOK else 1)
        end = prompts[bisect_right(prompts, i)]
        later = [j for j in timeline.tool_steps[start : start + window] if j < end and _after(timeline, i, j)]
        passed = [j for j in later if j not in failures and _passed(timeline, j)]
        if recovery := recover(timeline, i, failure, passed):
            trip.facts = _facts(timeline, i, failure, recovery)
            trip.worked, trip.changes = recovery.step, sorted(recovery.changes)
            between = (j for j in later if j < recovery.step and j not in recovery.first)
            trip.detour = [j for j in between if _looks_into(timeline, j, failure)]
    return Signal(list(trips.values())) if trips else None


def _failure(timeline: Timeline, i: int) -> Failure | None:
    step, act = timeline.steps[i], timeline.acts[i]
    if not step.result or step.outcome is Outcome.DECLINED or act.action is Action.PLAN:
        return None
    if step.outcome is Outcome.ERROR:
        return failure_of(step.result, act.paths[0] if act.paths else "", timeline.run.cwd)
    hidden = step.outcome is Outcome.UNKNOWN or ("|" in act.command and "||" not in act.command)
    if hidden and act.action is Action.RUN and len(step.result) <= PIPED_FAILURE_LENGTH:
        failure = failure_of(step.result, cwd=timeline.run.cwd)
        if failure and failure.fault not in (Fault.OTHER, Fault.PATH):
            return failure
    return None


def _after(timeline: Timeline, failed: int, i: int) -> bool:
    """A call that was sent together with the failed one is no answer to it."""
    return timeline.call_of[i] is None or timeline.call_of[i] != timeline.call_of[failed]


def _passed(timeline: Timeline, i: int) -> bool:
    step = timeline.steps[i]
    return step.outcome is Outcome.OK or (step.outcome is Outcome.UNKNOWN and step.result is not None)


def _looks_into(timeline: Timeline, i: int, failure: Failure) -> bool:
    """Whether a call was spent on the failure, and not on other work in between."""
    act = timeline.acts[i]
    if failure.fault in (Fault.HOOK, Fault.OTHER) or act.changes:
        return False
    if act.action is Action.RUN and timeline.steps[i].outcome is Outcome.ERROR:
        return False  # it may be the way out itself, ending in a red test
    word = failure.name.rpartition("/")[2].partition(".")[0]
    return len(word) > 1 and word in act.target and act.action in (Action.RUN, Action.SEARCH)


def _call(timeline: Timeline, i: int) -> str:
    step, act = timeline.steps[i], timeline.acts[i]
    if act.command:
        lines = act.command.splitlines()
        return clip(lines[0] + (" …" if lines[1:] else ""), CALL_LENGTH)
    if act.action is Action.CALL and isinstance(step.arguments, dict):
        fields = " ".join(f"{key}={clip(str(value), 40)}" for key, value in step.arguments.items())
        return clip(f"{step.tool} {fields}", CALL_LENGTH)
    return clip(f"{step.tool} {act.target.removeprefix(step.tool)}", CALL_LENGTH)


def _facts(timeline: Timeline, i: int, failure: Failure, recovery: Recovery | None = None) -> Facts:
    act = timeline.acts[i]
    return Facts(
        fault=failure.fault,
        name=failure.name,
        error=failure.line,
        failed=_call(timeline, i),
        shape=act.shape if act.command else timeline.steps[i].tool,
        worked=_call(timeline, recovery.step) if recovery else "",
        first=tuple(_call(timeline, j) for j in recovery.first) if recovery else (),
        swap=recovery.swap if recovery else None,
        shell=bool(act.command),
    )


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    groups: dict[str, dict[int, Trip]] = defaultdict(dict)
    for run, signal in signals.items():
        for trip in signal.trips:
            groups[trip.fingerprint][run] = trip
    for trips in groups.values():
        if len(trips) >= thresholds.min_runs and (facts := _way_out(list(trips.values()), thresholds)):
            for run, trip in trips.items():
                yield run, _finding(trip, facts)


def _way_out(trips: list[Trip], thresholds: Thresholds) -> Facts | None:
    """The shortest example of the change that most runs made."""
    recovered = [trip for trip in trips if trip.worked is not None]
    votes = Counter(change for trip in recovered for change in trip.changes)
    agreed = max(votes.values(), default=0)
    needed = {Fault.OTHER: thresholds.min_runs, Fault.PATH: 2, Fault.TASK: 2}.get(trips[0].facts.fault, 0)
    if not recovered or agreed < needed:
        return None
    examples = [t.facts for t in recovered if not votes or any(votes[c] == agreed for c in t.changes)]
    return min(
        examples, key=lambda facts: (len(facts.failed + facts.worked + "".join(facts.first)), facts.worked)
    )


def _finding(trip: Trip, facts: Facts) -> Finding[Facts]:
    wasted = {*trip.failed, *trip.detour}
    own = trip.facts
    then = f"; then {code(own.worked, 60)} worked" if own.worked else ""
    return Finding(
        subject=trip.fingerprint,
        steps=tuple(sorted(wasted if trip.worked is None else wasted | {trip.worked})),
        detail=f"{code(own.failed, 60)} failed{then}",
        facts=facts,
        claim=Claim(steps=tuple(sorted(wasted))),
    )


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[-1][0].facts
    name = code(facts.name, 60)
    title = {
        Fault.COMMAND: f"Agents keep calling {name}, which is not on the path",
        Fault.MODULE: f"Agents keep finding that the module {name} is missing",
        Fault.TASK: f"Agents keep asking {code(facts.shape.partition(' ')[0])} for {name}, which it does not have",
        Fault.FLAG: f"{code(facts.shape, 40)} keeps refusing the option {name}",
        Fault.PATH: f"Agents keep looking for {name}, which is not there",
        Fault.HOOK: f"The {name} hook keeps rejecting agents' work",
        Fault.OTHER: f"{code(facts.shape, 40)} keeps failing with {code(facts.error, 70)}",
    }[facts.fault]
    first = " and ".join(code(call, 120) for call in facts.first)
    body = (
        f"{plural(len(runs), 'run')} met this failure. In one, {code(facts.failed, 120)} gave "
        f"{code(facts.error, 160)}. {f'After {first},' if first else 'Then'} {code(facts.worked, 120)} worked."
    )
    return Wording(title, body, _advise(facts, first))


def _advise(facts: Facts, first: str) -> str:
    tell = "Say in the project's instruction file"
    if facts.fault is Fault.HOOK:
        return f"{tell} to run the hook's checks{f', such as {first},' if first else ''} before committing or pushing."
    if facts.swap:
        return f"{tell} to use {code(facts.swap[1])} instead of {code(facts.swap[0])}."
    if first and facts.fault in (Fault.COMMAND, Fault.MODULE):
        return f"Add {first} to the set-up of the agents' environment, or {tell.lower()} to run it first."
    if first:
        return f"{tell} to do {first} before {code(facts.shape)}."
    return f"{tell} that {code(facts.worked, 120)} works and {code(facts.failed, 120)} does not."


DETECTOR = Detector(
    kind="recurring-error",
    theme=Theme.FRICTION,
    version=1,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare),
)
