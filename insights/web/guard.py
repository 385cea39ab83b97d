"""The Guard page: what it would have done, what it has done, and how to turn it on."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, needs, viewer_of
from insights.accounts.examples import server_url
from insights.queries import guard
from insights.queries.prices import prices_used
from insights.queries.undated import count_left_out
from insights.text.days import left_out_notes
from insights.web import filter_bar

PAGE_ROWS = 15
COLD_ROWS = 10
LIVE_ROWS = 10


@needs(Need.READ)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    wanted, bar = filter_bar.chosen(request)
    summary, trips = guard.summary(wanted, viewer), guard.trips(wanted, viewer)
    cold, warned = (
        guard.cold_starts(wanted, viewer),
        Paginator(guard.warned_cold_starts(wanted, viewer), COLD_ROWS),
    )
    context = {
        "bar": bar,
        "summary": summary,
        "left_out": left_out_notes(count_left_out(wanted, viewer)),
        "prices": prices_used(wanted, viewer),
        "cold": cold,
        "cold_page": warned.get_page(request.GET.get("cold")),
        # What the totals count and the lists may not show.
        "closed_runs": summary["tripped_runs"] - trips.order_by().values("run").distinct().count(),
        "closed_cold_starts": cold["warnings"] - warned.count,
        "waiting": guard.count_unreplayed(viewer),
        "share": summary["tripped_runs"] / (summary["runs"] or 1),
        "page": Paginator(trips, PAGE_ROWS).get_page(request.GET.get("page")),
        "server": server_url(request),
        "live": guard.recent_trips(viewer, LIVE_ROWS),
    }
    return render(request, "guard/page.html", context)
