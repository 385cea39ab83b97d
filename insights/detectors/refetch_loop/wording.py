from collections.abc import Sequence

from ingest.actions import Action
from insights.detectors.base import Finding, Wording, longest
from insights.detectors.refetch_loop.finding import Facts
from insights.detectors.shared.loops import recurrence
from insights.text.phrases import code, plural
from insights.timeline.progress import REAL_PAUSE


def advise(facts: Facts) -> str:
    """Say how to get this output in one fetch."""
    source = code(facts.source)
    if facts.is_file:
        return f"Read {source} once, in full or in pages that do not overlap, and work from what was read."
    if facts.in_shell and facts.action is Action.SEARCH:
        return f"Narrow {source} or count its matches first, then run it once with a limit that fits."
    if facts.in_shell:
        return f"Run {source} once with its output sent to a file, then search or page through that file."
    return f"Call {source} once with a limit that is large enough, or narrow what is asked for."


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = longest(runs).facts
    source, times = code(facts.source, 70), plural(facts.fetches, "time")
    if facts.is_file:
        title = f"The same lines of {source} are read again and again"
        body = f"The agent read {source} {times}, going over lines that it had already read."
    else:
        title = f"{source} is run again only to see another cut of its output"
        body = (
            f"The agent ran it {times}, changing only the limit or filter: from {code(facts.first, 120)} to "
            f"{code(facts.last, 120)}."
        )
        if facts.seconds >= REAL_PAUSE:
            body += f" The extra runs took {facts.seconds:,.0f} seconds."
    return Wording(title, body + recurrence(runs), advise(facts))
