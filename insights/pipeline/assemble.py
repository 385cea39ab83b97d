"""The stage that builds a run from its pieces, such as spans, and the job that does it as they arrive."""

from dataclasses import replace
from threading import RLock

from ingest.formats import SOURCES, readings
from ingest.jobs import queue
from ingest.models import Assembly
from ingest.store import Stored, key_of, pieces, writing
from ingest.store.database import execute, select
from ingest.store.extending import Extended
from ingest.trace.reading import FIRST_VERSIONS
from insights.pipeline import pacing
from insights.pipeline.arrivals import ANALYSING, COMPARING, LARGE_RUN, analyse, follow_up
from insights.pipeline.refreshing import refresh
from insights.pipeline.runner import OnProgress, run_all, run_due
from insights.pipeline.stage import Attempt, Id, Stage, unrecorded

ASSEMBLING = "assemble"  # the stage's name, the kind of the job, and the task of a large run
# The task of a large session's telemetry that is matched with its logs. Those have put its steps on the page.
MATCHING = "match"

# A worker's two threads take turns, since each would take the other's open attempt for one that had died.
_assembling = RLock()

_HAS_MORE_PIECES = "SELECT 1 FROM ingest_piece WHERE assembly_id = %s LIMIT 1 OFFSET %s"
_OF_RUN = "FROM ingest_run WHERE id = (SELECT run_id FROM ingest_assembly WHERE id = %s)"
_PROJECT = f"SELECT project_id {_OF_RUN}"
_HAS_LOG = f"SELECT 1 {_OF_RUN} AND (global_keys OR parent_id <> '')"


def _versions() -> dict[str, tuple[int, int]]:
    return {name: readings.current(name).versions for name, source in SOURCES.items() if source.assemble}


def _version() -> str:
    return key_of(_versions())


def _stale(_: Stage) -> list[Id]:
    """Find those with new pieces. The ORM would write a condition for which SQLite uses no index."""
    return [each for (each,) in execute("SELECT id FROM ingest_assembly WHERE stale = %s", True)]


def _waiting(stage: Stage) -> list[Id]:
    """Find those with new pieces. One that has no record was built by the first versions."""
    is_first = set(_versions().values()) == {FIRST_VERSIONS}
    return _stale(stage) + ([] if is_first else unrecorded(stage))


def _build(attempt: Attempt, is_live: bool) -> Stored | Extended | None:
    """Build a run, and give it if it changed. One from a file is held in memory only once it has grown."""
    assembly = next(iter(select(Assembly, "id = %s", attempt.id)), None)
    may_grow = is_live or bool(assembly and assembly.stale and assembly.run_id)
    result = assembly and pieces.assemble(assembly, may_grow)
    with writing():
        attempt.finish()
    return result if isinstance(result, Stored | Extended) else None


def _build_and_analyse(attempt: Attempt) -> None:
    if stored := _build(attempt, is_live=False):
        if stored.row.id in pacing.resting(ANALYSING):
            follow_up(stored.row)
        elif isinstance(stored, Stored):  # any other is not in memory, and the later stages load it
            analyse(stored)


def _build_and_follow_up(attempt: Attempt) -> None:
    stored = _build(attempt, is_live=True)
    if isinstance(stored, Stored) and stored.row.revision == 1 and stored.row.step_count < LARGE_RUN:
        analyse(stored)  # while it is in memory. Most traces are short, and come whole
        follow_up(stored.row, here=False)
    elif stored:
        follow_up(stored.row)
    else:  # telemetry that makes no run of its own may have changed its log's, or withdrawn an earlier one
        with writing():
            for (project,) in execute(_PROJECT, attempt.id):
                pacing.note(COMPARING, project)


ASSEMBLE = Stage(ASSEMBLING, Assembly, _version, _build_and_analyse, _waiting)
_ON_ARRIVAL = replace(ASSEMBLE, work=_build_and_follow_up, waiting=_stale)


def assemble_soon() -> None:
    queue.enqueue(ASSEMBLING, key=ASSEMBLING)


def assemble_all(on_progress: OnProgress) -> None:
    with _assembling:
        run_due(ASSEMBLE, on_progress)


def assemble_arrivals(on_progress: OnProgress = lambda: None) -> None:
    """Bring the runs that have new pieces up to date: a small one at once, and a large one in its turn.

    All that follows from a run is done at its own pace, so this costs the same in a store of any size.
    """
    resting = pacing.resting(ASSEMBLING) | pacing.resting(MATCHING)
    small = []
    for each in sorted(set(_ON_ARRIVAL.due()) - resting):
        if execute(_HAS_MORE_PIECES, each, LARGE_RUN):
            task = MATCHING if execute(_HAS_LOG, each) else ASSEMBLING
            with writing():
                pacing.note(task, each)
            pacing.take_turn(task, each, [assemble_followed])
            on_progress()
        else:
            small.append(each)
    if small:
        with _assembling:
            run_all(_ON_ARRIVAL, small, on_progress)
        refresh()
    pacing.book()


def assemble_followed(assembly: int) -> None:
    with _assembling:
        if assembly in _ON_ARRIVAL.due():
            run_all(_ON_ARRIVAL, [assembly])
