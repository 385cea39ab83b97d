"""The stage that rolls a project's figures up by day, its days by month, and both over all projects.

Whatever changes a figure marks its day as stale (`ingest.store.stale_days`), and this stage sums only those
days again. Until it has, queries read the runs' own rows for them, so no figure waits for it.

A rollup keeps the ids of its runs, so that a run of several days counts once.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import cache
from typing import Any

from ingest.models import UNDATED, Dated, Project
from ingest.store import stale_days, writing
from ingest.store.database import execute, slots
from insights.models import ALL_PROJECTS, ContextSpend, Rolled, Span
from insights.pipeline.rolled import ROLLUPS, Rollup, as_select, total_of
from insights.pipeline.stage import Attempt, Id, Stage
from insights.text.days import last_of_month

_BY_TABLE = {each.table: [other for other in ROLLUPS if other.table is each.table] for each in ROLLUPS}
_DAY = f"COALESCE(day, '{UNDATED}')"  # of a run's row. No index has it, so rows are found by their runs
_FEW_ROWS = 30_000  # of context, the largest table that is summed. A page sums that many in about 0.1 s


def _roll_up(attempt: Attempt) -> None:
    """Do a month in each transaction. Its stale days are read again there, as more may have come."""
    project = attempt.id
    for month in _stale_days(project):
        with writing():
            if days := _stale_days(project).get(month):
                _roll_up_days(project, month, days)
    with writing():
        attempt.finish()


def _roll_up_days(project: int, month: date, days: Sequence[date]) -> None:
    """Sum these days of a month again. All projects are summed by the last that has a day or month to do.

    Their old sums stay until then, for a page that has just found those days not to be stale.
    """
    _drop(project, Span.DAY, days)
    _drop(project, Span.MONTH, [month])
    _sum_days(project, days)
    _sum_month(project, month, [each for each in ROLLUPS if each.has_months])
    execute(f"DELETE FROM ingest_staleday WHERE project_id = %s AND day IN {slots(days)}", project, *days)

    of_month = "SELECT DISTINCT day FROM ingest_staleday WHERE day BETWEEN %s AND %s"
    stale = {day for (day,) in execute(of_month, month, last_of_month(month))}
    shared = [each for each in ROLLUPS if each.has_all_projects]
    if done := [day for day in days if day not in stale]:
        _drop(ALL_PROJECTS, Span.DAY, done)
        of_projects = f"project IN (SELECT id FROM ingest_project) AND day IN {slots(done)}"
        _sum_rolled(shared, Span.DAY, "day", ALL_PROJECTS, of_projects, *done)
    if not stale:
        _drop(ALL_PROJECTS, Span.MONTH, [month])
        _sum_month(ALL_PROJECTS, month, shared)


def left_to_the_server(stage: Stage) -> list[int]:
    """List the projects that a command need not roll up, since pages are quick on a store so small."""
    return stage.due() if stage is ROLL_UP and ContextSpend.objects.count() <= _FEW_ROWS else []


def forget_runs(ids: Sequence[int]) -> None:
    """Drop at once the rollups that hold these runs, since they quote them. Call it while `writing`."""
    stale_days.mark(ids)
    for (project,) in execute(f"SELECT DISTINCT project_id FROM ingest_run WHERE id IN {slots(ids)}", *ids):
        for month, days in _stale_days(project).items():
            for whose in (project, ALL_PROJECTS):
                _drop(whose, Span.DAY, days)
                _drop(whose, Span.MONTH, [month])


def _stale_days(project: int) -> dict[date, list[date]]:
    """List a project's stale days, by the first day of their month."""
    by_month = defaultdict(list)
    for (day,) in execute("SELECT day FROM ingest_staleday WHERE project_id = %s", project):
        by_month[day.replace(day=1)].append(day)
    return by_month


def _drop(project: int, span: Span, days: Sequence[date]) -> None:
    wanted = f"project = %s AND day IN {slots(days)}"
    for table, rollups in _BY_TABLE.items():
        execute(f"DELETE FROM {table._meta.db_table} WHERE {_of(rollups, span)} AND {wanted}", project, *days)


