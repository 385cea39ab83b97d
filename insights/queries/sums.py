"""Sum the figures of a rollup for a filter. It gives what summing the runs' own rows would.

It reads rolled months and days, and the runs' rows only for days that are stale. A page sums many rollups,
so the SQL is put together from parts that are built once.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from django.db.models import Q

from ingest.models import UNDATED
from ingest.store.database import among, execute
from insights.accounts.access import Viewer
from insights.models import ALL_PROJECTS
from insights.pipeline.rolled import (
    BY_INSIGHT,
    ID_LISTS,
    USAGE,
    WASTE,
    Rollup,
    as_select,
    id_set,
    total_of,
)
from insights.queries import covering, visible
from insights.queries.filters import Filter

_MOST_STALE_DAYS = 200  # to name in a query. With more, rollups would save little
_SELECTS_KEPT = 256  # several times as many as all pages use with one filter

_Rows = list[tuple[Any, ...]]
_Sql = tuple[str, tuple[Any, ...]]  # with its parameters


def sums(
    rollup: Rollup,
    keys: Sequence[str],
    figures: Sequence[str],
    chosen: Filter,
    viewer: Viewer,
    where: Q | None = None,
    but_runs: Collection[int] = (),
) -> _Rows:
    """Give a row for each value of the keys, with those and then the figures. With no keys there is one row.

    Keys are among the rollup's own, "project", "agent" and "day", and `where` may use the rollup's own.
    Counts are 0 and dollars None where there are none, and ids come as a set. `but_runs` are left out.
    A filter that is `remembering` does not ask again for figures that it has had by the same keys.
    """
    where = where or Q()
    if but_runs:
        return _read(rollup, keys, figures, chosen, viewer, where, but_runs)
    known: dict[tuple[str, ...], _Rows] = chosen.once_for_it((sums, rollup, *keys, viewer, where), dict)
    wanted = (*keys, *figures)
    for columns, rows in known.items():
        if set(wanted) <= set(columns):
            places = [columns.index(name) for name in wanted]
            return [tuple([row[place] for place in places]) for row in rows]
    known[wanted] = _read(rollup, keys, figures, chosen, viewer, where, ())
    return list(known[wanted])


def _read(
    rollup: Rollup,
    keys: Sequence[str],
    figures: Sequence[str],
    chosen: Filter,
    viewer: Viewer,
    where: Q,
    but_runs: Collection[int],
) -> _Rows:
    columns = (*keys, *figures)
    parts = list(_parts(rollup, columns, chosen, viewer, where, but_runs))
    summed = " UNION ALL ".join(sql for sql, _ in parts)
    totals = ", ".join((*keys, *(total_of(rollup.table, figure) for figure in figures)))
    grouped = f"GROUP BY {', '.join(keys)}" if keys else ""
    parameters = (each for _, own in parts for each in own)
    rows = execute(f"SELECT {totals} FROM ({summed}) AS summed {grouped}", *parameters)
    readers = [_READERS.get(name) for name in columns]
    if not (rows and any(readers)):
        return rows
    values = zip(readers, zip(*rows, strict=True), strict=True)
    return list(zip(*(map(read, each) if read else each for read, each in values), strict=True))


def total(rollup: Rollup, figures: Sequence[str], chosen: Filter, viewer: Viewer) -> dict[str, Any]:
    """Give these figures by name, undivided."""
    return dict(zip(figures, sums(rollup, (), figures, chosen, viewer)[0], strict=True))


def runs_at_work(chosen: Filter, viewer: Viewer) -> set[int]:
    """Give the ids of everybody's runs that were at work in the period. Leave the set as it is."""
    runs: set[int] = total(USAGE, ["runs"], chosen, viewer)["runs"]
    return runs


