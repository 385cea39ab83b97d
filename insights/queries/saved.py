"""What fixes have saved. Judging them is the slow part, so it is done once for all periods of a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from insights.models import Insight, Status
from insights.pipeline.trials import Trial, trials
from insights.pipeline.verdict import Verdict
from insights.queries.aggregates import IdSet
from insights.queries.filters import Filter, projects_named


def working_fixes(chosen: Filter) -> list[Trial]:
    """Those of its project, kinds and severities that are shown to have worked, whatever its period."""
    fixed = Insight.objects.filter(listed=True, fixed_at__isnull=False).exclude(status=Status.FALSE_ALARM)
    if chosen.project:
        fixed = fixed.filter(project__in=projects_named(chosen.project))
    if chosen.kinds:
        fixed = fixed.filter(kind__in=chosen.kinds)
    if chosen.severities:
        fixed = fixed.filter(severity__in=chosen.severities)
    judged = trials(list(fixed.only("project", "fixed_at")))
    return [trial for trial in judged if trial.verdict() is Verdict.WORKED]


def savings(fixes: Sequence[Trial], chosen: Filter) -> float:
    """The dollars that they saved in the runs that the filter lets through."""
    return sum((trial.saved(runs)[0] or 0 for trial, runs in _in_view(fixes, chosen)), 0.0)


def savings_by_run(fixes: Sequence[Trial], chosen: Filter) -> dict[int, float]:
    """A fix's saving goes to its later runs, by how much less each wasted than an earlier run did."""
    saved: dict[int, float] = defaultdict(float)
    for trial, runs in _in_view(fixes, chosen):
        if dollars := trial.saved(runs)[0]:
            less = dict.fromkeys(runs, (trial.wasted(trial.before)[0] or 0) / len(trial.before))
            for run in runs.intersection(trial.waste):
                less[run] = max(0.0, less[run] - (trial.wasted({run})[0] or 0))
            scale = dollars / sum(less.values())
            for run, part in less.items():
                saved[run] += part * scale
    return saved


def _in_view(fixes: Sequence[Trial], chosen: Filter) -> Iterator[tuple[Trial, set[int]]]:
    if fixes and (chosen.dated or chosen.agent):
        spend, run = chosen.spend()
        runs = spend.aggregate(runs=IdSet(f"{run}id"))["runs"]
        return ((trial, trial.after & runs) for trial in fixes)
    return ((trial, trial.after) for trial in fixes)
