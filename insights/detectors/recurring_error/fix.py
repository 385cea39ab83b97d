"""Write the way out that runs found as a rule."""

import re

from msgspec.structs import replace

from insights.detectors.fix import Evidence, Fix, no_fix, rule
from insights.detectors.recurring_error.incidents import Facts
from insights.detectors.shared.ways_out import added_risks, in_full, reason
from insights.text.phrases import code, plural
from insights.text.quoting import is_repeatable
from insights.timeline.failures import Fault


def make(evidence: Evidence[Facts]) -> Fix:
    facts = _general(evidence.worst)
    way = _way_out(facts)
    if not way:
        return no_fix(f"What got past {code(facts.error)} was too long, or too particular, to be a rule.")
    summary = f"Tell agents the way out, which they had to look for in {plural(len(evidence.runs), 'run')}."
    if facts.first and facts.fault in (Fault.COMMAND, Fault.MODULE):
        summary = (
            f"Add {code(facts.name)} to the set-up of the agents' environment. Until then, use this rule."
        )
    return rule(summary, way, *added_risks(facts.failed, facts.worked, facts.first))


def _general(facts: Facts) -> Facts:
    """Without a name, such as a branch's, that one run copied from the error into the call."""
    copied = set(facts.worked.split()) - set(facts.failed.split())
    for word in sorted(copied.intersection(facts.error.split())):
        if facts.change.startswith("-") and re.fullmatch(r"\w+[/_-][\w/.-]+", word):
            error, worked = (text.replace(word, "<name>") for text in (facts.error, facts.worked))
            return replace(facts, error=error, worked=worked)
    return facts


def _way_out(facts: Facts) -> str:
    shape, why = code(facts.shape), reason(facts.fault, facts.name, facts.shape, facts.error)
    first = in_full(facts.first)
    if facts.fault is Fault.HOOK:
        return f"Run {first} before {shape}, or the {code(facts.name)} hook rejects it." if first else ""
    if facts.swap and is_repeatable(facts.swap[1]):
        return f"Use {in_full(facts.swap[1:])}, not {code(facts.swap[0])}: {why}."
    if first and facts.fault in (Fault.COMMAND, Fault.MODULE):
        return f"In a new environment, run {first} first: {why}."
    if first:
        return f"Run {first} before {shape}: otherwise {why}."
    if facts.change.startswith("cd "):
        return f"Run {shape} from the folder {code(facts.change[3:])}: elsewhere {why}."
    example = f", as in {worked}" if (worked := in_full((facts.worked,))) else ""
    if facts.change.startswith("without "):
        return f"Call {shape} without {code(facts.change.removeprefix('without '))}{example}: {why}."
    if facts.change.startswith("-") or facts.change.endswith("="):
        return f"Call {shape} with {code(facts.change.rstrip('='))}{example}: otherwise {why}."
    return f"Use {worked}, not {code(facts.failed)}: {why}." if worked else ""
