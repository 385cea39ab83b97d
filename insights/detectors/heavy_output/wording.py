from collections.abc import Sequence

from ingest.actions import Action
from ingest.actions.act import TOOL_LIST
from ingest.formats import label_of
from insights.detectors.base import Finding, Wording
from insights.detectors.heavy_output.finding import IMAGES, PILES, Facts, pile, source
from insights.detectors.heavy_output.offenders import MOST_NAMED, Offender, offenders
from insights.detectors.levers import FILE_READS, limited_tools
from insights.text.phrases import code, plural
from insights.text.quoting import impersonal

_SMALL_SHARE = 0.05  # a source that brings less is not named
_READ_BY_RANGES = "Tell agents to search a large file first, and read only the lines that they need."


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    worst, ranked = max(facts, key=lambda each: each.carried), offenders(runs)
    title, advice = _of_piles(ranked) if worst.group in (IMAGES, PILES) else _of_large_results(ranked)
    if len(ranked) == 1 and worst.group in limited_tools(worst.agent):  # another agent's is another insight
        title += f" in {label_of(worst.agent)}"
    if worst.results > 1:
        body = (
            f"{pile(worst)} held about {worst.tokens:,} tokens in one context, and each was sent again by "
            f"{plural(worst.calls, 'later model call')} on average."
        )
    else:
        later = plural(worst.calls, "later model call")
        body = f"{source(worst, 120)} returned about {worst.tokens:,} tokens, and {later} sent them again."
    if len(facts) > 1:
        such = "piles" if worst.results > 1 else "results"
        body += f" That is the costliest of {len(facts):,} such {such} in {plural(len(runs), 'run')}."
    if len(ranked) > 1:
        named = [ranked[0], *(each for each in ranked[1:MOST_NAMED] if each.share >= _SMALL_SHARE)]
        shares = ", ".join(f"{_label(each.worst)} ({each.share:.0%})" for each in named)
        body = f"The largest shares come from {shares}. {body}"
    return Wording(title, impersonal(body), advice)


def _label(facts: Facts) -> str:
    if facts.action is Action.POLL:
        return f"background commands read with {code(facts.name)}"
    if facts.name == TOOL_LIST:
        return "the list of tools"
    return code(facts.name) if facts.name else "files whose names are not known"


def _of_piles(ranked: Sequence[Offender]) -> tuple[str, str]:
    """Give the title and the advice."""
    worst = ranked[0].worst
    name = code(worst.name) + (" and others" if len(ranked) > 1 else "")
    if worst.group == IMAGES:
        return (
            f"Images from {name} pile up in the context",
            "Have a subagent look at screenshots and report in words, or compact once they have been seen.",
        )
    return (
        f"Results of {name} pile up in the context",
        "Tell agents to ask for only the fields or lines that they need, and to leave a long series of such "
        "calls to a subagent.",
    )


def _of_large_results(ranked: Sequence[Offender]) -> tuple[str, str]:
    """Give the title and the advice."""
    worst = ranked[0].worst
    name = code(impersonal(worst.name))
    if len(ranked) > 1:
        title = f"{label_of(worst.agent)}'s context fills up with long {worst.group}"
        if worst.group == FILE_READS:
            return title, _READ_BY_RANGES
        return title, "Tell agents to ask for less, or to send long output to a file and search that."
    if not worst.name:
        return "Reading large files whole fills the context", _READ_BY_RANGES
    title = f"Output of {name} fills the context"
    if worst.name == TOOL_LIST:
        title = "Looking through the list of tools fills the context"
        advice = "Tell agents to print only the names of the tools that match, or turn off unused connectors."
    elif worst.action is Action.READ:
        title = f"Reading {name} fills the context"
        advice = f"Tell agents to search {name} first, and read only the lines that they need."
    elif worst.action is Action.SEARCH:
        title = f"Broad searches with {name} fill the context"
        advice = f"Tell agents to narrow {name}: file names or counts first, one folder, a limit on results."
    elif worst.action is Action.POLL:
        title = f"Output of background commands, read with {name}, fills the context"
        advice = "Tell agents to send the output of long-running commands to a file, and read only its end."
    elif worst.shell:
        advice = f"Tell agents to ask {name} for less, or to send its output to a file and search that."
    else:
        advice = f"Call {name} with a filter or limit, or from a subagent that reports only what is needed."
    return title, advice
