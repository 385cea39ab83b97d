"""Name the setting or habit that keeps the cache, and what it would have saved."""

from insights.detectors.cache_rebuild.finding import Facts
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.detectors.fix import Evidence, Fix, Form, saving_at_most

_CAUTIONS = {
    Cause.UNKNOWN: "These logs do not record what changed in the prompt, so this is only where to look.",
    Cause.THINKING: "The link to the thinking setting is a correlation. Some of these misses may remain.",
}


def make(evidence: Evidence[Facts]) -> Fix:
    caution = _CAUTIONS.get(evidence.runs[0][0].facts.cause)
    cautions = (caution,) if caution else ()
    return Fix(Form.HABIT, evidence.suggestion, cautions=cautions, saving=saving_at_most(evidence))
