"""The stage that builds a run from its pieces, such as spans."""

from ingest.formats import SOURCES, readings
from ingest.models import Assembly
from ingest.store import Stored, key_of, pieces, writing
from ingest.trace.reading import FIRST_VERSIONS
from insights.pipeline.arrivals import analyse
from insights.pipeline.stage import Attempt, Id, Stage, unrecorded


def _versions() -> dict[str, tuple[int, int]]:
    return {name: readings.current(name).versions for name, source in SOURCES.items() if source.assemble}


def _version() -> str:
    return key_of(_versions())


def _waiting(stage: Stage) -> list[Id]:
    """Find those with new pieces. One that has no record was built by the first versions."""
    stale = list(Assembly.objects.filter(stale=True).values_list("id", flat=True))
    return stale if set(_versions().values()) == {FIRST_VERSIONS} else stale + unrecorded(stage)


def _assemble(attempt: Attempt) -> None:
    assembly = Assembly.objects.select_related("run").filter(id=attempt.id).first()
    stored = assembly and pieces.assemble(assembly)
    with writing():
        attempt.finish()
    if isinstance(stored, Stored):
        analyse(stored)


ASSEMBLE = Stage("assemble", Assembly, _version, _assemble, _waiting)
