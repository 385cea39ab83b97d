"""Tell when an import is over, and whether it failed."""

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from ingest.formats import pushed
from ingest.jobs import queue
from ingest.models import Assembly, Import, ImportedFile, Job
from ingest.models.imports import Status

_ONLY_A_PIECE = "part of a run whose steps are in other files: import its whole folder"


def awaiting_analysis() -> QuerySet[Import]:
    """Find the uploads whose files have all been read."""
    unfinished = Job.objects.filter(arrival=OuterRef("id"), status__in=queue.UNFINISHED)
    return Import.objects.filter(~Exists(unfinished), source=Import.Source.UPLOAD, status=Status.RUNNING)


def resume_after(kind: str) -> None:
    """Reopen the uploads that failed with a job of this kind, to be concluded again when one succeeds."""
    held_up = Import.objects.filter(source=Import.Source.UPLOAD, status=Status.FAILED)
    held_up.filter(error__contains=f"its {kind} job failed").update(status=Status.RUNNING, error="")


def conclude(arrival: Import, error: str = "") -> None:
    read = arrival.files.filter(runs__gt=0)
    if arrival.source == Import.Source.COMMAND:
        read = read.exclude(runs=1, first_run__in=Assembly.objects.exclude(error="").values("key"))
    if not error and not read.exists():
        first = arrival.files.order_by("name").first()
        others = arrival.files.count() - 1
        why = f"{first.name}: {first.reason or _ONLY_A_PIECE}" if first else "there are no files"
        error = f"nothing could be read ({why}{f', and {others:,} more' if others > 0 else ''})"
    # The `push` of release 0.1.0 looks only at the status.
    in_part = arrival.files.filter(format=pushed.SOURCE.name, result=ImportedFile.Result.SKIPPED)
    if not error and arrival.source == Import.Source.UPLOAD and in_part.exists():
        error = "some of its runs could not be stored"
    arrival.status, arrival.error = Status.FAILED if error else Status.DONE, error
    arrival.files_expected, arrival.finished_at = arrival.files.count(), timezone.now()
    arrival.save()
