from collections.abc import Sequence

from ingest.actions import Action
from ingest.actions.act import TOOL_LIST
from ingest.formats import label_of
from insights.detectors.base import Finding, Wording
from insights.detectors.heavy_output.finding import IMAGES, PILES, Facts, pile, source
from insights.detectors.heavy_output.offenders import HABIT_RUNS, MOST_NAMED, Offender, offenders
from insights.detectors.heavy_output.sources import SAVED, Sort
from insights.detectors.levers import FILE_READS, limited_tools
from insights.text.phrases import code, plural
from insights.text.quoting import impersonal

_SMALL_SHARE = 0.05  # a source that brings less is not named
_READ_BY_RANGES = "Tell agents to search a large file first, and read only the lines that they need."
_READ_OR_SPLIT = f"{_READ_BY_RANGES} Splitting these files would end it for good."


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    ranked = offenders(runs)
    worst = next((each for each in ranked if not each.stopped), ranked[0]).worst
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
        if worst.cap:
            body += f" The call had set {code(worst.cap)} to {worst.asked_tokens:,}."
    if len(facts) > 1:
        such = "piles" if worst.results > 1 else "results"
        which = "the costliest" if worst.carried == max(each.carried for each in facts) else "one"
        body += f" That is {which} of {len(facts):,} such {such} in {plural(len(runs), 'run')}."
    if len(ranked) > 1:
        body = f"{_shares(ranked)} {body}"
    return Wording(title, impersonal(body), advice)


def _shares(ranked: Sequence[Offender]) -> str:
    named = [ranked[0], *(each for each in ranked[1:MOST_NAMED] if each.share >= _SMALL_SHARE)]
    text = f"The largest shares come from {', '.join(map(_share, named))}."
    saved = [each for each in ranked if each.worst.sort in SAVED]
    if (share := sum(each.share for each in saved if each not in named)) >= _SMALL_SHARE:
        text += f" Another {share:.0%} is output that was saved to a file and then read back."
    return text


def _share(source: Offender) -> str:
    runs = f", in {source.runs:,} runs" if source.runs > 1 else ""
    return f"{_label(source.worst)} ({source.share:.0%}{runs}{', but not lately' if source.stopped else ''})"


def _label(facts: Facts) -> str:
    if facts.sort in SAVED:
        return f"the saved output of {code(facts.name)}"
    if facts.sort is Sort.BATCH:
        return f"reads and searches chained as {code(facts.name)}"
    if facts.sort is Sort.BACKGROUND:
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
    if worst.sort is Sort.ECHO:
        return (
            f"{code(worst.name)} prints back what agents post, and that piles up in the context",
            f"Tell agents to add `--silent` when they post a reply or a change with {code(worst.name)}.",
        )
    return (
        f"Results of {name} pile up in the context",
        "Tell agents to pick the fields that they need with `--jq`."
        if worst.sort is Sort.JSON
        else "Tell agents to leave a long series of such calls to a subagent, or to send the output to a "
        "file and search that.",
    )


def _of_large_results(ranked: Sequence[Offender]) -> tuple[str, str]:
    """Give the title and the advice."""
    worst = ranked[0].worst
    name = code(impersonal(worst.name))
    if len(ranked) > 1:
        if (
            worst.group == FILE_READS
            and worst.sort is Sort.FILE
            and ranked[0].runs >= HABIT_RUNS
            and worst.name
        ):
            return (
                f"{label_of(worst.agent)} reads the same large files whole in run after run",
                _READ_OR_SPLIT,
            )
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
    elif worst.sort in SAVED:
        title = f"Reading back the saved output of {name} fills the context"
        advice = f"Tell agents to take the output of {name} in parts, or to search the saved file."
    elif worst.action is Action.READ:
        title = f"Reading {name} fills the context"
        advice = f"Tell agents to search {name} first, and read only the lines that they need."
    elif worst.action is Action.SEARCH:
        title = f"Broad searches with {name} fill the context"
        advice = f"Tell agents to narrow {name}: file names or counts first, one folder, a limit on results."
    elif worst.sort is Sort.BACKGROUND:
        title = f"Output of background commands, read with {name}, fills the context"
        advice = "Tell agents to send the output of long-running commands to a file, and read only its end."
    elif worst.shell or worst.action is Action.POLL:
        advice = f"Tell agents to ask {name} for less, or to send its output to a file and search that."
    else:
        advice = f"Call {name} with a filter or limit, or from a subagent that reports only what is needed."
    return title, advice
