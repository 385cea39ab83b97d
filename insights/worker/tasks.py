"""The one Celery task: claim a job, and do what its kind says."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection

from ingest.imports import uploads
from ingest.imports.status import awaiting_analysis, conclude, resume_after
from ingest.jobs import queue
from ingest.jobs.collector import shrinking_after_large_work
from ingest.models import Job
from ingest.models.imports import Status
from ingest.store import writing
from insights import pipeline
from insights.notices.delivery import deliver
from insights.pipeline import pacing
from insights.pipeline.assemble import ASSEMBLING, assemble_arrivals
from insights.pipeline.catching_up import catch_up, resting_runs
from insights.pipeline.refreshing import SETTLE
from insights.pipeline.replay import REPLAYING, replay_some, replay_soon
from insights.queries.notices import DELIVER
from insights.upkeep import scratch
from insights.worker import schedule
from insights.worker.celery import app

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.2  # between looks for arrivals during a job. Most jobs end before the first


def _unpack(job: Job) -> None:
    assert job.arrival
    with scratch.folder_for(job) as folder:
        uploads.split(job, job.arrival, folder)


def _read(job: Job) -> None:
    assert job.arrival
    pipeline.hide_secrets(partial(_forgive, job))
    with scratch.folder_for(job) as folder:
        uploads.read(job, job.arrival, folder, pipeline.analyse)
    pipeline.refresh()


def _assemble(job: Job) -> None:
    pipeline.hide_secrets(partial(_forgive, job))
    assemble_arrivals(partial(_forgive, job))


def _settle(job: Job) -> None:
    given_up = Job.objects.filter(kind=SETTLE, status=Status.FAILED)
    if given_up.exists():
        resume_after(SETTLE)
    arrivals = list(awaiting_analysis())
    pipeline.hide_secrets(partial(_forgive, job))  # first, since pages wait for it
    pipeline.refresh()
    pipeline.settle(partial(_forgive, job), put_off=resting_runs)
    for arrival in arrivals:
        conclude(arrival)
    given_up.delete()
    pacing.book()  # for what it left out, if that job was set aside or lost
    replay_soon()


def _replay(job: Job) -> None:
    replay_some(partial(_forgive, job))


def _catch_up(_: Job) -> None:
    catch_up()
    Job.objects.filter(kind=pacing.CATCH_UP, status=Status.FAILED).delete()  # their work is done now


def _deliver(job: Job) -> None:
    pipeline.finish_redacting()
    deliver(job)


def _forgive(job: Job) -> None:
    """Forget the failed attempts of a job that gets somewhere."""
    if job.attempts > 1:
        queue.note_progress(job)


HANDLERS: dict[str, Callable[[Job], None]] = {
    uploads.UNPACK: _unpack,
    uploads.READ: _read,
    ASSEMBLING: _assemble,
    SETTLE: _settle,
    pacing.CATCH_UP: _catch_up,
    REPLAYING: _replay,
    DELIVER: _deliver,
    **dict.fromkeys(schedule.RECURRING, schedule.recur),
}


@app.task(name="wheelspin.run_job")
def run_job(job_id: int) -> None:
    close_old_connections()
    try:
        with shrinking_after_large_work():
            perform(job_id, with_arrivals=True)
    except DatabaseError as error:  # its lease will run out, and it will be sent again
        log.warning("Job %s lost the database: %s", job_id, error)
        connection.close()


def perform(job_id: int, with_arrivals: bool = False) -> None:
    if job := queue.claim(job_id):
        try:
            with _storing_arrivals(job) if with_arrivals else nullcontext():
                _attempt(job)
        except queue.LeaseLost:
            log.warning("Job %s (%s) is left to the worker that holds it now", job.id, job.kind)


@contextmanager
def _storing_arrivals(job: Job) -> Iterator[None]:
    """Have a second thread store the spans and small uploads that arrive during a job, which may take long.

    It begins no upload beside another. And it leaves any job that was tried before: if that kills the
    worker again, it must be alone to take the blame.
    """
    done = threading.Event()
    kinds = [ASSEMBLING] if job.arrival else [ASSEMBLING, uploads.UNPACK, uploads.READ]

    def store() -> None:
        try:
            while not done.wait(_LOOK_SECONDS):
                for waiting in queue.untried(kinds):
                    if not done.is_set() and (waiting.kind == ASSEMBLING or uploads.is_small(waiting)):
                        perform(waiting.id)
        except DatabaseError as error:
            log.warning("Arrivals must wait for job %s: %s", job.id, error)
        finally:
            connection.close()

    thread = threading.Thread(target=store, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
    thread.join()


def _attempt(job: Job) -> None:
    if job.attempts > queue.ATTEMPTS and not (job.arrival and uploads.pass_over(job, job.arrival)):
        _give_up(job)
        return
    started = time.monotonic()
    try:
        with _leased(job):
            HANDLERS[job.kind](job)
    except queue.LeaseLost:
        raise
    except Exception as error:
        queue.retry(job, error)
        log.exception("Job %s (%s) failed on attempt %s", job.id, job.kind, job.attempts)
        return
    with writing():
        queue.finish(job)
        if job.arrival:
            pipeline.settle_soon()
    uploads.discard(job)
    level = logging.INFO if job.arrival else logging.DEBUG
    log.log(level, "Job %s (%s) took %.1f s", job.id, job.kind, time.monotonic() - started)


def _give_up(job: Job) -> None:
    with writing():
        queue.set_aside(job)
        waiting = awaiting_analysis() if job.kind == SETTLE else [job.arrival]
        for arrival in filter(None, waiting):
            conclude(arrival, f"its {job.kind} job failed {queue.ATTEMPTS} times: {job.error}")
    log.error("Job %s (%s) is set aside: %s", job.id, job.kind, job.error)
    uploads.discard(job)
    scratch.clear(job)


@contextmanager
def _leased(job: Job) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(settings.JOB_LEASE_SECONDS / 4):
            try:
                queue.renew(job)
            except queue.LeaseLost:
                return
            except DatabaseError as error:
                log.warning("Could not renew the lease of job %s: %s", job.id, error)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()
