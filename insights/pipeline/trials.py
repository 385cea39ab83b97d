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


class Trial(NamedTuple):
    """An insight's comparable runs, and the waste in those that it affected."""

    insight: Insight
    before: set[int]
    after: set[int]
    waste: dict[int, list[Waste]]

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
    waste: dict[str, dict[int, list[Waste]]] = defaultdict(lambda: defaultdict(list))
    for insight_id, run, usd, tokens in findings.values_list("insight", "run", "waste_usd", "waste_tokens"):
        waste[insight_id][run].append((usd, tokens))
    by_project = _oldest_first({insight.project_id for insight in insights})
    for insight in insights:
        if insight.fixed_at:
            runs, affected = by_project.get(insight.project_id, []), waste[insight.id]
            cut = bisect_right(runs, insight.fixed_at, key=_Run.started_at)
            alike = _like([run for run in runs[:cut] if run.id in affected])
            before = islice(alike(reversed(runs[:cut])), RUNS_BEFORE)
            yield Trial(insight, set(before), set(alike(runs[cut:])), affected)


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
