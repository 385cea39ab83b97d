"""Write one rule that keeps the worst of the output out of the context, and say what it would have saved."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ingest.actions import Action
from ingest.actions.act import TOOL_LIST
from insights.detectors.fix import Evidence, Fix, no_fix, rule, saving_at_most
from insights.detectors.heavy_output.finding import IMAGES, PILES, Facts
from insights.detectors.heavy_output.offenders import MOST_NAMED, offenders
from insights.text.amounts import tokens
from insights.text.phrases import code

_HABIT_RUNS = 3  # in which files that cannot be named were read whole, for a rule on large files as such
# A path that is outside the project, in a folder of temporary files, or cut short.
_NOT_THE_PROJECTS = re.compile(
    r"(?:^|\s)(?:[/~]|\.\.[/\\]|[A-Za-z]:[/\\]|\$\w)|(?:^|[\s/\\])\.?(?i:te?mp|scratch)[/\\]|\.tmp\b|…"
)
_ON_IMAGES = (
    "Every image stays in the context. Capture only the part that matters, and leave a series of visual "
    "checks to a subagent that reports in words, if you can start one."
)


def make(evidence: Evidence[Facts]) -> Fix:
    ranked = [each._replace(worst=evidence.impersonal(each.worst)) for each in offenders(evidence.runs)]
    lasting = [each for each in ranked if each.worst.name and not _NOT_THE_PROJECTS.search(each.worst.name)]
    recurring = [each for each in lasting if each.runs > 1] or lasting
    named = list({each.worst.name: each.worst for each in recurring}.values())[:MOST_NAMED]
    if ranked[0].worst.group == IMAGES:
        text = _ON_IMAGES
    elif named:
        text = _on_piles(named) if named[0].group == PILES else _on_large_results(named)
    elif ranked[0].worst.action is Action.READ and len(evidence.runs) >= _HABIT_RUNS:
        text = "Do not read a large file whole. Search it, and read only the lines that you need."
    elif ranked[0].worst.name:
        return no_fix("The output came from temporary files, or from outside the project.")
    else:
        return no_fix("The logs do not name the files. Open a run to see what they held.")
    summary = "Keep this output out of the context, where every later call pays for it again."
    what = f"output from {_listed(named)}" if named and text != _ON_IMAGES else "output"
    return replace(
        rule(summary, text), saving=saving_at_most(evidence), title=f"Have agents take in less {what}"
    )


def _on_piles(named: Sequence[Facts]) -> str:
    return (
        f"Results of {_listed(named)} add up in the context. Ask for only the fields or lines that you need, "
        "and leave a long series of such calls to a subagent, if you can start one."
    )


def _on_large_results(named: Sequence[Facts]) -> str:
    """Write a sentence or two for each sort of source."""
    sorts: dict[tuple[Action, bool], list[Facts]] = {}
    for facts in named:
        sorts.setdefault((facts.action, facts.name == TOOL_LIST), []).append(facts)
    return " ".join(map(_on_one_sort, sorts.values()))


def _on_one_sort(named: Sequence[Facts]) -> str:
    facts, names, size = named[0], _listed(named), f"{tokens(max(each.tokens for each in named))} tokens"
    it, its = ("it", "its") if len(named) == 1 else ("them", "their")
    if facts.name == TOOL_LIST:
        return f"When you look for a tool, print only the names that match. Their descriptions can be {size}."
    if facts.action is Action.READ:
        size = size if len(named) == 1 else f"up to {size}"
        return f"Do not read {names} whole ({size}). Search {it}, and read only the lines that you need."
    if facts.action is Action.SEARCH:
        are_greps = all(each.name.endswith(("rg", "grep")) and each.shell for each in named)
        how = "`-l` or `-c`" if are_greps else "names or counts"
        return f"Start a broad search with {names} by asking for {how}, then narrow it to one folder or file."
    if facts.action is Action.POLL:
        return "Send the output of a long-running command to a file, and read only its end."
    if facts.shell:
        return f"{names} can print {size}. Ask {it} for less, or send {its} output to a file and search that."
    return f"{names} can return {size}. Give {it} a filter or a limit, or call {it} from a subagent."


def _listed(named: Sequence[Facts]) -> str:
    *others, last = (code(each.name) for each in named)
    return f"{', '.join(others)} or {last}" if others else last
