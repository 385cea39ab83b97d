"""Pick the runs that a fix is judged on: those like the ones that had its problem, before it and after."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import F, Q

from ingest.store.database import among, batches, execute, rows_of, slots
from insights.models import Finding, Insight
from insights.pipeline.rolled import id_list, id_set
from insights.pipeline.verdict import Sample, Verdict, verdict

# The rate before is that of the latest runs: a problem that faded long ago is not the fix's doing.
RUNS_BEFORE = 200

Waste = tuple[float | None, int]  # dollars, if there is a price, and tokens

_FIXES_AT_ONCE = 40  # in one query, which has some ten parameters for each
# One pass over two indexes, where a look at each run's analysis would take most of a trial's time.
_UNANALYSED = "SELECT id FROM ingest_run EXCEPT SELECT run_id FROM insights_analysis ORDER BY 1"


class _Found(NamedTuple):
    """A finding, with what is needed of its run."""

    run: int
    waste_usd: float | None
    waste_tokens: int
    agent: str
    parent_key: str
    step_count: int
    is_placed: bool  # the run is dated, and in the insight's project
    began_before: bool  # the fix
    is_after: bool  # the finding itself


_FOUND: tuple[Any, ...] = (
    *("run", "waste_usd", "waste_tokens", "run__agent", "run__parent_key", "run__step_count"),
    Q(run__project=F("insight__project"), run__started_at__isnull=False),
    Q(run__started_at__lte=F("insight__fixed_at")),
    Q(at__gt=F("insight__fixed_at")),
)


class _Sort(NamedTuple):
    """What a fix's runs have in common with those that had its problem."""

    agents: frozenset[str]
    are_main: frozenset[bool]  # and not subagents
    ahead: frozenset[int]  # the runs that count as earlier, whatever their dates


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
    """Give a trial for each of these insights that was fixed. A few queries serve many of them."""
    for fixed in batches([each for each in insights if each.fixed_at], _FIXES_AT_ONCE):
        # Folded findings count too: the problem is still there, though another insight speaks for it.
        found: dict[str, list[_Found]] = defaultdict(list)
        for insight_id, *row in rows_of(
            Finding.objects.filter(insight__in=fixed).values_list("insight", *_FOUND)
        ):
            found[insight_id].append(_Found._make(row))
        unanalysed = _unanalysed()
        begun = [_without_runs(each, found[each.id], unanalysed) for each in fixed]
        by_sort = defaultdict(list)
        for place, (trial, affected) in enumerate(begun):
            by_sort[_sort_of(trial.insight, affected)].append((place, *_limits(trial.insight, affected)))
        selects = [_runs_like(sort, limits, unanalysed) for sort, limits in by_sort.items()]
        sql = " UNION ALL ".join(sql for sql, _ in selects)
        rows = sorted(execute(sql, *(each for _, parameters in selects for each in parameters)))
        for (trial, _), (_, before, after) in zip(begun, rows, strict=True):
            yield trial._replace(before=id_set(before), after=id_set(after))


def _unanalysed() -> set[int]:
    """Find the runs that have no analysis yet. Counting is quicker, and there are seldom any."""
    [(count,)] = execute(
        "SELECT (SELECT COUNT(*) FROM ingest_run) - (SELECT COUNT(*) FROM insights_analysis)"
    )
    return {run for (run,) in execute(_UNANALYSED)} if count else set()


def _without_runs(
    insight: Insight, found: Sequence[_Found], unanalysed: set[int]
) -> tuple[Trial, list[_Found]]:
    """Begin a trial, and list the findings in its runs from before the fix."""
    ahead = set(insight.runs_ahead)  # whatever their dates say, they were there before the fix
    waste: dict[int, list[Waste]] = defaultdict(list)
    straddling, affected = set(), []
    for each in found:
        is_comparable = each.is_placed and each.run not in unanalysed
        if each.is_after and is_comparable and each.began_before and each.run not in ahead:
            straddling.add(each.run)
            continue
        waste[each.run].append((each.waste_usd, each.waste_tokens))
        if is_comparable and (each.began_before or each.run in ahead):
            affected.append(each)
    return Trial(insight, set(), set(), waste, len(straddling)), affected


def _sort_of(insight: Insight, affected: Collection[_Found]) -> _Sort:
    agents, are_main = {each.agent for each in affected}, {not each.parent_key for each in affected}
    return _Sort(frozenset(agents), frozenset(are_main), frozenset(insight.runs_ahead))


def _limits(insight: Insight, affected: Collection[_Found]) -> tuple[object, ...]:
    """Give the project of a fix's runs, their fewest steps, and the times between which it was in force."""
    # Half, since a run is shorter without the problem.
    shortest = math.ceil(min((each.step_count for each in affected), default=0) / 2)
    until = insight.reopened_at or datetime.max.replace(tzinfo=UTC)
    return insight.project_id, shortest, _as_stored(insight.fixed_at), _as_stored(until)


def _runs_like(sort: _Sort, fixes: Sequence[Sequence[object]], unanalysed: set[int]) -> tuple[str, list[Any]]:
    """Write the SQL that lists the runs before and after each fix, and give its parameters.

    A fix is its place and its `_limits`. Those of one sort share a statement, as planning is half its time.
    """
    alike = f"""
        FROM ingest_run WHERE project_id = fix.project AND step_count >= fix.shortest
        AND agent IN {slots(sort.agents)} AND (parent_key = '') IN {slots(sort.are_main)}
        AND started_at IS NOT NULL AND NOT {among("id", unanalysed)}
    """
    ahead = among("id", sort.ahead)
    earlier = f"(started_at <= fix.since OR {ahead})" if sort.ahead else "started_at <= fix.since"
    later = f"started_at > fix.since AND started_at <= fix.until AND NOT {ahead}"
    latest = f"SELECT id {alike} AND {earlier} ORDER BY started_at DESC, id DESC LIMIT {RUNS_BEFORE}"
    ids = id_list("CAST(id AS TEXT)")
    sql = f"""SELECT * FROM (
        WITH fix (place, project, shortest, since, until) AS (VALUES {", ".join(map(slots, fixes))})
        SELECT place, (SELECT {ids} FROM ({latest}) AS latest) AS earlier,
        (SELECT {ids} {alike} AND {later}) AS later FROM fix
    ) AS listed"""
    return sql, [*chain(*fixes), *2 * [*sort.agents, *sort.are_main]]


def _as_stored(moment: datetime | None) -> object:
    return connection.ops.adapt_datetimefield_value(moment)
