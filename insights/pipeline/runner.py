"""Do a stage's work so that no subject holds up another, even one that kills the process.

An attempt is noted in the store before it begins. One that is later found still open may have died, so its
subject is tried in a child process. If that dies too, the subject is at fault, and is set aside.
"""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial

from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError

from ingest.jobs.processes import Children, new_pool
from ingest.store import writing
from ingest.store.database import batches
from insights.pipeline.stage import Attempt, Id, Stage, error_text

log = logging.getLogger(__name__)

KILLED = "it killed the process, perhaps for lack of memory"
# For a system that kills the parent along with its child. Under a job's attempts, so that the job goes on.
MOST_DEATHS = 4
_AT_ONCE = 25  # attempts that are noted in one transaction
_GRACE = (0.05, 0.2, 0.5)  # seconds to wait for an open attempt, which may just be another process's

OnProgress = Callable[[], None]


def run_due(
    stage: Stage, on_progress: OnProgress = lambda: None, most: int | None = None, but: Collection[Id] = ()
) -> None:
    """Do all that is due of a stage `but` these subjects, or the first `most` of that."""
    run_all(stage, stage.due(but)[:most], on_progress)


def run_all(stage: Stage, ids: Sequence[Id], on_progress: OnProgress = lambda: None) -> None:
    """Do these subjects, also those that may kill the process."""
    suspects = run_here(stage, ids, on_progress)
    for seconds in _GRACE:
        if suspects:
            time.sleep(seconds)
            suspects = run_here(stage, sorted({*suspects} & {*stage.due()}), on_progress)
    while suspects:
        suspects = _run_apart(stage, suspects, on_progress)


def share_out(
    children: Children | None, *stages: Stage, work: Callable[[Sequence[Id]], object] | None = None
) -> None:
    """Have the children, if any, do what is due of these stages, in any order. What fails there stays due.

    `work` takes the place of a stage's own, for some subjects at a time.
    """
    if children is None:
        return
    tasks = [
        (work or partial(run_here, stage), batch)
        for stage in stages
        for ids in [stage.due()]
        for batch in batches(ids, len(ids) // (8 * children.count) + 1)
    ]
    if len(tasks) > 1:
        try:
            done = wait([children.pool().submit(*task) for task in tasks]).done
            if any(isinstance(each.exception(), BrokenProcessPool) for each in done):
                children.end()
        except BrokenProcessPool:
            children.end()


def run_here(stage: Stage, ids: Sequence[Id], on_progress: OnProgress = lambda: None) -> list[Id]:
    """Do these subjects in this process. Gives those that it left, as they have an open attempt."""
    suspects = []
    for batch in batches(ids, _AT_ONCE):
        with writing():
            attempts, left = begin(stage, batch)
        suspects += left
        perform(attempts, stage.work, on_progress)
    return suspects


def begin(stage: Stage, ids: Sequence[Id], suspects_too: bool = False) -> tuple[list[Attempt], list[Id]]:
    """Note an attempt at each subject. Gives those, and the suspects it left. Call it while `writing`."""
    stage.add_records(ids)
    revision = "subject.revision" if stage.has_revisions else "NULL"
    version, attempts, suspects = stage.version(), [], []
    for each, *inputs, is_suspect in stage.select(
        ids, f"{revision}, record.requested, record.open_attempts > 0 OR record.killed"
    ):
        if is_suspect and not suspects_too:
            suspects.append(each)
        else:
            attempts.append(Attempt(stage, each, version, *inputs))
    stage.update([each.id for each in attempts], "open_attempts = open_attempts + 1")
    return attempts, suspects


def perform(
    attempts: Sequence[Attempt], work: Callable[[Attempt], None], on_progress: OnProgress = lambda: None
) -> None:
    """Do each attempt's work. A fault is recorded, and only the loss of the database is raised."""
    try:
        for attempt in attempts:
            try:
                work(attempt)
            except (OperationalError, InterfaceError):
                attempt.finished = False
                raise
            except Exception as error:
                log.debug("Stage %s failed", attempt.stage.name, exc_info=True)
                _set_aside(attempt, error_text(error))
            on_progress()
    finally:
        # Those that were overtaken by a change, or interrupted, stay due and are under no suspicion.
        if unfinished := [each.id for each in attempts if not each.finished]:
            with suppress(DatabaseError), writing():
                attempts[0].stage.update(unfinished, "open_attempts = 0")


def _set_aside(attempt: Attempt, error: str, killed: bool = False) -> None:
    stage = attempt.stage
    log.warning("The %s %s is set aside at stage %s: %s", stage.subject, attempt.id, stage.name, error)
    with writing():
        attempt.finish(error, killed)


def _run_apart(stage: Stage, suspects: list[Id], on_progress: OnProgress) -> list[Id]:
    """Do subjects in a child until it dies. Gives those that are left for the next child."""
    with new_pool(1) as pool:
        pool.submit(int).result()  # a child that cannot even start is no subject's fault
        for done, each in enumerate(suspects, 1):
            with writing():
                deaths = sum(stage.records([each]).values_list("open_attempts", flat=True))
                attempts, _ = begin(stage, [each], suspects_too=True)
            try:
                if deaths < MOST_DEATHS:
                    pool.submit(perform, attempts, stage.work).result()
            except BrokenProcessPool:
                deaths = MOST_DEATHS
            if deaths >= MOST_DEATHS:
                for attempt in attempts:
                    _set_aside(attempt, KILLED, killed=True)
                on_progress()
                return suspects[done:]
            on_progress()
    return []
