"""Pick the runs that a fix is judged on: those like the ones that had its problem, before it and after."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby, islice, starmap
from operator import attrgetter
from typing import NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast
from msgspec import Struct

from ingest.models import Run
from insights.models import Finding, Insight
from insights.pipeline.verdict import Sample, Verdict, verdict

# The rate before is that of the latest runs: a problem that faded long ago is not the fix's doing.
RUNS_BEFORE = 200

Waste = tuple[float | None, int]  # dollars, if there is a price, and tokens


class _Run(Struct, gc=False):
    id: int
    project: int
    agent: str
    parent_key: str
    step_count: int
    started: str  # in UTC. Few are looked at, and making a time of each would take longer than all the rest

    def started_at(self) -> datetime:
        return datetime.fromisoformat(self.started).replace(tzinfo=UTC)


class _Found(NamedTuple):
    run: int
    at: datetime | None
    waste_usd: float | None
    waste_tokens: int


class Trial(NamedTuple):
    """An insight's comparable runs, and the waste in those that it affected."""

    insight: Insight
    before: set[int]
    after: set[int]
    waste: dict[int, list[Waste]]
    straddling: int  # runs that began before the fix and had the problem after it. That waste is left out

    def sample(self, runs: set[int]) -> Sample:
        return Sample(len(runs.intersection(self.waste)), len(runs))

    def verdict(self) -> Verdict:
        return verdict(self.sample(self.before), self.sample(self.after))

    def wasted(self, runs: set[int]) -> Waste:
        each = [waste for run in runs.intersection(self.waste) for waste in self.waste[run]]
        priced = [usd for usd, _ in each if usd is not None]
        return math.fsum(priced) if priced else None, sum(tokens for _, tokens in each)

    def saved(self, runs: set[int]) -> Waste:
        """Give what these later runs would have wasted at the earlier rate, less what they did waste."""
        (usd, tokens), (later_usd, later_tokens) = self.wasted(self.before), self.wasted(runs)
        scale = len(runs) / len(self.before)
        return usd and max(0.0, usd * scale - (later_usd or 0)), max(0, round(tokens * scale) - later_tokens)


def trials(insights: Sequence[Insight]) -> Iterator[Trial]:
    """Give a trial for each of these insights that was fixed, in two queries."""
    # Folded findings count too: the problem is still there, though another insight speaks for it.
    findings = Finding.objects.filter(insight__in=insights)
    found: dict[str, list[_Found]] = defaultdict(list)
    for insight_id, *row in findings.values_list("insight", *_Found._fields):
        found[insight_id].append(_Found._make(row))
    by_project = _oldest_first({insight.project_id for insight in insights})
    for insight in insights:
        if insight.fixed_at:
            yield _trial(insight, insight.fixed_at, by_project.get(insight.project_id, []), found[insight.id])


def _trial(insight: Insight, fixed_at: datetime, runs: list[_Run], found: Sequence[_Found]) -> Trial:
    cut = bisect_right(runs, fixed_at, key=_Run.started_at)
    end = bisect_right(runs, insight.reopened_at, key=_Run.started_at) if insight.reopened_at else len(runs)
    earlier, later = runs[:cut], runs[cut:end]
    if ahead := set(insight.runs_ahead):  # whatever their dates say, they were there before the fix
        earlier += [run for run in runs[cut:] if run.id in ahead]
        later = [run for run in later if run.id not in ahead]
    begun = {run.id for run in earlier} - ahead
    waste: dict[int, list[Waste]] = defaultdict(list)
    straddling = set()
    for each in found:
        if each.at and each.at > fixed_at and each.run in begun:
            straddling.add(each.run)
        else:
            waste[each.run].append((each.waste_usd, each.waste_tokens))
    alike = _like([run for run in earlier if run.id in waste])
    before = islice(alike(reversed(earlier)), RUNS_BEFORE)
    return Trial(insight, set(before), set(alike(later)), waste, len(straddling))


def _oldest_first(projects: set[int]) -> dict[int, list[_Run]]:
    analysed = Run.objects.filter(project__in=projects, analysis__isnull=False, started_at__isnull=False)
    in_order = analysed.order_by("project", "started_at", "id")
    rows = in_order.annotate(started=Cast("started_at", TextField())).values_list(*_Run.__struct_fields__)
    return {project: list(runs) for project, runs in groupby(starmap(_Run, rows), attrgetter("project"))}


def _like(affected: Sequence[_Run]) -> Callable[[Iterable[_Run]], Iterator[int]]:
    """Make a function that picks the runs like these: by agent, as subagents or not, and long enough."""
    agents, are_main = {run.agent for run in affected}, {not run.parent_key for run in affected}
    # Half, since a run is shorter without the problem.
    shortest = math.ceil(min((run.step_count for run in affected), default=0) / 2)
    return lambda runs: (
        run.id
        for run in runs
        if run.step_count >= shortest and run.agent in agents and (not run.parent_key) in are_main
    )
