"""Name the setting or habit that keeps the cache, and what it would have saved."""

from insights.detectors.cache_rebuild.finding import Facts, mostly
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.detectors.fix import Evidence, Fix, Form, no_fix, saving_at_most
from insights.text.amounts import money

_CAUTIONS = {
    Cause.UNKNOWN: "These logs do not record what changed in the prompt, so the tool search is only likely.",
    Cause.THINKING: "The link to the thinking setting is a correlation. Some of these misses may remain.",
}
_AFRESH = "A new or compacted conversation must read again what it needs, so only part of this is saved."


def make(evidence: Evidence[Facts]) -> Fix:
    facts = [finding.facts for run in evidence.runs for finding in run]
    cause = facts[0].cause
    if cause is Cause.UNKNOWN and not mostly(facts, lambda each: each.loaded_tools):
        return no_fix(evidence.suggestion)
    if cause is Cause.PAUSE and not mostly(facts, lambda each: each.waited_for):
        return Fix(
            Form.HABIT, evidence.suggestion, cautions=(_AFRESH,), saving=_price_of_one(evidence, facts)
        )
    cautions = (_CAUTIONS[cause],) if cause in _CAUTIONS else ()
    return Fix(Form.HABIT, evidence.suggestion, cautions=cautions, saving=saving_at_most(evidence))


def _price_of_one(evidence: Evidence[Facts], facts: list[Facts]) -> str:
    """Say what one resume costs. The total would count lapses that a longer cache has since cured."""
    if not evidence.waste_usd:
        return saving_at_most(evidence)
    tokens = round(sum(each.tokens for each in facts) / len(facts), -3)
    usd = evidence.waste_usd / len(facts)
    return f"On average, one such resume paid {money(usd)} more, for {tokens:,.0f} tokens."
