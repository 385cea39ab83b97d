"""The Insights page: what to fix first."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, Viewer, needs, viewer_of
from insights.accounts.examples import server_option
from insights.models import Insight
from insights.queries import daily
from insights.queries.activity import activity_for
from insights.queries.figures import Figures, with_insights
from insights.queries.filters import Filter
from insights.queries.inbox import FIXES, SMALL, STOPPED, Order, sort_into_tabs
from insights.queries.runs import any_runs
from insights.reports import charts
from insights.upkeep import handover
from insights.web import filter_bar
from insights.web.headline import headline
from insights.web.plans import plan_card

PAGE_SIZE = 25
FOLDED_ROWS = 10  # of each fold; a link leads to the rest
# By the value of `status` in the address. A tab with nothing in it is hidden, unless it is one of `_ALWAYS`.
_TABS = {
    "open": "To fix",
    "fixed": "Fixed",
    "muted": "Muted",
    "false-alarm": "False alarms",
    "experimental": "Experimental",
    "all": "All",
}
# Lists whose insights are in those tabs too. Each has a tab of its own only while it is shown.
_VIEWS = {"regressed": "Came back", SMALL: "Small", STOPPED: "Stopped", FIXES: "Ever fixed"}
# What "To fix" folds away, with the noun for its line.
_FOLDS = {
    SMALL: "small insight with little to save,small insights with little to save",
    STOPPED: "problem that has stopped,problems that have stopped",
}
_ALWAYS = ("open", "fixed", "muted")
_DEALT_WITH = ("fixed", "muted", "false-alarm", FIXES)  # there is nothing to save, so they go by waste
_ORDERS = {
    Order.SAVING: "Saving",
    Order.WASTE: "Waste",
    Order.SEVERITY: "Severity",
    Order.FIRST_SEEN: "Newest",
    Order.LAST_SEEN: "Last seen",
    Order.RUNS: "Most runs",
    Order.PEOPLE: "Most people",
}


class Tab(NamedTuple):
    status: str
    name: str
    size: int


class InsightRow(NamedTuple):
    insight: Insight
    figures: Figures
    sparkline: str


class Fold(NamedTuple):
    tab: str
    noun: str
    size: int
    usd: float | None
    tokens: int
    rows: list[InsightRow]


@needs(Need.READ)
@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    activity = activity_for(viewer)
    if not any_runs(Filter(), viewer):
        return render(request, "inbox/no_runs.html", {"activity": activity})
    wanted, bar = filter_bar.chosen(request, (*filter_bar.SHARED, "kind", "severity"))
    status = filter_bar.pick(request, "status", [*_TABS, *_VIEWS], bar.errors) or "open"
    order = Order(filter_bar.pick(request, "sort", list(Order), bar.errors) or Order.SAVING)
    if order is Order.SAVING and status in _DEALT_WITH:
        order = Order.WASTE
    tabs = sort_into_tabs(wanted, viewer, order, quiet_fixes=True)
    folds = {tab: tabs[tab] for tab in _FOLDS if tab in tabs}
    if status != "open" or order is not Order.SAVING or wanted.severities or wanted.kinds:
        folds = {}
    folded = {each.id for figures in folds.values() for each in figures}
    unfolded = [each for each in tabs.get(status, []) if each.id not in folded]
    page = Paginator(unfolded, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = _rows(
        [*page, *(each for figures in folds.values() for each in figures[:FOLDED_ROWS])], wanted, viewer
    )
    context = {
        "activity": activity,
        "unowned": handover.count_for_first_account(viewer),
        "bar": bar,
        "wanted": wanted,
        "headline": headline(wanted, viewer),
        "status": status,
        "tabs": [
            Tab(key, name, len(tabs.get(key, [])))
            for key, name in (_TABS | _VIEWS).items()
            if key in (*_ALWAYS, status) or (key in tabs and key in _TABS)
        ],
        "order": order,
        "orders": _orders(status, order, tabs.get("all", [])),
        "query": filter_bar.unpaged(request),
        "may_reopen": status in (*_DEALT_WITH, "regressed", "all"),
        "came_back": len(tabs.get("regressed", [])),
        "experimental": len(tabs.get("experimental", [])),
        "page": page,
        "rows": [row for row in rows if row.insight.id not in folded],
        "folds": [_fold(tab, figures, rows) for tab, figures in folds.items()],
        "plans": plan_card(wanted.project, viewer, server_option(request)),
    }
    return render(request, "inbox/page.html", context)


def _orders(status: str, order: Order, figures: Sequence[Figures]) -> dict[Order, str]:
    """Name the orders that mean something in this tab."""
    orders = dict(_ORDERS)
    if status in _DEALT_WITH:
        del orders[Order.SAVING]
    if order is not Order.PEOPLE and not any(each.people for each in figures):
        del orders[Order.PEOPLE]
    return orders


def _fold(tab: str, figures: Sequence[Figures], rows: Sequence[InsightRow]) -> Fold:
    ids, priced = (
        {each.id for each in figures},
        [each.waste_usd for each in figures if each.waste_usd is not None],
    )
    tokens = sum(each.waste_tokens for each in figures)
    shown = [row for row in rows if row.insight.id in ids]
    return Fold(tab, _FOLDS[tab], len(figures), sum(priced) if priced else None, tokens, shown)


def _rows(figures: Sequence[Figures], wanted: Filter, viewer: Viewer) -> list[InsightRow]:
    """Add sparklines, all over the same days. They count findings, since not every kind is charged."""
    by_day = daily.finding_counts(wanted.only(each.id for each in figures), viewer)
    days = [day for counts in by_day.values() for day in counts]
    since, until = wanted.since or min(days, default=date.min), wanted.until or max(days, default=date.min)
    sparklines = {insight: charts.sparkline(counts, since, until) for insight, counts in by_day.items()}
    paired = with_insights(figures, viewer)
    return [InsightRow(insight, each, sparklines.get(each.id, "")) for insight, each in paired]
