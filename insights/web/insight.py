"""An insight's page: its evidence, its cost and its fix."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from insights.accounts.access import Need, Viewer, needs, viewer_of
from insights.ledger.ledger import Item
from insights.models import Insight
from insights.queries import daily, evidence, visible
from insights.queries.figures import Figures, ranked
from insights.queries.filters import Filter
from insights.queries.insight import any_estimated, any_unpriced, find_insight, history, linked, owners
from insights.queries.prices import prices_of_runs
from insights.queries.receipts import receipt_of
from insights.reports import charts
from insights.text import amounts
from insights.web import filter_bar

RUNS_A_PAGE = 8  # of evidence: at first, and again each time more are asked for
_SHORTEST_TREND = timedelta(days=13)  # two weeks, so that two busy days read as a spike
_ITEMS = {
    Item.CALLS: ("Model calls", "They issued the wasted steps, or no step at all"),
    Item.OUTPUT: ("Repeated output", "Text that the model wrote over and over"),
    Item.REBUILD: ("Cache rebuilds", "The price paid, less that of a cache read"),
    Item.CARRY: ("Carried results", "Sent again with each later model call"),
}


class ReceiptRow(NamedTuple):
    name: str
    meaning: str
    tokens: int
    usd: float | None


class EvidencePage(NamedTuple):
    page: "Page[Any]"
    cases: list[evidence.CitedRun]


@needs(Need.READ)
@require_safe
def insight_page(request: HttpRequest, insight_id: str) -> HttpResponse:
    """Show an insight over all time, and repeat the figure that the list gave for its filter."""
    viewer = viewer_of(request)
    insight = find_insight(insight_id, viewer)
    if insight and insight.id != insight_id:
        return HttpResponseRedirect(insight.get_absolute_url())
    own = Filter().only([insight_id])
    if insight is None or not (ever := ranked(own, viewer)):
        raise Http404
    wanted, bar = filter_bar.chosen(request)
    in_view = ranked(replace(wanted, project=None).only([insight_id]), viewer)
    page = Paginator(evidence.runs_behind(own, viewer), RUNS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "insight": insight,
        "query": filter_bar.unpaged(request),
        "figures": ever[0],
        "in_view": in_view[0] if in_view and in_view != ever else None,
        "view": ", ".join(filter(None, (bar.period.lower(), wanted.agent))),
        "receipt": _receipt(own, viewer),
        "prices": prices_of_runs(visible.findings(own, viewer).values("run"), viewer),
        "estimated": any_estimated(own, viewer),
        "partly_priced": ever[0].waste_usd is not None and any_unpriced(own, viewer),
        "trend": _trend(insight, ever[0], viewer),
        "evidence": EvidencePage(page, evidence.cited_runs(list(page), own, viewer)),
        "linked": linked(insight, viewer),
        "history": history(insight, viewer)[::-1],
        "owners": owners(viewer),
    }
    return render(request, "insight/page.html", context)


def _receipt(own: Filter, viewer: Viewer) -> list[ReceiptRow]:
    lines = (line for line in receipt_of(own, viewer) if line["tokens"] or line["usd"])
    return [ReceiptRow(*_ITEMS[line["item"]], line["tokens"], line["usd"]) for line in lines]


def _trend(insight: Insight, figures: Figures, viewer: Viewer) -> charts.Chart | None:
    """Chart it up to the project's latest work, so that a problem that stopped is seen to have stopped."""
    own = Filter().only([insight.id])
    unit: charts.Unit
    if figures.waste_usd:
        title, values, unit = "Waste", daily.waste(own, viewer, "waste_usd"), amounts.money
    elif figures.waste_tokens:
        title, values, unit = "Wasted tokens", daily.waste(own, viewer, "waste_tokens"), amounts.tokens
    else:
        title, values, unit = (
            "Findings",
            daily.finding_counts(own, viewer).get(insight.id, {}),
            amounts.tokens,
        )
    marks = {timezone.localdate(insight.fixed_at): "Fixed"} if insight.fixed_at else {}
    latest = daily.last_day_of_work(insight.project_id, viewer)
    until = max(filter(None, [latest, *values, *marks]), default=None)
    if until is None or len({until, *values, *marks}) == 1:
        return None
    since = min([until - _SHORTEST_TREND, *values, *marks])
    return charts.by_day(title, {title: values}, unit, since, until, marks)
