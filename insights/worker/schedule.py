"""Work that recurs. Each kind is one waiting job, so it runs once however many workers there are."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from ingest.jobs import queue
from ingest.models import Job
from ingest.models.imports import Status
from insights.notices.due import announce
from insights.upkeep import scratch
from insights.upkeep.tidy import tidy

RECURRING: dict[str, tuple[Callable[[], None], timedelta]] = {
    "announce": (announce, timedelta(minutes=1)),
    "tidy": (tidy, timedelta(hours=1)),
}


def start() -> None:
    """Make the recurring jobs due as a worker starts, since settings may have changed."""
    scratch.clear_abandoned()  # `tidy` reaches only the machine that happens to run it
    for kind in RECURRING:
        queue.enqueue(kind, key=kind)
    Job.objects.filter(key__in=RECURRING, status=Status.QUEUED).update(due_at=timezone.now())


def recur(job: Job) -> None:
    work, interval = RECURRING[job.kind]
    # The next turn is booked first, so that a failure in this one does not end them.
    queue.enqueue(job.kind, key=job.kind, at=timezone.now() + interval)
    work()
