"""The stage that builds a run from its pieces, such as spans."""

from django.db.models import QuerySet

from ingest.models import Assembly
from ingest.store import Stored, pieces, writing
from insights.pipeline.arrivals import analyse
from insights.pipeline.stage import Attempt, Stage


def _version() -> str:
    return "1"


def _stale(_: Stage) -> QuerySet[Assembly]:
    return Assembly.objects.filter(stale=True)


def _assemble(attempt: Attempt) -> None:
    assembly = _stale(attempt.stage).select_related("run").filter(id=attempt.id).first()
    stored = assembly and pieces.assemble(assembly)
    with writing():
        attempt.finish()
    if isinstance(stored, Stored):
        analyse(stored)


ASSEMBLE = Stage("assemble", Assembly, _version, _assemble, _stale)
