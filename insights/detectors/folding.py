"""Count findings that cite the same steps under one of them, so that a problem is reported once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from insights.detectors.base import Detector, Overlap

# A failure that recurs in the project explains a loop around it, unless it is a small part of that loop.
_LEAST_PART = 1 / 6


def fold(findings: Sequence[tuple[Detector[Any, Any], Sequence[int]]]) -> dict[int, int]:
    """Map the position of each folded finding to that of the finding which covers it.

    Takes the detector and the steps of each of a run's findings, in order of rank. A finding folds if
    earlier ones of other kinds cite half of its steps. One that names the same waste also folds if it holds
    half of such a finding's steps.
    """
    covered_by: dict[int, int] = {}
    cited_by: dict[int, list[int]] = defaultdict(list)
    for number, (detector, steps) in enumerate(findings):
        if detector.overlap is Overlap.SEPARATE:
            continue
        same_waste = detector.overlap is Overlap.SAME_WASTE
        shared = Counter(
            other for step in steps for other in cited_by[step] if findings[other][0].kind != detector.kind
        )
        if shared:
            covering, common = shared.most_common(1)[0]
            explained = len({step for step in steps if any(other in shared for other in cited_by[step])})
            contains = 2 * common >= len(findings[covering][1]) and common >= _LEAST_PART * len(steps)
            if 2 * explained >= len(steps) or (contains and same_waste):
                covered_by[number] = covering
                continue
        if same_waste:
            for step in steps:
                cited_by[step].append(number)
    return covered_by
