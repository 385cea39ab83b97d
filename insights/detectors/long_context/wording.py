from collections.abc import Sequence
from statistics import median

from ingest.formats import label_of
from insights.detectors.base import Finding, Wording
from insights.detectors.long_context.finding import Facts
from insights.text.amounts import tokens
from insights.text.phrases import plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [run[0].facts for run in runs]
    peak = tokens(round(median(each.peak for each in facts), -3))
    return Wording(
        f"{label_of(facts[0].agent)} conversations grow to around {peak} tokens, "
        "and every call pays for all of it",
        "Replayed with earlier compaction, the project's runs cost less on the whole, even after the "
        f"summaries and reading files again. The evidence is the {plural(len(runs), 'run')} that would "
        "surely have gained.",
        "Have the agent compact earlier, or start a new conversation for each task.",
    )
