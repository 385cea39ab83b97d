"""One specific failure that run after run trips on, and the call that then worked.

## Finds
The same missing command, module, task or path, refused flag or commit hook in at least three of a project's
runs, where an agent went on to find a way past it. Any other error counts if three runs got past it in
the same way.

## Costs
The failed calls, and the calls spent on looking for the way out.

## Stays silent
For red tests, builds and lints, for errors that an edit mended or that passed by themselves, and for lines
that only say that something failed. For declined calls, and edits that did not apply. Where no run found a
way out, or the only way was to turn a check off.

## Example
In five runs `rspec` gives "command not found", and each time `bundle exec rspec` then works.

## What to do
Write the way out in the project's instruction file, or mend the environment so that the first try works.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from insights.detectors.base import CrossRun, Detector, Finding, Overlap, Theme, Wording
from insights.detectors.incidents import Facts as Facts
from insights.detectors.incidents import Incident, incidents_of
from insights.ledger.claim import Claim
from insights.text.phrases import code, plural
from insights.timeline.failures import Fault
from insights.timeline.timeline import Timeline


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=2, description="Runs that must meet the failure")] = 3
    window: Annotated[int, Meta(ge=1, le=100, description="Later calls that may hold the way out")] = 10


class Signal(Struct, array_like=True):
    incidents: list[Incident]


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    incidents = incidents_of(timeline, thresholds.window)
    return Signal(incidents) if incidents else None


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    """Every finding of an insight has the same facts: the clearest example of the commonest way out."""
    groups: dict[str, dict[int, Incident]] = defaultdict(dict)
    for run, signal in signals.items():
        for incident in signal.incidents:
            groups[incident.fingerprint][run] = incident
    for incidents in map(_of_one_program, groups.values()):
        if len(incidents) >= thresholds.min_runs and (
            facts := _way_out(list(incidents.values()), thresholds)
        ):
            for run, incident in incidents.items():
                yield run, _finding(incident, facts)


def _program(facts: Facts) -> str:
    return facts.shape.partition(" ")[0]


def _of_one_program(incidents: dict[int, Incident]) -> dict[int, Incident]:
    """Two programs that refuse the same word are two problems. This keeps the commoner."""
    programs = Counter(
        _program(t.facts) for t in incidents.values() if t.facts.fault in (Fault.FLAG, Fault.TASK)
    )
    if not programs:
        return incidents
    commonest = max(sorted(programs), key=programs.__getitem__)
    return {run: incident for run, incident in incidents.items() if _program(incident.facts) == commonest}


def _witnesses(facts: Facts, thresholds: Thresholds) -> int:
    """How many runs must agree on a way out, before it is more than what happened to come next."""
    if facts.fault is Fault.OTHER:
        return thresholds.min_runs
    if facts.fault is Fault.COMMAND:
        return 1 if facts.name in facts.worked else 2
    return {Fault.HOOK: 0, Fault.MODULE: 1, Fault.FLAG: 1}.get(facts.fault, 2)


def _way_out(incidents: list[Incident], thresholds: Thresholds) -> Facts | None:
    recovered = [incident for incident in incidents if incident.worked is not None]
    votes = Counter(change for incident in recovered for change in incident.changes)
    change = max(sorted(votes), key=votes.__getitem__, default="")
    examples = [
        incident.facts
        for incident in recovered
        if (change in incident.changes or not votes)
        and votes[change] >= _witnesses(incident.facts, thresholds)
    ]
    if not examples:
        return None
    shortest = min(examples, key=lambda f: (len(f.failed + f.worked + "".join(f.first)), f.worked, f.failed))
    return replace(shortest, change=change)


def _finding(incident: Incident, facts: Facts) -> Finding[Facts]:
    wasted = {*incident.failed, *incident.detour}
    own = incident.facts
    then = f"; then {code(own.worked, 60)} worked" if own.worked else ""
    return Finding(
        subject=incident.fingerprint,
        steps=tuple(
            sorted(wasted if incident.worked is None else wasted | {*incident.first, incident.worked})
        ),
        detail=f"{code(own.failed, 60)} failed{then}",
        facts=facts,
        claim=Claim(steps=tuple(sorted(wasted))),
    )


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[-1][0].facts
    name, shape = code(facts.name, 60), code(facts.shape, 40)
    title = {
        Fault.COMMAND: f"Agents keep calling {name}, which is not on the path",
        Fault.MODULE: f"Agents keep finding that the module {name} is missing",
        Fault.TASK: f"Agents keep asking {code(_program(facts))} for {name}, which it does not have",
        Fault.FLAG: f"{shape} keeps refusing the option {name}",
        Fault.PATH: f"Agents keep looking for {name}, which is not there",
        Fault.HOOK: f"The {name} hook keeps rejecting {shape}",
        Fault.OTHER: f"{shape} keeps failing with {code(facts.error, 70)}",
    }[facts.fault]
    first = " and ".join(code(call, 120) for call in facts.first)
    then = f"After {first}," if first else "Then"
    body = (
        f"{plural(len(runs), 'run')} met this failure. In one, {code(facts.failed, 120)} gave "
        f"{code(facts.error, 160)}. {then} {code(facts.worked, 120)} worked."
    )
    return Wording(title, body, _advise(facts, first))


def _advise(facts: Facts, first: str) -> str:
    shape, worked = code(facts.shape), code(facts.worked, 120)
    if facts.fault is Fault.HOOK:
        checks = f"the hook's checks, such as {first}," if first else "the hook's checks"
        return f"Tell agents to run {checks} before {shape}."
    if facts.swap:
        return f"Tell agents to use {code(facts.swap[1])} instead of {code(facts.swap[0])}."
    if first and facts.fault in (Fault.COMMAND, Fault.MODULE):
        return f"Add {first} to the set-up of the agents' environment, or tell them to run it first."
    if first:
        return f"Tell agents that {first} must come before {shape}."
    if facts.change.startswith("cd "):
        return f"Tell agents to run {shape} from the folder {code(facts.change[3:])}, as in {worked}."
    if facts.change.startswith("-") or facts.change.endswith("="):
        return f"Tell agents to call {shape} with {code(facts.change.rstrip('='))}, as in {worked}."
    return f"Tell agents that {worked} works, and {code(facts.failed, 120)} does not."


DETECTOR = Detector(
    kind="recurring-error",
    theme=Theme.FRICTION,
    version=1,
    rank=10,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare),
)