def _parts(
    rollup: Rollup,
    columns: tuple[str, ...],
    chosen: Filter,
    viewer: Viewer,
    where: Q,
    but_runs: Collection[int],
) -> Iterator[_Sql]:
    """Select these columns in parts that together hold each figure once."""
    narrowed = visible.of_insights(chosen) if rollup.table is WASTE.table else Q()
    if narrowed:
        rollup = BY_INSIGHT.get(rollup, rollup)
    projects = visible.project_ids(chosen, viewer)
    first, last = covering.ends_of(chosen)

    def part(is_rolled: bool, *conditions: str) -> _Sql:
        sql, parameters = _select(rollup, is_rolled, columns, where, narrowed)
        if not viewer.may_read:
            conditions += ("FALSE",)
        if chosen.agent:
            conditions, parameters = (*conditions, "agent = %s"), (*parameters, chosen.agent)
        return f"{sql} WHERE {' AND '.join(conditions)}", parameters

    behind = visible.stale_days(chosen, viewer) | _days_of(but_runs, rollup)
    stale = {day for day in behind if first <= day <= last}
    other_runs = f"NOT {among('run', but_runs)}"
    if len(stale) > _MOST_STALE_DAYS:
        period = covering.between(first, last) if chosen.dated else "TRUE"
        yield part(False, period, other_runs, _of_projects("project", projects))
        return
    if stale:
        # The sum keeps the database from starting at a project's runs, where it should start at these days.
        yield part(False, covering.on(stale), other_runs, _of_projects("project + 0", projects))

    if projects is None and rollup.has_all_projects and "project" not in columns:
        whose = f"project = {ALL_PROJECTS}"
    elif projects is None and not (narrowed or "run" in rollup.keys):  # those have indexes of their own
        whose = among("project", _all_projects(chosen))  # by which the index leads to the days
    else:
        whose = _of_projects("project", projects)
    for span in covering.spans(first, last, stale, by_month=rollup.has_months and "day" not in columns):
        yield part(True, f"rollup = {rollup.number}", span, whose)


def _all_projects(chosen: Filter) -> list[int]:
    return chosen.once(_all_projects, lambda: [each for (each,) in execute("SELECT id FROM ingest_project")])


def _of_projects(column: str, projects: Collection[int] | None) -> str:
    return "TRUE" if projects is None else among(column, projects)


def _days_of(runs: Collection[int], rollup: Rollup) -> set[date]:
    """Find the days on which these runs have rows that a rollup sums."""
    if not runs:
        return set()
    sql, parameters = _select(rollup, False, ("day",), Q(), Q())
    rows = execute(f"{sql} WHERE {among('run', runs)} GROUP BY day", *parameters)
    return {_day(day) or UNDATED for (day,) in rows}


@lru_cache(_SELECTS_KEPT)
def _select(rollup: Rollup, is_rolled: bool, columns: tuple[str, ...], where: Q, insights: Q) -> _Sql:
    """Select these columns of a rollup's own rows, or of those that it sums. Conditions can follow."""
    rows, placing = (
        (rollup.table._default_manager, ("rollup", "span")) if is_rolled else (rollup.rows, ("run",))
    )
    every = list(dict.fromkeys((*columns, *placing, "day", "project", "agent")))
    sql, parameters = as_select(visible.with_insight(rows.filter(where), insights), every)
    named = f"WITH named ({', '.join(every)}) AS ({sql}) SELECT * FROM named"
    return f"SELECT {', '.join(columns)} FROM ({named}) AS part", parameters


def _day(value: date | str | None) -> date | None:
    day = date.fromisoformat(value) if isinstance(value, str) else value
    return None if day == UNDATED else day


def _time(value: datetime | str | None) -> datetime | None:
    return datetime.fromisoformat(f"{value}Z") if isinstance(value, str) else value


# SQLite gives days and times as text.
_READERS: dict[str, Callable[[Any], Any]] = {"day": _day, "first_seen": _time, "last_seen": _time}
_READERS |= dict.fromkeys(ID_LISTS, id_set)
