"""Work that recurs. Each kind is one waiting job, so it runs once however many workers there are."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from ingest.jobs import queue
from ingest.models import Job
from ingest.models.imports import Status
from ingest.store import writing
from insights.notices.due import announce
from insights.upkeep import scratch
from insights.upkeep.tidy import tidy

RECURRING: dict[str, tuple[Callable[[], None], timedelta]] = {
    "announce": (announce, timedelta(minutes=1)),
    "tidy": (tidy, timedelta(hours=1)),
}
# After an outage, `push --watch` tries again within a minute, and folder sync begins at once.
CATCHING_UP = timedelta(seconds=90)


def start() -> None:
    """Book the recurring jobs as a worker starts.

    Tidying is due at once, since settings may have changed. If no other worker has kept the notices going,
    they first let the runs that were missed begin to arrive.
    """
    scratch.clear_abandoned()  # `tidy` reaches only the machine that happens to run it
    now = timezone.now()
    with writing():
        for kind in RECURRING:
            queue.enqueue(kind, key=kind, at=now)
        booked = Job.objects.filter(status__in=queue.UNFINISHED)
        booked.filter(key="tidy", status=Status.QUEUED).update(due_at=now)
        booked.filter(key="announce", due_at__lte=now).update(due_at=now + CATCHING_UP)


def recur(job: Job) -> None:
    work, interval = RECURRING[job.kind]
    # The next turn is booked first, so that a failure in this one does not end them.
    queue.enqueue(job.kind, key=job.kind, at=timezone.now() + interval)
    work()
