"""Of findings that cite the same steps, one speaks for all, so that a problem is reported once."""

from collections import Counter, defaultdict
from collections.abc import Sequence

# Each names a way of being stuck on the same steps, so the one that stays is charged for them all.
SAME_WASTE = {
    "recurring-error",
    "error-loop",
    "busy-poll",
    "refetch-loop",
    "call-loop",
    "stall",
    "failing-pattern",
}
# These only restate a loop that covers their steps, and bring no waste of their own to it.
RESTATEMENTS = {"routine", "heavy-output", "outlier-run"}
# A failure that recurs in the project explains a loop around it, unless it is a small part of that loop.
_LEAST_PART = 1 / 6


def fold(findings: Sequence[tuple[str, Sequence[int]]]) -> dict[int, int]:
    """Takes the kind and steps of a run's findings, in the registry's order. Gives each folded one's host."""
    hosts: dict[int, int] = {}
    cited_by: dict[int, list[int]] = defaultdict(list)
    for number, (kind, steps) in enumerate(findings):
        if kind not in SAME_WASTE | RESTATEMENTS:
            continue
        shared = Counter(host for step in steps for host in cited_by[step] if findings[host][0] != kind)
        if shared:
            host, overlap = shared.most_common(1)[0]
            explained = len({step for step in steps if any(other in shared for other in cited_by[step])})
            contains = 2 * overlap >= len(findings[host][1]) and overlap >= _LEAST_PART * len(steps)
            if 2 * explained >= len(steps) or (contains and kind in SAME_WASTE):
                hosts[number] = host
                continue
        if kind in SAME_WASTE:
            for step in steps:
                cited_by[step].append(number)
    return hosts
