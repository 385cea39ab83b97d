"""The Imports page: did it all arrive?"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from ingest.imports import uploads
from ingest.imports.status import resume_after
from ingest.jobs import queue
from ingest.models import Assembly, Import, ImportedFile, Job, Run, Usage
from ingest.models.imports import Status
from ingest.store import writing
from ingest.trace import limits
from insights.accounts.access import Need, Viewer, needs, viewer_of
from insights.queries.aggregates import ALL_TOKENS
from insights.queries.failures import set_aside, to_mend

IMPORTS_A_PAGE = 20
FILES_A_PAGE = 100
PROBLEMS_SHOWN = 20
# Their upload is deleted when they are set aside, so there is nothing to try again.
_SPENT_JOBS = (uploads.UNPACK, uploads.READ)
_STANDING = (
    Import.Source.WATCH,
    Import.Source.OTLP,
    Import.Source.LANGFUSE,
)  # each keeps one import for good


class Account(NamedTuple):
    """An import, with its files counted."""

    arrival: Import
    read: int = 0
    known: int = 0
    skipped: int = 0

    @property
    def done(self) -> int:
        return self.read + self.known + self.skipped

    @property
    def active(self) -> bool:
        return self.arrival.status in queue.UNFINISHED


@needs(Need.READ, write=Need.SEND)
def imports(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    if request.method == "POST":
        _receive(request)
        return redirect("imports")
    arrivals = viewer.imports(Import.objects.order_by("-id"))
    watched = Q(source__in=_STANDING)
    page = Paginator(arrivals.exclude(watched), IMPORTS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "accounts": _accounts(list(page)),
        "watched": _accounts(list(arrivals.filter(watched).order_by("name"))),
        "active": arrivals.filter(status__in=queue.UNFINISHED).exists(),
        "failed_jobs": _failed_jobs(viewer)[:PROBLEMS_SHOWN],
        "set_aside": set_aside(viewer, PROBLEMS_SHOWN),
        "set_aside_count": to_mend(viewer).count(),
        "spent_jobs": _SPENT_JOBS,
        "broken": Paginator(_broken_traces(viewer), PROBLEMS_SHOWN).page(1),
        "unpriced": unpriced_models(),
        "may_send": Need.SEND in viewer.may,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "limit": limits.FILE_BYTES // limits.GB,
        "server": request.build_absolute_uri("/").rstrip("/"),
    }
    return render(request, "imports/list.html", context)


@needs(Need.READ)
def one_import(request: HttpRequest, import_id: int) -> HttpResponse:
    arrival = get_object_or_404(viewer_of(request).imports(Import.objects.all()), id=import_id)
    # Skipped files come first, as they are what people look for.
    files = arrival.files.order_by("-result", "name")
    if (result := request.GET.get("result", "")) in ImportedFile.Result.values:
        files = files.filter(result=result)
    else:
        result = ""
    notes: Counter[str] = Counter()
    for noted, times in arrival.files.values_list("notes").annotate(Count("id")):
        notes.update({note: count * times for note, count in noted.items()})
    page = Paginator(files, FILES_A_PAGE).get_page(request.GET.get("page"))
    held = Run.objects.filter(person=arrival.person_id, key__in=[file.first_run for file in page])
    run_ids = dict(held.values_list("key", "id"))
    context = {
        "account": _accounts([arrival])[0],
        "page": page,
        "files": [(file, run_ids.get(file.first_run) if file.runs == 1 else None) for file in page],
        "result": result,
        "notes": notes.most_common(),
    }
    return render(request, "imports/import.html", context)


@needs(Need.SEND)
@require_POST
def failed_job(request: HttpRequest, job_id: int) -> HttpResponse:
    """Try it again, or take it off the list."""
    with writing():
        job = _failed_jobs(viewer_of(request)).filter(id=job_id).first()
        if job and "retry" in request.POST and job.kind not in _SPENT_JOBS:
            resume_after(job.kind)
            queue.enqueue(job.kind, key=job.key, arrival=job.arrival, **job.arguments)
            messages.success(request, "The job will run again.")
        if job:
            job.delete()
    return redirect("imports")


def unpriced_models() -> QuerySet[Any]:
    """Those that a price would help: a call whose source recorded no usage cannot be priced."""
    usage = Usage.objects.filter(unpriced_calls__gt=0, cost_usd=None).exclude(model="").values("model")
    summed = usage.annotate(calls=Sum("unpriced_calls"), used=Sum(ALL_TOKENS)).filter(used__gt=0)
    return summed.order_by("-used", "model")


def _receive(request: HttpRequest) -> None:
    files = request.FILES.getlist("file")
    if not files:
        messages.error(request, "Choose at least one file to upload.")
    for file in files:
        if (file.size or 0) > limits.FILE_BYTES:
            messages.error(request, f"`{file.name}` is over {limits.FILE_BYTES // limits.GB} GB. Split it.")
        else:
            uploads.receive(file, file.name or "upload", viewer_of(request).person)


def _accounts(arrivals: Sequence[Import]) -> list[Account]:
    counts = {result: Count("id", filter=Q(result=result)) for result in ("read", "known", "skipped")}
    files = ImportedFile.objects.filter(arrival__in=arrivals).values_list("arrival")
    sums = {arrival: figures for arrival, *figures in files.annotate(**counts)}
    return [Account(arrival, *sums.get(arrival.id, ())) for arrival in arrivals]


def _failed_jobs(viewer: Viewer) -> QuerySet[Job]:
    """A job that belongs to no import is the admins'."""
    own = Q(arrival__in=viewer.imports(Import.objects.all()))
    failed = Job.objects.filter(status=Status.FAILED).order_by("-id")
    return failed.filter(own | Q(arrival=None) if viewer.is_admin else own)


def _broken_traces(viewer: Viewer) -> QuerySet[Assembly]:
    broken = Assembly.objects.exclude(error="").order_by("-id")
    return broken if viewer.sees_people else broken.filter(person=viewer.person).exclude(person=None)
