"""Write a rule against handing a whole task on."""

from insights.detectors.fix import Evidence, Fix, rule
from insights.detectors.subagent_relay.finding import Facts
from insights.detectors.subagent_relay.wording import no_nesting


def make(evidence: Evidence[Facts]) -> Fix:
    return rule(
        "Stop subagents from handing their whole task on.",
        "If you are a subagent, do your task yourself. Start another subagent only for a part of it.",
        "Not every kind of subagent reads the project's instructions, and a line there that says to delegate "
        f"may be the cause. To rule it out, {no_nesting(evidence.worst.agent)}.",
    )
