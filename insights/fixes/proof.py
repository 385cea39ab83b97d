"""How often an insight's problem showed in comparable runs, before its fix and after."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice, starmap
from typing import NamedTuple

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


class _Run(Struct, gc=False):
    id: int
    project: int
    agent: str
    parent_key: str
    step_count: int
    started_at: datetime


_Waste = tuple[float | None, int]  # dollars, if there is a price, and tokens


class _Trial(NamedTuple):
    """An insight's comparable runs, and the waste in those that it affected."""

    before: set[int]
    after: set[int]
    waste: dict[int, list[_Waste]]

    def tally(self, runs: set[int]) -> Tally:
        return Tally(len(runs.intersection(self.waste)), len(runs))

    def verdict(self) -> Verdict:
        return verdict(self.tally(self.before), self.tally(self.after))

    def wasted(self, runs: set[int]) -> _Waste:
        each = [waste for run in runs.intersection(self.waste) for waste in self.waste[run]]
        priced = [usd for usd, _ in each if usd is not None]
        return math.fsum(priced) if priced else None, sum(tokens for _, tokens in each)

    def saved(self, runs: set[int]) -> _Waste:
        """What these later runs would have wasted at the earlier rate, less what they did waste."""
        (usd, tokens), (later_usd, later_tokens) = self.wasted(self.before), self.wasted(runs)
        scale = len(runs) / len(self.before)
        return usd and max(0.0, usd * scale - (later_usd or 0)), max(0, round(tokens * scale) - later_tokens)


def proof_of(insight: Insight) -> Proof | None:
    """None until it has been marked as fixed."""
    if insight.fixed_at is None or insight.status == Status.FALSE_ALARM:
        return None
    (trial,) = _trials([insight])
    judged = trial.verdict()
    saved = trial.saved(trial.after) if judged is Verdict.WORKED else (0.0, 0)
    before, after = _rate(trial.tally(trial.before)), _rate(trial.tally(trial.after))
    return Proof(judged, insight.fixed_at, before, after, *saved, _script_runs(insight))


def _script_runs(insight: Insight) -> int | None:
    files = fix_for(insight).files if insight.kind == "routine" else ()
    if not (scripts := [file for file in files if file.executable]):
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
    return sum(trial.saved(in_view & trial.after)[0] or 0 for trial in worked)


def _rate(tally: Tally) -> Rate:
    return Rate(tally.runs, tally.affected, tally.rate if tally.runs else None, *interval(tally))


def _trials(insights: Sequence[Insight]) -> Iterator[_Trial]:
    # Folded findings count too: the problem is still there, though another insight speaks for it.
    findings = Finding.objects.filter(insight__in=insights)
    waste: dict[str, dict[int, list[_Waste]]] = defaultdict(lambda: defaultdict(list))
    for insight_id, run, usd, tokens in findings.values_list("insight", "run", "waste_usd", "waste_tokens"):
        waste[insight_id][run].append((usd, tokens))
    analysed = Run.objects.filter(
        project__in={insight.project_id for insight in insights}, stale=False, started_at__isnull=False
    )
    by_project, by_id = defaultdict(list), {}
    for row in starmap(_Run, analysed.order_by("started_at", "id").values_list(*_Run.__struct_fields__)):
        by_project[row.project].append(row)
        by_id[row.id] = row
    for insight in insights:
        if fixed_at := insight.fixed_at:
            runs, affected = by_project[insight.project_id], filter(None, map(by_id.get, waste[insight.id]))
            alike = _like([run for run in affected if run.started_at <= fixed_at])
            cut = bisect_right(runs, fixed_at, key=lambda run: run.started_at)
            before = islice(alike(reversed(runs[:cut])), RUNS_BEFORE)
            yield _Trial(set(before), set(alike(runs[cut:])), waste[insight.id])


def _like(affected: Sequence[_Run]) -> Callable[[Iterable[_Run]], Iterator[int]]:
    """Picks the runs that are like these: by agent, as subagents or not, and long enough."""
    agents, are_main = {run.agent for run in affected}, {not run.parent_key for run in affected}
    # Half, since a run is shorter without the problem.
    shortest = math.ceil(min((run.step_count for run in affected), default=0) / 2)
    return lambda runs: (
        run.id
        for run in runs
        if run.step_count >= shortest and run.agent in agents and (not run.parent_key) in are_main
    )
