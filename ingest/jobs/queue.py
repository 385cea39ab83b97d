"""The queue in the Job table. A job runs at least once, so what it writes must be idempotent.

Celery only passes the jobs' ids. A worker claims a job with a lease, which it renews while it lives, and only
the lease's owner can finish or retry the job.
"""

import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from ingest.models import Import, Job
from ingest.models.imports import Status
from ingest.redact import redact_text
from ingest.sources.retry import growing_pause
from ingest.store import writing
from ingest.store.database import execute

ATTEMPTS = 5  # in a row with no progress, before a job is set aside
RESEND = timedelta(seconds=10)  # a message that nobody has acted on by then may be lost
SENT_AT_ONCE = 20  # so that a long queue is not sent again and again
UNFINISHED = (Status.QUEUED, Status.RUNNING)
# An idle worker asks this several times a second, and the ORM would take ten times as long.
_ANY_DUE = "SELECT 1 FROM ingest_job WHERE status IN (%s, %s) AND due_at <= %s LIMIT 1"


class LeaseLost(Exception):
    """The job is no longer this worker's. Raised in a transaction, it undoes what that wrote for the job."""


def enqueue(
    kind: str, *, key: str = "", arrival: Import | None = None, at: datetime | None = None, **arguments: Any
) -> None:
    """Add a job, unless one with this key is already waiting: that one will see the same work."""
    with writing():
        if not key or not Job.objects.filter(key=key, status=Status.QUEUED).exists():
            Job.objects.create(
                kind=kind, key=key, arrival=arrival, arguments=arguments, due_at=at or timezone.now()
            )


def schedule(kind: str, at: datetime) -> None:
    """Have the one waiting job of this kind start then, unless it is pausing after a failure."""
    due_at = connection.ops.adapt_datetimefield_value(at)
    with writing():
        if waiting := execute("SELECT id FROM ingest_job WHERE status = 'queued' AND key = %s", kind):
            execute("UPDATE ingest_job SET due_at = %s WHERE id = %s AND attempts = 0", due_at, *waiting[0])
        else:
            Job.objects.create(kind=kind, key=kind, due_at=at)


def _claimable() -> QuerySet[Job]:
    """Find the jobs that wait or have lost their lease, and whose key no running job has."""
    now = timezone.now()
    rival = Job.objects.filter(key=OuterRef("key"), status=Status.RUNNING, due_at__gt=now).exclude(key="")
    return Job.objects.filter(~Exists(rival), status__in=UNFINISHED, due_at__lte=now)


def to_send() -> list[int]:
    """Pick the jobs to send to the broker. Of several sweepers, one gets each."""
    now = timezone.now()
    if not execute(_ANY_DUE, *UNFINISHED, connection.ops.adapt_datetimefield_value(now)):
        return []
    first = _claimable().order_by("due_at").values_list("id", "sent_at")[:SENT_AT_ONCE]
    unsent = Job.objects.filter(Q(sent_at=None) | Q(sent_at__lt=now - RESEND))
    due = [job for job, sent in first if sent is None or sent < now - RESEND]
    return [job for job in due if unsent.filter(id=job).update(sent_at=now)]


def untried(kinds: Sequence[str]) -> list[Job]:
    """List the first due jobs of these kinds that no worker has begun yet."""
    due = Job.objects.filter(status=Status.QUEUED, due_at__lte=timezone.now(), attempts=0, kind__in=kinds)
    return list(due.order_by("due_at")[:SENT_AT_ONCE])


def _lease() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def claim(job_id: int) -> Job | None:
    """Take a job's lease. What is later done with the job that this gives counts only while it holds that."""
    with writing():
        job = Job.objects.filter(id=job_id)
        job.update(sent_at=None)
        lease = {"status": Status.RUNNING, "owner": uuid.uuid4().hex, "due_at": _lease()}
        if _claimable().filter(id=job_id).update(attempts=F("attempts") + 1, **lease):
            return job.select_related("arrival").get()
    return None


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(id=job.id, status=Status.RUNNING, owner=job.owner)


def _update(job: Job, **fields: Any) -> None:
    if not _held(job).update(**fields):
        raise LeaseLost


def renew(job: Job) -> None:
    _update(job, due_at=_lease())


def note_progress(job: Job, **arguments: Any) -> None:
    """Have a later attempt go on from these arguments, and forgive the earlier ones."""
    job.arguments, job.attempts = job.arguments | arguments, 1
    _update(job, arguments=job.arguments, attempts=job.attempts)


def postpone(job: Job, until: datetime, **arguments: Any) -> None:
    """Queue a job again, to go on from these arguments. Finishing it then does nothing."""
    job.status = Status.QUEUED
    _update(job, status=job.status, due_at=until, arguments=job.arguments | arguments, attempts=0)


def finish(job: Job) -> None:
    if job.status == Status.RUNNING and not _held(job).delete()[0]:
        raise LeaseLost


def retry(job: Job, error: Exception) -> None:
    """Queue a job again, after a pause that grows with its attempts."""
    _update(
        job,
        status=Status.QUEUED,
        error=redact_text(f"{type(error).__name__}: {error}")[:1000],
        due_at=timezone.now() + timedelta(seconds=growing_pause(job.attempts)),
    )


def set_aside(job: Job) -> None:
    job.status, job.error = Status.FAILED, job.error or "its worker died each time"
    _update(job, status=job.status, error=job.error)


def release_all() -> None:
    """End all leases and forget all messages. Only for the sole worker, as it starts."""
    Job.objects.filter(status=Status.RUNNING).update(due_at=timezone.now())
    Job.objects.filter(status__in=UNFINISHED).update(sent_at=None)
