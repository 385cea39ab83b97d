"""The Guard page: what it would have done, what it has done, and how to turn it on."""

from datetime import UTC, datetime
from typing import NamedTuple

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, Viewer, needs, viewer_of
from insights.live.guard import trip_log
from insights.models import LiveTrip
from insights.pipeline.replay import REPLAY
from insights.queries import guard
from insights.web import filter_bar

PAGE_ROWS = 15
LIVE_ROWS = 10


class Live(NamedTuple):
    at: datetime
    source: str
    kind: str
    reason: str


@needs(Need.READ)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    wanted, bar = filter_bar.chosen(request)
    # A reason quotes its run, so only the totals cover other people's.
    trips = guard.trips(wanted).filter(run__in=viewer.transcripts(wanted.runs()))
    summary = guard.summary(wanted)
    context = {
        "bar": bar,
        "summary": summary,
        "waiting": len(REPLAY.due()),
        "share": summary["tripped_runs"] / (summary["runs"] or 1),
        "page": Paginator(trips.select_related("run__project"), PAGE_ROWS).get_page(request.GET.get("page")),
        "live": _live(viewer),
    }
    return render(request, "guard/page.html", context)


def _live(viewer: Viewer) -> list[Live]:
    sent = LiveTrip.objects.order_by("-at")
    if not viewer.sees_people:
        sent = sent.filter(person__in=[viewer.person] if viewer.person else [])
    trips = [Live(trip.at, f"API, run {trip.run}", trip.action, trip.reason) for trip in sent[:LIVE_ROWS]]
    if viewer.sees_unowned:  # the hooks of the machine that the server runs on
        trips += (
            Live(datetime.fromtimestamp(entry.at, UTC), entry.agent, entry.kind, entry.reason)
            for entry in trip_log.entries(settings.DATA_FOLDER / "guard")
        )
    return sorted(trips, reverse=True)[:LIVE_ROWS]
