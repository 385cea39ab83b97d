"""Write a rule to wait without polling."""

from msgspec.structs import replace

from insights.detectors.busy_poll.finding import Facts, learned_little
from insights.detectors.busy_poll.wording import advise
from insights.detectors.fix import Evidence, Fix, rule
from insights.detectors.shared.loops import without_ids


def make(evidence: Evidence[Facts]) -> Fix:
    facts = evidence.worst
    summary = (
        f"Have agents wait without polling. Of {facts.polls:,} polls in one run, {learned_little(facts)}."
    )
    return rule(summary, f"Wait, do not poll. {advise(replace(facts, call=without_ids(facts.call)))}")
