"""Note the days of a project whose figures have changed, so that their rollups are made again.

Whatever writes `Dated` rows, or a run's project, agent or person, must do so within `changing`.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ingest.models import UNDATED, Dated
from ingest.store.database import batches, execute, slots

_MARK = f"""
    INSERT INTO ingest_staleday (project_id, day)
    SELECT project_id, COALESCE(day, '{UNDATED}') FROM ({{rows}}) AS dated JOIN ingest_run ON id = run_id
    WHERE TRUE ON CONFLICT DO NOTHING
"""  # without the WHERE, SQLite would take ON CONFLICT for a part of the join
_RUNS_AT_ONCE = 200  # each is a parameter for each table


def mark(runs: Collection[int]) -> None:
    """Mark the days on which these runs now have rows. Call it while `writing`."""
    tables = [model._meta.db_table for model in Dated.__subclasses__()]
    for batch in batches(list(runs), _RUNS_AT_ONCE):
        rows = (f"SELECT run_id, day FROM {table} WHERE run_id IN {slots(batch)}" for table in tables)
        execute(_MARK.format(rows=" UNION ".join(rows)), *[*batch] * len(tables))


@contextmanager
def changing(runs: Collection[int]) -> Iterator[None]:
    """Mark the days that these runs have before a change, and after it. Use it while `writing`."""
    mark(runs)
    yield
    mark(runs)