def _of(rollups: Iterable[Rollup], span: Span) -> str:
    return f"rollup IN ({_listed(each.number for each in rollups)}) AND span = '{span}'"


def _sum_days(project: int, days: Sequence[date]) -> None:
    if runs := _runs_on(project, days):
        wanted = f"run_id IN ({_listed(runs)}) AND {_DAY} IN {slots(days)}"
        for rollup in ROLLUPS:
            sql, parameters = _day_sums(rollup)
            execute(sql.format(wanted=wanted), *parameters, *days)


def _runs_on(project: int, days: Sequence[date]) -> list[int]:
    """Find a project's runs with rows on these days of one month. It reads no other day's rows."""
    on = f"day IN {slots(days)}" + (" OR day IS NULL" if UNDATED in days else "")
    dated = [f"SELECT run_id FROM {model._meta.db_table} WHERE {on}" for model in Dated.__subclasses__()]
    sql = f"SELECT id FROM ingest_run WHERE id IN ({' UNION '.join(dated)}) AND project_id + 0 = %s"
    return [run for (run,) in execute(sql, *[*days] * len(dated), project)]


@cache
def _day_sums(rollup: Rollup) -> tuple[str, tuple[Any, ...]]:
    """Write the statement that sums a rollup's `{wanted}` rows by day, and give its first parameters."""
    keys, figures = (*rollup.keys, "project", "agent"), _figures(rollup.table)
    select, parameters = as_select(rollup.rows, ("run_id", "day", *keys, *figures))
    totals = (total_of(rollup.table, figure, distinct=True) for figure in figures)
    columns = _columns(rollup.table, *keys, *figures)
    sql = f"""
        INSERT INTO {rollup.table._meta.db_table} (rollup, span, day, {columns})
        WITH summed (run_id, day, {_listed((*keys, *figures))}) AS ({select})
        SELECT {rollup.number}, '{Span.DAY}', {_DAY}, {_listed((*keys, *totals))}
        FROM summed WHERE {{wanted}} GROUP BY {_listed(keys)}, day
    """
    return sql, parameters


def _sum_month(project: int, month: date, rollups: Collection[Rollup]) -> None:
    days = "project = %s AND day BETWEEN %s AND %s"
    _sum_rolled(rollups, Span.MONTH, f"'{month}'", project, days, project, month, last_of_month(month))


def _sum_rolled(
    rollups: Collection[Rollup], span: Span, day: str, project: int, wanted: str, *parameters: object
) -> None:
    """Sum the `wanted` days of these rollups into rows of one span and project. `day` is theirs, in SQL."""
    for table, own in _BY_TABLE.items():
        if chosen := [each for each in own if each in rollups]:
            keys, figures = _columns(table, "rollup", "agent", *_keys(table)), _figures(table)
            totals = _listed(total_of(table, each) for each in figures)
            sql = f"""
                INSERT INTO {table._meta.db_table} (span, day, project, {keys}, {_listed(figures)})
                SELECT '{span}', {day}, {project}, {keys}, {totals}
                FROM {table._meta.db_table} WHERE {_of(chosen, Span.DAY)} AND {wanted}
                GROUP BY {keys} {", day" if span is Span.DAY else ""}
            """
            execute(sql, *parameters)


def _keys(table: type[Rolled]) -> list[str]:
    return sorted({key for rollup in _BY_TABLE[table] for key in rollup.keys})


def _figures(table: type[Rolled]) -> list[str]:
    others = {"id", *(field.name for field in Rolled._meta.fields), *_keys(table)}
    return [field.name for field in table._meta.fields if field.name not in others]


def _columns(table: type[Rolled], *names: str) -> str:
    columns = {field.name: field.column for field in table._meta.fields}
    return _listed(columns[name] for name in names)


def _listed(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))


def _version() -> str:
    return "1"


def _with_stale_days(_: Stage) -> list[Id]:
    return [project for (project,) in execute("SELECT DISTINCT project_id FROM ingest_staleday")]


ROLL_UP = Stage("roll up", Project, _version, _roll_up, _with_stale_days)
