"""The Insights page: what to fix first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Count, Max, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ingest.models import Run
from insights.accounts.access import Need, needs, viewer_of
from insights.detectors.registry import detector_of
from insights.models import UNRESOLVED, Insight, Severity, Status
from insights.queries.figures import Figures, ranked, with_insights
from insights.queries.filters import Filter
from insights.reports import charts
from insights.web import filter_bar
from insights.web.activity import activity_for
from insights.web.headline import headline

PAGE_SIZE = 25
FOLDED_ROWS = 10  # of low severity; a link leads to the rest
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


class Row(NamedTuple):
    insight: Insight
    figures: Figures
    sparkline: str


@needs(Need.READ)
@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    activity = activity_for(viewer_of(request))
    if not Run.objects.exists():
        return render(request, "inbox/no_runs.html", {"activity": activity})
    wanted, bar = filter_bar.chosen(request, (*filter_bar.SHARED, "kind", "severity"))
    status = filter_bar.pick(request, "status", _TABS, bar.errors) or "open"
    by_tab, minor = _sort_into_tabs(_with_quiet_fixes(ranked(wanted.findings()), wanted))
    if status != "open" or wanted.severities or wanted.kinds:
        minor = set()
    folded = [each for each in by_tab[status] if each.id in minor]
    unfolded = [each for each in by_tab[status] if each.id not in minor]
    page = Paginator(unfolded, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = _rows([*page, *folded[:FOLDED_ROWS]], wanted)
    priced = [each.waste_usd for each in folded if each.waste_usd is not None]
    context = {
        "activity": activity,
        "bar": bar,
        "wanted": wanted,
        "headline": headline(wanted),
        "status": status,
        "tabs": [
            Tab(key, name, len(by_tab[key]))
            for key, name in _TABS.items()
            if by_tab[key] or key in (*_ALWAYS, status)
        ],
        "experimental": len(by_tab["experimental"]),
        "page": page,
        "rows": [row for row in rows if row.insight.id not in minor],
        "folded_rows": [row for row in rows if row.insight.id in minor],
        "folded": len(folded),
        "folded_usd": sum(priced) if priced else None,
        "folded_tokens": sum(each.waste_tokens for each in folded),
    }
    return render(request, "inbox/page.html", context)


def _with_quiet_fixes(figures: Sequence[Figures], wanted: Filter) -> list[Figures]:
    """A fix that works leaves no findings in the period, and must not vanish from the list for that."""
    if not wanted.since:
        return list(figures)
    earlier = replace(wanted, since=None, statuses=(Status.FIXED,)).findings()
    seen = {each.id for each in figures}
    quiet = (each for each in ranked(earlier) if each.id not in seen)
    return [*figures, *(Figures(each.id, 0, 0, 0, 0, 0, 0, 0, None, each.last_seen) for each in quiet)]


def _sort_into_tabs(figures: Sequence[Figures]) -> tuple[dict[str, list[Figures]], set[str]]:
    """Also gives the insights that may be folded away. One that came back never is."""
    listed = Insight.objects.filter(listed=True).values_list("id", "kind", "severity", "status", named=True)
    states = {state.id: state for state in listed}
    by_tab: dict[str, list[Figures]] = {key: [] for key in _TABS}
    for each in figures:
        if state := states.get(each.id):
            tabs = {"all", state.status}
            if state.status in UNRESOLVED:
                experimental = detector_of(state.kind).experimental
                tabs = {"all", "experimental"} if experimental else tabs | {"open"}
            for tab in tabs:
                by_tab[tab].append(each)
    return by_tab, {s.id for s in states.values() if (s.severity, s.status) == (Severity.LOW, Status.OPEN)}


def _rows(figures: Sequence[Figures], wanted: Filter) -> list[Row]:
    """Sparklines count findings, since not every kind is charged. They all span the same days."""
    dated = wanted.findings().filter(insight__in=[each.id for each in figures], day__isnull=False)
    by_day: dict[str, dict[date, float]] = defaultdict(dict)
    for insight, day, count in dated.values_list("insight", "day").annotate(Count("id")):
        if day:
            by_day[insight][day] = count
    ends = dated.aggregate(first=Min("day"), last=Max("day"))
    since, until = wanted.since or ends["first"], wanted.until or ends["last"]
    sparklines = {insight: charts.sparkline(days, since, until) for insight, days in by_day.items()}
    return [Row(insight, each, sparklines.get(each.id, "")) for insight, each in with_insights(figures)]
