"""What fixes have saved. Judging them is the slow part, so it is done once for all periods of a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Sum

from ingest.store.database import batches
from insights.accounts.access import Viewer
from insights.models import Insight, Status
from insights.pipeline.proofs import later_runs
from insights.pipeline.trials import Trial, trials
from insights.pipeline.verdict import Verdict
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.sums import runs_at_work


class Working(NamedTuple):
    """The fixes that are shown to have worked."""

    trials: list[Trial]
    # For each run under such a setting: the dollars saved for each that it spent. Settings that were
    # installed together are each measured with the others' effect, so only the largest counts.
    per_dollar: dict[int, float]


def working_fixes(chosen: Filter, viewer: Viewer) -> Working:
    """Find the fixes that worked, by the filter's project, kinds and severities alone."""
    listed = visible.shared(Insight, viewer).filter(visible.of_project(chosen.project, viewer), listed=True)
    fixed = listed.filter(fixed_at__isnull=False).exclude(status=Status.FALSE_ALARM)
    if chosen.kinds:
        fixed = fixed.filter(kind__in=chosen.kinds)
    if chosen.severities:
        fixed = fixed.filter(severity__in=chosen.severities)
    insights = list(fixed.only("project", "fixed_at", "reopened_at", "runs_ahead", "proof"))
    per_dollar: dict[int, float] = {}
    for insight in insights:
        if (proof := insight.setting_proof()) and (saved := proof.saved_per_dollar):
            for run in later_runs(insight, proof).values_list("id", flat=True):
                per_dollar[run] = max(per_dollar.get(run, 0), saved)
    judged = trials([insight for insight in insights if not insight.proof])
    return Working([trial for trial in judged if trial.verdict() is Verdict.WORKED], per_dollar)


def savings(fixes: Working, chosen: Filter, viewer: Viewer) -> float:
    """Sum the dollars that these fixes saved in the runs that the filter lets through."""
    by_rules = sum(trial.saved(runs)[0] or 0 for trial, runs in _in_view(fixes.trials, chosen, viewer))
    return by_rules + sum(_by_settings(fixes, chosen, viewer).values(), 0.0)


def savings_by_run(fixes: Working, chosen: Filter, viewer: Viewer) -> dict[int, float]:
    """Share each fix's saving among its later runs, by how much less each wasted than an earlier run did."""
    saved: dict[int, float] = defaultdict(float, _by_settings(fixes, chosen, viewer))
    for trial, runs in _in_view(fixes.trials, chosen, viewer):
        if dollars := trial.saved(runs)[0]:
            less = dict.fromkeys(runs, (trial.wasted(trial.before)[0] or 0) / len(trial.before))
            for run in runs.intersection(trial.waste):
                less[run] = max(0.0, less[run] - (trial.wasted({run})[0] or 0))
            scale = dollars / sum(less.values())
            for run, weight in less.items():
                saved[run] += weight * scale
    return saved


def _by_settings(fixes: Working, chosen: Filter, viewer: Viewer) -> dict[int, float]:
    spent = visible.usage(chosen, viewer).values_list("run").annotate(Sum("cost_usd"))
    rows = (row for runs in batches(list(fixes.per_dollar)) for row in spent.filter(run__in=runs))
    return {run: usd * fixes.per_dollar[run] for run, usd in rows if usd}


def _in_view(fixes: Sequence[Trial], chosen: Filter, viewer: Viewer) -> Iterator[tuple[Trial, set[int]]]:
    if not viewer.may_read:
        return iter(())
    if fixes and (chosen.dated or chosen.agent):
        runs = runs_at_work(chosen, viewer)
        return ((trial, trial.after & runs) for trial in fixes)
    return ((trial, trial.after) for trial in fixes)
