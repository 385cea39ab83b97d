"""The Imports page: did it all arrive?"""

import os
from typing import IO

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from ingest.imports import uploads
from ingest.imports.files import lacks, shown_name
from ingest.imports.saving import NO_RESULTS, NO_TIMES, NO_USAGE
from ingest.imports.status import resume_after
from ingest.jobs import queue
from ingest.store import writing
from ingest.trace import limits
from insights.accounts.access import Need, needs, viewer_of
from insights.queries import imports as queries
from insights.queries.failures import set_aside, to_mend
from insights.queries.prices import assumed_models, unpriced_models
from insights.upkeep import handover

IMPORTS_A_PAGE = 20
FILES_A_PAGE = 100
PROBLEMS_SHOWN = 20
# Their upload is deleted when they are set aside, so there is nothing to try again.
_SPENT_JOBS = (uploads.UNPACK, uploads.READ)
_CONSEQUENCES = {
    NO_USAGE: "Without usage there is no cost, and waste is estimated in tokens.",
    NO_RESULTS: "Without results, failures cannot be seen.",
    NO_TIMES: "Without times, a run shows only under “All time”.",
}


@needs(Need.READ, write=Need.SEND)
def imports(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    if request.method == "POST":
        _receive(request)
        return redirect("imports")
    page = Paginator(queries.one_off_imports(viewer), IMPORTS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "accounts": queries.accounts_of(list(page), viewer),
        "watched": queries.accounts_of(queries.standing_imports(viewer), viewer),
        "watching": _watching(),
        "active": queries.any_unfinished(viewer),
        "failed_jobs": queries.failed_jobs(viewer)[:PROBLEMS_SHOWN],
        "set_aside": set_aside(viewer, PROBLEMS_SHOWN),
        "set_aside_count": to_mend(viewer).count(),
        "spent_jobs": _SPENT_JOBS,
        "broken": Paginator(queries.broken_traces(viewer), PROBLEMS_SHOWN).page(1),
        "unpriced": unpriced_models(viewer),
        "assumed": assumed_models(viewer),
        "unowned": handover.count_for(viewer),
        "may_send": Need.SEND in viewer.may,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "limit": limits.FILE_BYTES // limits.GB,
        "server": request.build_absolute_uri("/").rstrip("/"),
    }
    return render(request, "imports/list.html", context)


@needs(Need.READ)
def one_import(request: HttpRequest, import_id: int) -> HttpResponse:
    viewer = viewer_of(request)
    if (arrival := queries.find_import(import_id, viewer)) is None:
        raise Http404
    if (result := request.GET.get("result", "")) not in queries.Outcome.values:
        result = ""
    files = queries.problems_first(arrival, viewer, result)
    page = Paginator(files, FILES_A_PAGE).get_page(request.GET.get("page"))
    notes = queries.notes(arrival, viewer)
    run_ids = queries.sole_runs(arrival, list(page), viewer)
    context = {
        "account": queries.accounts_of([arrival], viewer)[0],
        "page": page,
        "files": [(file, shown_name(file.name), lacks(file.notes), run_ids.get(file.id)) for file in page],
        "result": result,
        "notes": notes.most_common(),
        "consequences": [said for note, said in _CONSEQUENCES.items() if note in notes],
    }
    return render(request, "imports/import.html", context)


@needs(Need.SEND)
@require_POST
def failed_job(request: HttpRequest, job_id: int) -> HttpResponse:
    """Try a failed job again, or take it off the list."""
    with writing():
        job = queries.failed_jobs(viewer_of(request)).filter(id=job_id).first()
        if job and "retry" in request.POST and job.kind not in _SPENT_JOBS:
            resume_after(job.kind)
            queue.enqueue(job.kind, key=job.key, arrival=job.arrival, **job.arguments)
            messages.success(request, "The job will run again.")
        if job:
            job.delete()
    return redirect("imports")


def _watching() -> dict[str, list[str]]:
    """List the folders that this server watches, as `found` or `awaited`."""
    folders: dict[str, list[str]] = {}
    for root in dict.fromkeys(settings.WATCHED):
        folders.setdefault("found" if os.path.lexists(root) else "awaited", []).append(str(root))
    return folders


def _receive(request: HttpRequest) -> None:
    files = request.FILES.getlist("file")
    if not files:
        messages.error(request, "Choose at least one file to upload.")
    taken: list[tuple[str, IO[bytes]]] = []
    for file in files:
        if (file.size or 0) > limits.FILE_BYTES:
            messages.error(request, f"`{file.name}` is over {limits.FILE_BYTES // limits.GB} GB. Split it.")
        else:
            taken.append((file.name or "upload", file))
    person = viewer_of(request).person
    if len(taken) > IMPORTS_A_PAGE:  # an import for each would bury the others, and show no total
        uploads.receive_together(taken, person)
        return
    for name, content in taken:
        uploads.receive(content, name, person)
