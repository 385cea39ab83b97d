"""The Settings page for notices: who gets them, and who did not."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ingest.jobs import queue
from ingest.models.imports import Status
from ingest.store import writing
from insights.accounts.access import Need, needs, viewer_of
from insights.notices import waiting
from insights.queries import notices as queries

FAILURES_A_PAGE = 20


@needs(Need.ADMIN)
def notices(request: HttpRequest) -> HttpResponse:
    """List what was not delivered. Posting `retry` or `dismiss` with a job's id, or "all", deals with it."""
    viewer = viewer_of(request)
    given_up = queries.undelivered(viewer).filter(status=Status.FAILED)
    if request.method == "POST":
        chosen = request.POST.get("retry") or request.POST.get("dismiss")
        with writing():
            for job in [each for each in given_up if chosen in ("all", str(each.id))]:
                if "retry" in request.POST:
                    queue.enqueue(job.kind, **job.arguments)
                    messages.success(request, f"{_name(job.arguments['about'])} will be tried again.")
                job.delete()
        return redirect("notices")
    page = Paginator(queries.undelivered(viewer), FAILURES_A_PAGE).get_page(request.GET.get("page"))
    held = queries.held_back(viewer) if settings.NOTIFY_WEBHOOK or settings.NOTIFY_EMAILS else {}
    context = {
        "has_webhook": bool(settings.NOTIFY_WEBHOOK),
        "addresses": settings.NOTIFY_EMAILS,
        "held_back": [
            each.explain(since)
            for each in (waiting.DIGEST, waiting.ALERTS)
            if (since := held.get(each.notice))
        ],
        "page": page,
        "failures": [(_name(job.arguments["about"]), job) for job in page],
        "given_up": given_up.count(),
    }
    return render(request, "settings/notices.html", context)


def _name(about: dict[str, Any]) -> str:
    if "week" in about:
        return f"The digest for the week of {about['week']}"
    return "A budget alert" if "budget" in about else "An alert"
