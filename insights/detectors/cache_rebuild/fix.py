"""Name the setting or habit that keeps the cache, and what it would have saved."""

from msgspec.structs import replace

from insights.detectors.cache_rebuild.finding import Facts
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.detectors.cache_rebuild.wording import calls_for_hour_cache, hour_cache_gain
from insights.detectors.fix import Evidence, Fix, Form, saving_at_most
from insights.text.amounts import money
from insights.text.phrases import plural


def make(evidence: Evidence[Facts]) -> Fix:
    fix = Fix(Form.HABIT, evidence.suggestion, saving=saving_at_most(evidence))
    facts = [finding.facts for run in evidence.runs for finding in run]
    if calls_for_hour_cache(facts, gain := hour_cache_gain(evidence.runs)):
        saves = sum(run[0].facts.hour_saves_usd for run in evidence.runs)
        saving = (
            f"It would have saved {money(gain)} in {plural(len(evidence.runs), 'run')}: {money(saves)} less "
            f"for rebuilds, and {money(saves - gain)} more for writes."
        )
        return replace(fix, saving=saving)
    if facts[0].cause is Cause.UNKNOWN:
        guess = (
            "Logs do not record what changed in the prompt. This is the likeliest cause, given the timing."
        )
        return replace(fix, cautions=(guess,))
    return fix
