"""Rank the commands, files and tools that bring most of an insight's heavy output."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from insights.detectors.base import Finding
from insights.detectors.heavy_output.finding import Facts
from insights.replay.choosing import has_stopped

MOST_NAMED = 4
HABIT_RUNS = 3  # in which calls did a thing, before it is called their way
_MOST_DATED = (
    20  # telling whether a source has stopped takes a pass over all runs, and smaller ones go unnamed
)


class Offender(NamedTuple):
    worst: Facts
    share: float  # of the tokens that were carried for nothing
    runs: int
    stopped: bool  # the latest runs bring their heavy output from elsewhere


def offenders(runs: Sequence[Sequence[Finding[Facts]]]) -> list[Offender]:
    """List them, the costliest first."""
    results: dict[str, list[Facts]] = defaultdict(list)
    seen_in: dict[str, set[int]] = defaultdict(set)
    for number, run in enumerate(runs):
        for finding in run:
            results[finding.facts.name].append(finding.facts)
            seen_in[finding.facts.name].add(number)
    carried = Counter({name: sum(each.carried for each in facts) for name, facts in results.items()})
    whole, times = carried.total() or 1, [run[-1].facts.at for run in runs]
    return [
        Offender(
            max(results[name], key=lambda each: each.carried),
            tokens / whole,
            len(seen_in[name]),
            place < _MOST_DATED and has_stopped([(at, n in seen_in[name]) for n, at in enumerate(times)]),
        )
        for place, (name, tokens) in enumerate(carried.most_common())
    ]
