"""What fixes have saved. Judging them is the slow part, so it is done once for all periods of a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from insights.accounts.access import Viewer
from insights.models import Insight, Status
from insights.pipeline.trials import Trial, trials
from insights.pipeline.verdict import Verdict
from insights.queries import visible
from insights.queries.aggregates import IdSet
from insights.queries.filters import Filter


def working_fixes(chosen: Filter, viewer: Viewer) -> list[Trial]:
    """List the fixes that are shown to have worked, by the filter's project, kinds and severities alone."""
    listed = visible.shared(Insight, viewer).filter(visible.of_project(chosen.project, viewer), listed=True)
    fixed = listed.filter(fixed_at__isnull=False).exclude(status=Status.FALSE_ALARM)
    if chosen.kinds:
        fixed = fixed.filter(kind__in=chosen.kinds)
    if chosen.severities:
        fixed = fixed.filter(severity__in=chosen.severities)
    judged = trials(list(fixed.only("project", "fixed_at")))
    return [trial for trial in judged if trial.verdict() is Verdict.WORKED]


def savings(fixes: Sequence[Trial], chosen: Filter, viewer: Viewer) -> float:
    """Sum the dollars that these fixes saved in the runs that the filter lets through."""
    return sum((trial.saved(runs)[0] or 0 for trial, runs in _in_view(fixes, chosen, viewer)), 0.0)


def savings_by_run(fixes: Sequence[Trial], chosen: Filter, viewer: Viewer) -> dict[int, float]:
    """Share each fix's saving among its later runs, by how much less each wasted than an earlier run did."""
    saved: dict[int, float] = defaultdict(float)
    for trial, runs in _in_view(fixes, chosen, viewer):
        if dollars := trial.saved(runs)[0]:
            less = dict.fromkeys(runs, (trial.wasted(trial.before)[0] or 0) / len(trial.before))
            for run in runs.intersection(trial.waste):
                less[run] = max(0.0, less[run] - (trial.wasted({run})[0] or 0))
            scale = dollars / sum(less.values())
            for run, weight in less.items():
                saved[run] += weight * scale
    return saved


def _in_view(fixes: Sequence[Trial], chosen: Filter, viewer: Viewer) -> Iterator[tuple[Trial, set[int]]]:
    if not viewer.may_read:
        return iter(())
    if fixes and (chosen.dated or chosen.agent):
        spend, run = visible.spend(chosen, viewer)
        runs = spend.aggregate(runs=IdSet(f"{run}id"))["runs"]
        return ((trial, trial.after & runs) for trial in fixes)
    return ((trial, trial.after) for trial in fixes)
