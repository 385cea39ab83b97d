"""How often an insight's problem showed in comparable runs, before its fix and after."""

from datetime import datetime

from msgspec import Struct

from ingest.actions import Action
from ingest.actions.shapes import shape_of, unwrapped
from ingest.actions.syntax import parse
from ingest.models import Run, Step
from insights.fixes import fix_for
from insights.models import Insight, Status
from insights.pipeline.trials import trials
from insights.pipeline.verdict import Sample, Verdict, interval


class Rate(Struct, frozen=True):
    runs: int
    affected: int
    rate: float | None
    low: float
    high: float


class Proof(Struct, frozen=True):
    verdict: Verdict
    fixed_at: datetime
    before: Rate
    after: Rate
    saved_usd: float | None  # nothing unless it worked; null where there is no price
    saved_tokens: int
    script_runs: int | None = None  # runs since the fix that called its script, if it has one


def proof_of(insight: Insight) -> Proof | None:
    """Compare the runs before an insight's fix with those after. None until it is marked as fixed."""
    if insight.fixed_at is None or insight.status == Status.FALSE_ALARM:
        return None
    (trial,) = trials([insight])
    judged = trial.verdict()
    saved = trial.saved(trial.after) if judged is Verdict.WORKED else (0.0, 0)
    before, after = _rate(trial.sample(trial.before)), _rate(trial.sample(trial.after))
    return Proof(judged, insight.fixed_at, before, after, *saved, _script_runs(insight))


def _script_runs(insight: Insight) -> int | None:
    if not (scripts := [file for file in fix_for(insight).files if file.executable]):
        return None
    later = Run.objects.filter(project=insight.project_id, started_at__gt=insight.fixed_at)
    steps = Step.objects.filter(run__in=later, action=Action.RUN, inherited=False)
    calls = steps.filter(target__contains=scripts[0].name).values_list("run", "target")
    return len({run for run, command in calls if _calls(command, scripts[0].name)})


def _calls(command: str, script: str) -> bool:
    """Whether it runs the script in earnest, rather than `chmod` or `git add` on it."""
    return any(
        script in shape_of(unwrapped(each.words))[0] and "--dry-run" not in each.words
        for each in parse(command)
        if each.words
    )


def _rate(sample: Sample) -> Rate:
    return Rate(sample.runs, sample.affected, sample.rate if sample.runs else None, *interval(sample))
