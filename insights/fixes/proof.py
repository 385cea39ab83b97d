"""How often an insight's problem showed in comparable runs, before its fix and after."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Sum
from msgspec import Struct

from ingest.actions import Action
from ingest.actions.shapes import shape_of, unwrapped
from ingest.actions.syntax import parse
from ingest.models import Run, Step
from insights.fixes import fix_for
from insights.fixes.verdict import Tally, Verdict, interval, verdict
from insights.models import Finding, Insight, Status
from insights.reporting.filters import Filter

# The rate before is that of the latest runs: a problem that faded long ago is not the fix's doing.
RUNS_BEFORE = 200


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


class _Run(NamedTuple):
    id: int
    project: int
    agent: str
    parent_key: str
    step_count: int
    started_at: datetime


class _Waste(NamedTuple):
    usd: float | None
    tokens: int


class _Trial(NamedTuple):
    """An insight's comparable runs, and the waste in those that it affected."""

    before: list[int]
    after: list[int]
    waste: dict[int, _Waste]

    def tally(self, runs: Collection[int]) -> Tally:
        return Tally(len(self.waste.keys() & runs), len(runs))

    def verdict(self) -> Verdict:
        return verdict(self.tally(self.before), self.tally(self.after))

    def wasted(self, runs: Collection[int]) -> _Waste:
        each = [self.waste[run] for run in self.waste.keys() & runs]
        priced = [waste.usd for waste in each if waste.usd is not None]
        return _Waste(sum(priced) if priced else None, sum(waste.tokens for waste in each))

    def saved(self, runs: Collection[int]) -> _Waste:
        """What these later runs would have wasted at the earlier rate, less what they did waste."""
        before, after, scale = self.wasted(self.before), self.wasted(runs), len(runs) / len(self.before)
        usd = None if before.usd is None else max(0.0, before.usd * scale - (after.usd or 0))
        return _Waste(usd, max(0, round(before.tokens * scale) - after.tokens))


def proof_of(insight: Insight) -> Proof | None:
    """None until it has been marked as fixed."""
    if insight.fixed_at is None or insight.status == Status.FALSE_ALARM:
        return None
    (trial,) = _trials([insight])
    judged = trial.verdict()
    saved = trial.saved(trial.after) if judged is Verdict.WORKED else _Waste(0.0, 0)
    before, after = _rate(trial.tally(trial.before)), _rate(trial.tally(trial.after))
    return Proof(judged, insight.fixed_at, before, after, saved.usd, saved.tokens, _script_runs(insight))


def _script_runs(insight: Insight) -> int | None:
    scripts = (
        [file for file in fix_for(insight).files if file.executable] if insight.kind == "routine" else []
    )
    if not scripts:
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


def savings(chosen: Filter) -> float:
    """The dollars that fixes which worked have saved in the runs that the filter lets through."""
    fixed = Insight.objects.filter(listed=True, fixed_at__isnull=False).exclude(status=Status.FALSE_ALARM)
    if chosen.project:
        fixed = fixed.filter(project__in=Filter(project=chosen.project).runs().values("project"))
    if chosen.kinds:
        fixed = fixed.filter(kind__in=chosen.kinds)
    if chosen.severities:
        fixed = fixed.filter(severity__in=chosen.severities)
    insights = list(fixed.only("project", "fixed_at"))
    worked = [trial for trial in _trials(insights) if trial.verdict() is Verdict.WORKED]
    if not worked:
        return 0.0
    in_view = set(chosen.runs().filter(project__in=fixed.values("project")).values_list("id", flat=True))
    return sum(trial.saved(in_view.intersection(trial.after)).usd or 0 for trial in worked)


def _rate(tally: Tally) -> Rate:
    return Rate(tally.runs, tally.affected, tally.rate if tally.runs else None, *interval(tally))


def _trials(insights: Sequence[Insight]) -> Iterator[_Trial]:
    # Folded findings count too: the problem is still there, though another insight speaks for it.
    findings = Finding.objects.filter(insight__in=insights).values_list("insight", "run")
    waste: dict[str, dict[int, _Waste]] = defaultdict(dict)
    for insight_id, run, usd, tokens in findings.annotate(Sum("waste_usd"), Sum("waste_tokens")):
        waste[insight_id][run] = _Waste(usd, int(tokens))
    analysed = Run.objects.filter(
        project__in={insight.project_id for insight in insights}, stale=False, started_at__isnull=False
    )
    runs = defaultdict(list)
    for row in map(_Run._make, analysed.order_by("started_at", "id").values_list(*_Run._fields)):
        runs[row.project].append(row)
    for insight in insights:
        if insight.fixed_at:
            yield _trial(runs[insight.project_id], insight.fixed_at, waste[insight.id])


def _trial(runs: Sequence[_Run], fixed_at: datetime, waste: dict[int, _Waste]) -> _Trial:
    """Comparable runs are like those that had the problem: by agent, as subagents or not, and long enough."""
    affected = [run for run in runs if run.id in waste and run.started_at <= fixed_at]
    agents, subagent = {run.agent for run in affected}, {bool(run.parent_key) for run in affected}
    # Half, since a run is shorter without the problem.
    shortest = min((run.step_count for run in affected), default=0) / 2
    alike = [
        r for r in runs if r.step_count >= shortest and r.agent in agents and bool(r.parent_key) in subagent
    ]
    before = [run.id for run in alike if run.started_at <= fixed_at]
    return _Trial(before[-RUNS_BEFORE:], [run.id for run in alike[len(before) :]], waste)
