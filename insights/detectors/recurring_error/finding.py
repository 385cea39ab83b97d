"""Group the incidents of a project's runs, and report those with an agreed way out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from ingest.trace.unknown import GAP
from insights.detectors.base import Finding
from insights.detectors.recurring_error.incidents import Facts, Incident, incidents_of
from insights.detectors.recurring_error.wording import shown
from insights.ledger.claim import Claim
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
    """Report each failure that enough runs met and that has a way out.

    Every finding of an insight has the same facts: the clearest example of the commonest way out.
    """
    groups: dict[str, dict[int, Incident]] = defaultdict(dict)
    for run, signal in signals.items():
        for incident in signal.incidents:
            groups[incident.fingerprint][run] = incident
    for incidents in map(of_one_program, groups.values()):
        if len(incidents) >= thresholds.min_runs and (
            facts := agreed_way_out(incidents.values(), lambda facts: witnesses(facts, thresholds.min_runs))
        ):
            for run, incident in incidents.items():
                yield run, _finding(incident, facts)


def of_one_program(incidents: dict[int, Incident]) -> dict[int, Incident]:
    """Keep the incidents of the commonest program: two that refuse the same word are two problems."""
    programs = Counter(each.facts.program for each in incidents.values() if each.facts.program_matters)
    if not programs:
        return incidents
    commonest = max(sorted(programs), key=programs.__getitem__)
    return {run: incident for run, incident in incidents.items() if incident.facts.program == commonest}


def witnesses(facts: Facts, min_runs: int) -> int:
    """Say how many runs must agree on a way out, before it is more than what happened to come next."""
    if facts.fault is Fault.OTHER:
        return min_runs
    if facts.fault is Fault.COMMAND:
        return 1 if facts.name in facts.worked else 2
    return {Fault.HOOK: 0, Fault.MODULE: 1, Fault.FLAG: 1}.get(facts.fault, 2)


def agreed_way_out(incidents: Iterable[Incident], needed: Callable[[Facts], int]) -> Facts | None:
    """Give the clearest example of the commonest way out, if as many took it as are needed."""
    recovered = [incident for incident in incidents if incident.worked is not None]
    votes = Counter(change for incident in recovered for change in incident.changes)
    # Where every run dropped the word that was refused, that is the cure, whatever else they changed.
    cures = {f"without {each.facts.name}" for each in recovered if each.facts.fault is Fault.FLAG}
    change = max(sorted(votes), key=lambda each: (votes[each], each in cures), default="")
    examples = [
        incident.facts
        for incident in recovered
        if (change in incident.changes or not votes) and votes[change] >= needed(incident.facts)
    ]
    if not examples:
        return None
    example = min(examples, key=_clearest_first)
    mostly_idle = 2 * sum(bool(facts.idle) for facts in examples) > len(examples)
    return replace(example, change=change, idle=example.idle if mostly_idle else "")


def _clearest_first(facts: Facts) -> tuple[bool, int, str, str]:
    calls = facts.failed + facts.worked + "".join(facts.first)
    return GAP in calls, len(calls), facts.worked, facts.failed


def _finding(incident: Incident, facts: Facts) -> Finding[Facts]:
    cited = {*incident.failed, *incident.detour}
    own = incident.facts
    outcome = "ran, with nothing to do" if own.idle else "worked"
    then = f"; then {shown(own, own.worked, 60)} {outcome}" if own.worked else ""
    return Finding(
        subject=incident.fingerprint,
        steps=tuple(sorted(cited if incident.worked is None else cited | {*incident.first, incident.worked})),
        detail=f"{shown(own, own.failed, 60)} failed{then}",
        facts=facts,
        claim=Claim(steps=tuple(sorted(cited.difference(incident.partly)))),
    )
