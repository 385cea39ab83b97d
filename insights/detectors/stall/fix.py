"""Write a rule against rewording a fruitless call."""

from insights.detectors.fix import Evidence, Fix, Form, no_fix, rule
from insights.detectors.shared.loops import without_ids
from insights.detectors.stall.finding import Facts
from insights.text.phrases import code


def make(evidence: Evidence[Facts]) -> Fix:
    facts = evidence.worst
    if not facts.is_call:
        return Fix(Form.HABIT, evidence.suggestion)
    repeated = code(without_ids(facts.repeated), 60)
    if not facts.repeated[:1].isalnum():
        return no_fix(f"Check that {repeated} is the call that the model meant to make.")
    return rule(
        f"Stop agents from rewording a fruitless call. One run did so for {facts.steps:,} steps.",
        f"If two variants of {repeated} bring nothing new, do not try a third: look elsewhere, or ask.",
        "The runs do not show what the agent was missing. If you know, write that down instead.",
        title=f"Stop agents from rewording {repeated}",
    )
