"""Say where to look, since these runs show no common way out."""

from insights.detectors.failing_pattern.finding import Facts
from insights.detectors.fix import Evidence, Fix, no_fix
from insights.text.phrases import code


def make(evidence: Evidence[Facts]) -> Fix:
    facts = evidence.worst
    return no_fix(
        f"{code(facts.failing)} fails with {code(facts.error)}, and no common way out was seen. "
        "Open a run to see whether the fault is in the tool or in how it is called."
    )
