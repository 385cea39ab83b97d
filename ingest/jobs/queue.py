"""The queue in the Job table. A job runs at least once, so what it writes must be idempotent."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from ingest.models import Import, Job
from ingest.models.imports import Status
from ingest.redact import redact_text
from ingest.store import writing

ATTEMPTS = 5  # in a row with no progress, before a job is set aside
RESEND = timedelta(seconds=10)  # a message that nobody has acted on by then may be lost
SENT_AT_ONCE = 20  # so that a long queue is not sent again and again
UNFINISHED = (Status.QUEUED, Status.RUNNING)


def enqueue(
    kind: str, *, key: str = "", arrival: Import | None = None, at: datetime | None = None, **arguments: Any
) -> None:
    """Does nothing if a job with this key is already waiting, as that one will see the same work."""
    with writing():
        if not key or not Job.objects.filter(key=key, status=Status.QUEUED).exists():
            Job.objects.create(
                kind=kind, key=key, arrival=arrival, arguments=arguments, due_at=at or timezone.now()
            )


def _claimable() -> QuerySet[Job]:
    """Waiting, or running with its lease gone; and no job with its key is under way."""
    now = timezone.now()
    rival = Job.objects.filter(key=OuterRef("key"), status=Status.RUNNING, due_at__gt=now).exclude(key="")
    return Job.objects.filter(~Exists(rival), status__in=UNFINISHED, due_at__lte=now)


def to_send() -> list[int]:
    """The jobs to send to the broker. Of several sweepers, one gets each."""
    now = timezone.now()
    first = _claimable().order_by("due_at").values_list("id", "sent_at")[:SENT_AT_ONCE]
    unsent = Job.objects.filter(Q(sent_at=None) | Q(sent_at__lt=now - RESEND))
    due = [job for job, sent in first if sent is None or sent < now - RESEND]
    return [job for job in due if unsent.filter(id=job).update(sent_at=now)]


def _lease() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def claim(job_id: int) -> Job | None:
    with writing():
        job = Job.objects.filter(id=job_id)
        job.update(sent_at=None)
        if (
            _claimable()
            .filter(id=job_id)
            .update(status=Status.RUNNING, attempts=F("attempts") + 1, due_at=_lease())
        ):
            return job.select_related("arrival").get()
    return None


def renew(job_id: int) -> None:
    Job.objects.filter(id=job_id, status=Status.RUNNING).update(due_at=_lease())


def note_progress(job: Job, **arguments: Any) -> None:
    """A later attempt goes on from these arguments, and the earlier ones are forgiven."""
    job.arguments, job.attempts = job.arguments | arguments, 1
    job.save(update_fields=["arguments", "attempts"])


def finish(job: Job) -> None:
    Job.objects.filter(id=job.id).delete()


def retry(job: Job, error: Exception) -> None:
    Job.objects.filter(id=job.id, status=Status.RUNNING).update(
        status=Status.QUEUED,
        error=redact_text(f"{type(error).__name__}: {error}")[:1000],
        due_at=timezone.now() + timedelta(seconds=2 ** (job.attempts - 1)),
    )


def set_aside(job: Job) -> None:
    job.status, job.error = Status.FAILED, job.error or "its worker died each time"
    job.save(update_fields=["status", "error"])


def release_all() -> None:
    """For the only worker, as it starts: no job can be under way, and no message can have survived."""
    Job.objects.filter(status=Status.RUNNING).update(due_at=timezone.now())
    Job.objects.filter(status__in=UNFINISHED).update(sent_at=None)
