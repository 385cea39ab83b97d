"""The Guard page: what it would have done, what it has done, and how to turn it on."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, needs, viewer_of
from insights.queries import guard
from insights.queries.prices import prices_used
from insights.web import filter_bar

PAGE_ROWS = 15
LIVE_ROWS = 10


@needs(Need.READ)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    wanted, bar = filter_bar.chosen(request)
    summary = guard.summary(wanted, viewer)
    context = {
        "bar": bar,
        "summary": summary,
        "prices": prices_used(wanted, viewer),
        "cold": guard.cold_starts(wanted, viewer),
        "waiting": guard.count_unreplayed(viewer),
        "share": summary["tripped_runs"] / (summary["runs"] or 1),
        "page": Paginator(guard.trips(wanted, viewer), PAGE_ROWS).get_page(request.GET.get("page")),
        "live": guard.recent_trips(viewer, LIVE_ROWS),
    }
    return render(request, "guard/page.html", context)
