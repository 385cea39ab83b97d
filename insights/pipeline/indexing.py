"""The stage that indexes a run for search from its stored text. Saving a run indexes it without this."""

from ingest.models import Run, UnindexedRun
from ingest.store import writing
from ingest.store.database import execute
from ingest.store.search import entries
from insights.pipeline.stage import Attempt, Id, Stage


def _index(attempt: Attempt) -> None:
    made = [entry for row in Run.objects.filter(id=attempt.id) for entry in entries.lacking(row)]
    with writing():
        if attempt.is_current():
            entries.replace(attempt.id, made)
            UnindexedRun.objects.filter(run=attempt.id).delete()
            attempt.stage.records([attempt.id]).delete()  # `UnindexedRun` alone says what is due
            attempt.finished = True


def _version() -> str:
    return "1"


def _waiting(stage: Stage) -> list[Id]:
    return [run for (run,) in execute("SELECT run_id FROM ingest_unindexedrun")]


INDEX = Stage("index", Run, _version, _index, _waiting)
