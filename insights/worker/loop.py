"""A Celery worker, with the sweeper that feeds it from the Job table."""

import logging
import sys
import threading
import time
import warnings
from contextlib import suppress
from itertools import count

from ingest.jobs.processes import become_child
from insights.disk.restores import restored_from_now

log = logging.getLogger(__name__)

SWEEP_SECONDS = 0.2
_SWEEPS_BETWEEN_CHECKS = 10  # for killed imports: as often as the Imports page refreshes
_AFTER_A_FAULT_SECONDS = 2
# After each query, the thread that stores arrivals waits this long for a busy one. Python's own is 5 ms.
_SWITCH_SECONDS = 0.0002


def work() -> None:
    from celery.signals import setup_logging

    from insights.worker.celery import app

    setup_logging.connect(_keep_our_logging)
    warnings.filterwarnings("ignore", "You're running the worker with superuser")  # as containers often do
    sys.setswitchinterval(_SWITCH_SECONDS)
    _book_first_jobs()
    threading.Thread(target=_sweep, daemon=True).start()
    with suppress(KeyboardInterrupt):
        app.Worker(
            pool="solo", quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True
        ).start()


def work_embedded() -> None:
    """The child of `serve`, and so the only worker."""
    become_child()
    from ingest.jobs import queue

    queue.release_all()
    work()


def _book_first_jobs() -> None:
    from insights import pipeline
    from insights.worker import schedule

    pipeline.settle_soon()  # a new version may have new detectors or prices
    schedule.start()


def _keep_our_logging(**_: object) -> None:
    """Do nothing. While anything listens for its signal, Celery leaves logging as Django set it."""


def _sweep() -> None:
    """Send the due jobs that nobody holds. Only workers use the broker, so no page waits on it."""
    from django.db import close_old_connections, connection

    from ingest.imports.running import mark_interrupted
    from ingest.jobs import queue
    from insights.worker.tasks import run_job

    is_restored = restored_from_now()
    for turn in count():
        try:
            if turn % _SWEEPS_BETWEEN_CHECKS == 0:
                close_old_connections()
                mark_interrupted()
                if is_restored():  # a backup has no jobs
                    _book_first_jobs()
                    is_restored = restored_from_now()
            for job_id in queue.to_send():
                run_job.delay(job_id)
        except Exception as error:  # the database or the broker is away, and will be back
            log.warning("Could not send jobs: %s", error)
            connection.close()
            time.sleep(_AFTER_A_FAULT_SECONDS)
        time.sleep(SWEEP_SECONDS)
