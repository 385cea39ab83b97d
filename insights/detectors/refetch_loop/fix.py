"""Write a rule to fetch the output once."""

from msgspec.structs import replace

from ingest.actions import Action
from insights.detectors.fix import Evidence, Fix, rule
from insights.detectors.refetch_loop.finding import Facts
from insights.detectors.refetch_loop.wording import advise
from insights.detectors.shared.loops import without_ids
from insights.text.phrases import code


def make(evidence: Evidence[Facts]) -> Fix:
    facts = evidence.worst
    summary = f"Have agents fetch this output once. One run fetched it {facts.fetches:,} times."
    # The next search will be for something else.
    is_search = facts.in_shell and facts.action is Action.SEARCH
    source = facts.source.partition(" ")[0] if is_search else without_ids(facts.source)
    title = f"Have agents fetch the output of {code(source, 60)} once"
    return rule(summary, advise(replace(facts, source=source)), title=title)
