"""An insight's page: its evidence, its cost and its fix."""

from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from ingest.models import Usage
from insights.accounts.access import Need, needs, viewer_of
from insights.ledger.ledger import Item
from insights.models import Finding, Insight
from insights.queries.figures import Figures, ranked
from insights.queries.receipts import receipt_of
from insights.reports import charts
from insights.text import amounts
from insights.web import filter_bar
from insights.web.evidence import evidence

_SHORTEST_TREND = timedelta(days=13)  # two weeks, so that two busy days read as a spike
_ITEMS = {
    Item.CALLS: ("Model calls", "Calls that issued the wasted steps"),
    Item.OUTPUT: ("Repeated output", "Text that the model wrote over and over"),
    Item.REBUILD: ("Cache rebuilds", "The price paid, less that of a cache read"),
    Item.CARRY: ("Carried results", "Sent again with each later model call"),
}


class ReceiptRow(NamedTuple):
    name: str
    meaning: str
    tokens: int
    usd: float | None


@needs(Need.READ)
@require_safe
def insight_page(request: HttpRequest, insight_id: str) -> HttpResponse:
    """It covers all time, and repeats the figure that the list gave for its filter."""
    insight = Insight.find(insight_id)
    if insight and insight.id != insight_id:
        return HttpResponseRedirect(insight.get_absolute_url())
    findings = Finding.objects.counted().filter(insight=insight)
    if insight is None or not (ever := ranked(findings)):
        raise Http404
    wanted, bar = filter_bar.chosen(request)
    in_view = ranked(replace(wanted, project=None).findings().filter(insight=insight))
    linked = Insight.objects.filter(ask=insight) | Insight.objects.filter(id=insight.ask_id or "")
    context = {
        "insight": insight,
        "figures": ever[0],
        "in_view": in_view[0] if in_view and in_view != ever else None,
        "view": ", ".join(filter(None, (bar.period.lower(), wanted.agent))),
        "receipt": _receipt(findings),
        "estimated": findings.filter(estimated=True).exists(),
        "partly_priced": ever[0].waste_usd is not None and findings.filter(waste_usd=None).exists(),
        "trend": _trend(insight, findings, ever[0]),
        "evidence": evidence(findings, viewer_of(request), request.GET.get("page")),
        "linked": linked.filter(listed=True).order_by("id"),
        "history": insight.events.select_related("by").order_by("-at", "-id"),
        "owners": Insight.objects.exclude(owner="").values_list("owner", flat=True).distinct(),
    }
    return render(request, "insight/page.html", context)


def _receipt(findings: QuerySet[Finding]) -> list[ReceiptRow]:
    lines = (line for line in receipt_of(findings) if line["tokens"] or line["usd"])
    return [ReceiptRow(*_ITEMS[line["item"]], line["tokens"], line["usd"]) for line in lines]


def _trend(insight: Insight, findings: QuerySet[Finding], figures: Figures) -> charts.Chart | None:
    """It runs on to the project's latest work, so that a problem that stopped is seen to have stopped."""
    measure: Sum | Count
    unit: charts.Unit
    if figures.waste_usd:
        title, measure, unit = "Waste", Sum("waste_usd"), amounts.money
    elif figures.waste_tokens:
        title, measure, unit = "Wasted tokens", Sum("waste_tokens"), amounts.tokens
    else:
        title, measure, unit = "Findings", Count("id"), amounts.tokens
    sums = findings.values_list("day").annotate(value=measure)
    values = {day: float(value) for day, value in sums if day and value}
    marks = {timezone.localdate(insight.fixed_at): "Fixed"} if insight.fixed_at else {}
    latest = Usage.objects.filter(run__project=insight.project_id).aggregate(day=Max("day"))["day"]
    until = max(filter(None, [latest, *values, *marks]), default=None)
    if until is None or len({until, *values, *marks}) == 1:
        return None
    since = min([until - _SHORTEST_TREND, *values, *marks])
    return charts.by_day(title, {title: values}, unit, since, until, marks)
