"""Write one rule that keeps the worst of the output out of the context, and say what it would have saved."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from ingest.actions import Action
from ingest.lazy import lazy
from insights.detectors.fix import Evidence, Fix, no_fix, rule, saving_at_most
from insights.detectors.heavy_output.advice import any_of, orders
from insights.detectors.heavy_output.finding import IMAGES, Facts
from insights.detectors.heavy_output.offenders import HABIT_RUNS, MOST_NAMED, Offender, offenders
from insights.detectors.heavy_output.sources import SAVED, Sort

_LEAST_SHARE = 0.1  # a sort of source that brings less is not worth a sentence in every call
# A path that is outside the project, in a folder of temporary files, or cut short.
_NOT_THE_PROJECTS = lazy(
    r"(?:^|\s)(?:[/~]|\.\.[/\\]|[A-Za-z]:[/\\]|\$\w)|(?:^|[\s/\\])\.?(?i:te?mp|scratch)[/\\]|\.tmp\b|…"
)
_ON_IMAGES = (
    "Every image stays in the context. Capture only the part that matters, and leave a series of visual "
    "checks to a subagent that reports in words, if you can start one."
)
_ON_LARGE_FILES = "Do not read a large file whole: search first, then read only the lines that you need."
_TITLES = {
    Sort.FILE: "Have agents read the largest files by ranges",
    Sort.ECHO: "Have agents add `--silent` when they post with `gh api`",
}


def make(evidence: Evidence[Facts]) -> Fix:
    ranked = [each._replace(worst=evidence.impersonal(each.worst)) for each in offenders(evidence.runs)]
    worst, named, title = ranked[0].worst, _worth_naming(ranked), "Have agents take in less output"
    if worst.group == IMAGES:
        text = _ON_IMAGES
    elif named:
        more_files = sum(each.worst.sort is Sort.FILE for each in ranked) > MOST_NAMED
        text = orders(named, _raised_caps(evidence), more_files)
        title = _TITLES.get(named[0].sort, f"{title} from {any_of([each.name for each in named[:2]])}")
    elif worst.action is Action.READ and len(evidence.runs) >= HABIT_RUNS:
        text, title = _ON_LARGE_FILES, _TITLES[Sort.FILE]
    elif worst.name:
        return no_fix("The output came from temporary files, or from outside the project.")
    else:
        return no_fix("The logs do not name the files. Open a run to see what they held.")
    summary = "Keep this output out of the context, where every later call pays for it again."
    return replace(rule(summary, text, title=title), saving=saving_at_most(evidence))


def _worth_naming(ranked: list[Offender]) -> list[Facts]:
    """Pick the costliest sources that later runs will meet too."""
    lasting = [each for each in ranked if each.worst.name and not _NOT_THE_PROJECTS.search(each.worst.name)]
    recurring = [each for each in lasting if each.runs > 1 and not each.stopped] or lasting
    shares: dict[Sort, float] = defaultdict(float)
    for each in recurring:
        shares[each.worst.sort] += each.share
    sources = list({each.worst.name: each.worst for each in recurring}.values())
    large = sources[:1] + [each for each in sources[1:MOST_NAMED] if shares[each.sort] >= _LEAST_SHARE]
    # Reading saved output back is another habit than reading large files, so those do not crowd it out.
    saved = [each for each in sources if each.sort in SAVED][:1]
    return list(dict.fromkeys(large + saved))


def _raised_caps(evidence: Evidence[Facts]) -> list[str]:
    """Name the arguments with which the calls of several runs asked for long results."""
    runs = Counter(cap for run in evidence.runs for cap in {each.facts.cap for each in run} if cap)
    return sorted(cap for cap, count in runs.items() if count >= min(HABIT_RUNS, len(evidence.runs)))
