"""Name the setting or habit that keeps the cache, and what it would have saved."""

from msgspec.structs import replace

from insights.detectors.cache_rebuild.finding import Facts
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.detectors.fix import Evidence, Fix, Form, saving_at_most


def make(evidence: Evidence[Facts]) -> Fix:
    fix = Fix(Form.HABIT, evidence.suggestion, saving=saving_at_most(evidence))
    if evidence.runs[0][0].facts.cause is Cause.UNKNOWN:
        guess = (
            "Logs do not record what changed in the prompt. This is the likeliest cause, given the timing."
        )
        return replace(fix, cautions=(guess,))
    return fix
