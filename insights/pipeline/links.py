"""Link each routine to the request that people make to start it."""

from collections import Counter, defaultdict

from insights.models import Finding, Insight

LINKED_KINDS = ("routine", "repeated-ask")
ENOUGH_RUNS = 3  # that a routine and its ask must share


def link_routines(project_id: int) -> None:
    """Give each routine the ask that at least half of its runs, and enough of them, also hold."""
    findings = Finding.objects.counted().filter(insight__project=project_id)
    asks, routines = defaultdict(set), defaultdict(set)
    for run, ask in findings.filter(insight__kind="repeated-ask").values_list("run", "insight"):
        asks[run].add(ask)
    cited = findings.filter(insight__kind="routine").values_list("run", "insight", "insight__ask")
    for run, routine, linked in cited:
        routines[routine, linked].add(run)
    for (routine, linked), runs in routines.items():
        shared = Counter(ask for run in runs for ask in asks[run])
        enough = sorted(ask for ask in shared if shared[ask] >= max(ENOUGH_RUNS, len(runs) / 2))
        if (best := max(enough, key=lambda ask: shared[ask]) if enough else None) != linked:
            Insight.objects.filter(id=routine).update(ask=best)
