"""Write the way out that runs found as a rule."""

import re

from msgspec.structs import replace

from insights.detectors.fix import Evidence, Fix, no_fix, rule
from insights.detectors.recurring_error.incidents import Facts
from insights.detectors.recurring_error.remedies import Remedy, remedies
from insights.detectors.recurring_error.wording import doubt
from insights.detectors.shared.ways_out import added_risks, in_full, reason, tools_first
from insights.text.phrases import code, plural


def make(evidence: Evidence[Facts]) -> Fix:
    facts = _general(evidence.worst)
    if not (way := as_rule(evidence.worst)):
        return no_fix(f"What got past {code(facts.error)} was too long, or too particular, to be a rule.")
    summary = f"Tell agents the way out, which they had to look for in {plural(len(evidence.runs), 'run')}."
    if Remedy.INSTALL in remedies(facts):
        summary = (
            f"Add {code(facts.name)} to the set-up of the agents' environment. Until then, use this rule."
        )
    cautions = [doubt(facts), *added_risks(facts.failed, facts.worked, facts.first)]
    title = f"Tell agents what to do when {code(facts.shape, 60)} fails"
    return rule(summary, way, *filter(None, cautions), title=title)


def as_rule(facts: Facts) -> str:
    """Word the way out for an agent. Empty if it was too long, or too particular, to be a rule."""
    facts = _general(facts)
    return next(filter(None, (_rule_for(remedy, facts) for remedy in remedies(facts))), "")


def _general(facts: Facts) -> Facts:
    """Put `<name>` for a name, such as a branch's, that one run copied from the error into the call."""
    copied = set(facts.worked.split()) - set(facts.failed.split())
    for word in sorted(copied.intersection(facts.error.split())):
        if facts.change.startswith("-") and re.fullmatch(r"\w+[/_-][\w/.-]+", word):
            error, worked = (text.replace(word, "<name>") for text in (facts.error, facts.worked))
            return replace(facts, error=error, worked=worked)
    return facts


def _rule_for(remedy: Remedy, facts: Facts) -> str:
    """Word a remedy for an agent. Empty if a command that it needs cannot be given in full."""
    shape, why = code(facts.shape), reason(facts.fault, facts.name, facts.shape, facts.error)
    first, worked = in_full(facts.first), in_full((facts.worked,))
    example = f", as in {worked}" if worked and " | " not in facts.worked else ""  # a filter is one run's
    match remedy:
        case Remedy.RUN_CHECKS if first:
            return f"Run {first} before {shape}, or the {code(facts.name)} hook rejects it."
        case Remedy.SWAP_PROGRAM if facts.swap and (program := in_full(facts.swap[1:])):
            return f"Use {program}, not {code(facts.swap[0])}: {why}."
        case Remedy.INSTALL if first:
            return f"In a new environment, run {first} first: {why}."
        case Remedy.PREPARE if not facts.shell:
            return tools_first(facts.first, facts.shape, facts.error)
        case Remedy.PREPARE if first:
            return f"Run {first} before {shape}: otherwise {why}."
        case Remedy.CHANGE_FOLDER:
            return f"Run {shape} from the folder {code(facts.change[3:])}: elsewhere {why}."
        case Remedy.DROP_ARGUMENT:
            return f"Call {shape} without {code(facts.change.removeprefix('without '))}{example}: {why}."
        case Remedy.ADD_ARGUMENT:
            return f"Call {shape} with {code(facts.change.rstrip('='))}{example}: otherwise {why}."
        case Remedy.COPY_CALL if worked:
            return f"Use {worked}, not {code(facts.failed)}: {why}."
    return ""
