"""Rank the commands, files and tools that bring most of an insight's heavy output."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from insights.detectors.base import Finding
from insights.detectors.heavy_output.finding import Facts

MOST_NAMED = 4


class Offender(NamedTuple):
    worst: Facts
    share: float  # of the tokens that were carried for nothing
    runs: int


def offenders(runs: Sequence[Sequence[Finding[Facts]]]) -> list[Offender]:
    """List them, the costliest first."""
    results: dict[str, list[Facts]] = defaultdict(list)
    seen_in = Counter[str]()
    for run in runs:
        seen_in.update({finding.facts.name for finding in run})
        for finding in run:
            results[finding.facts.name].append(finding.facts)
    carried = Counter({name: sum(each.carried for each in facts) for name, facts in results.items()})
    whole = carried.total() or 1
    return [
        Offender(max(results[name], key=lambda each: each.carried), tokens / whole, seen_in[name])
        for name, tokens in carried.most_common()
    ]
