"""The Insights page: what to fix first."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, Viewer, needs, viewer_of
from insights.models import Insight
from insights.queries import daily
from insights.queries.activity import activity_for
from insights.queries.figures import Figures, with_insights
from insights.queries.filters import Filter
from insights.queries.inbox import sort_into_tabs
from insights.queries.runs import any_runs
from insights.reports import charts
from insights.web import filter_bar
from insights.web.headline import headline

PAGE_SIZE = 25
COLLAPSED_ROWS = 10  # of low severity; a link leads to the rest
# By the value of `status` in the address. A tab with nothing in it is hidden, unless it is one of `_ALWAYS`.
_TABS = {
    "open": "To fix",
    "regressed": "Came back",
    "fixed": "Fixed",
    "muted": "Muted",
    "false-alarm": "False alarms",
    "experimental": "Experimental",
    "all": "All",
}
_ALWAYS = ("open", "fixed", "muted")


class Tab(NamedTuple):
    status: str
    name: str
    size: int


class InsightRow(NamedTuple):
    insight: Insight
    figures: Figures
    sparkline: str


@needs(Need.READ)
@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    activity = activity_for(viewer)
    if not any_runs(Filter(), viewer):
        return render(request, "inbox/no_runs.html", {"activity": activity})
    wanted, bar = filter_bar.chosen(request, (*filter_bar.SHARED, "kind", "severity"))
    status = filter_bar.pick(request, "status", _TABS, bar.errors) or "open"
    tabs, minor = sort_into_tabs(wanted, viewer)
    if status != "open" or wanted.severities or wanted.kinds:
        minor = set()
    listed = tabs.get(status, [])
    collapsed = [each for each in listed if each.id in minor]
    page = Paginator([each for each in listed if each.id not in minor], PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    rows = _rows([*page, *collapsed[:COLLAPSED_ROWS]], wanted, viewer)
    priced = [each.waste_usd for each in collapsed if each.waste_usd is not None]
    context = {
        "activity": activity,
        "bar": bar,
        "wanted": wanted,
        "headline": headline(wanted, viewer),
        "status": status,
        "tabs": [
            Tab(key, name, len(tabs.get(key, [])))
            for key, name in _TABS.items()
            if key in (*tabs, *_ALWAYS, status)
        ],
        "experimental": len(tabs.get("experimental", [])),
        "page": page,
        "rows": [row for row in rows if row.insight.id not in minor],
        "collapsed_rows": [row for row in rows if row.insight.id in minor],
        "collapsed": len(collapsed),
        "collapsed_usd": sum(priced) if priced else None,
        "collapsed_tokens": sum(each.waste_tokens for each in collapsed),
    }
    return render(request, "inbox/page.html", context)


def _rows(figures: Sequence[Figures], wanted: Filter, viewer: Viewer) -> list[InsightRow]:
    """Add sparklines, all over the same days. They count findings, since not every kind is charged."""
    by_day = daily.finding_counts(wanted.only(each.id for each in figures), viewer)
    days = [day for counts in by_day.values() for day in counts]
    since, until = wanted.since or min(days, default=date.min), wanted.until or max(days, default=date.min)
    sparklines = {insight: charts.sparkline(counts, since, until) for insight, counts in by_day.items()}
    paired = with_insights(figures, viewer)
    return [InsightRow(insight, each, sparklines.get(each.id, "")) for insight, each in paired]
