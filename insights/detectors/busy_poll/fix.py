"""Write a rule to wait without polling."""

from msgspec.structs import replace

from insights.detectors.busy_poll.finding import Facts
from insights.detectors.busy_poll.wording import advise
from insights.detectors.fix import Evidence, Fix, rule
from insights.detectors.shared.loops import without_ids


def make(evidence: Evidence[Facts]) -> Fix:
    facts = evidence.worst
    summary = f"Have agents wait without polling. In one run, {facts.idle:,} polls learned nothing."
    return rule(summary, f"Wait, do not poll. {advise(replace(facts, call=without_ids(facts.call)))}")
