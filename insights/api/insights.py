"""Insights: the list, one with all that it rests on, and what people set."""

from datetime import datetime
from typing import Any, TypedDict

from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.filters import FilterQuery, Input, as_filter, filter_of, text
from insights.api.paging import MAX_PAGE_ROWS, PageQuery, page, page_of
from insights.api.shapes import InsightRecord
from insights.models import Event, Insight, Status
from insights.pipeline import lifecycle
from insights.queries import report
from insights.queries.figures import Figures, ranked, with_insights
from insights.queries.filters import Filter
from insights.queries.receipts import ReceiptLine, receipt_of

LISTED_EVIDENCE = 20  # of each insight in a list; its own record has all


class Happening(TypedDict):
    what: Event.What
    at: datetime
    by: str | None
    note: str


class FullInsight(InsightRecord):
    receipt: list[ReceiptLine]
    history: list[Happening]


class Changed(TypedDict):
    id: str
    status: Status
    owner: str | None


class InsightQuery(FilterQuery, PageQuery):
    owner = text("An owner's name.")
    q = text("Text in the title, the body or the suggestion.")


class Change(Input):
    status = serializers.ChoiceField([status.value for status in lifecycle.SETTABLE], required=False)
    owner = serializers.CharField(max_length=150, allow_blank=True, allow_null=True, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        fixed = {name: "It cannot be changed." for name in self.initial_data if name not in self.fields}
        if fixed or not attrs.keys() & {"status", "owner"}:
            raise serializers.ValidationError(fixed or {"status": "Give a status, an owner or both."})
        return attrs


class BulkChange(Change):
    ids = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=MAX_PAGE_ROWS)


class Insights(APIView):
    @extend_schema(operation_id="insights_list", parameters=[InsightQuery], responses=page_of(InsightRecord))
    def get(self, request: Request) -> Response:
        """Insights by waste, largest first, each with its first 20 pieces of evidence."""
        query = InsightQuery.read(request.query_params)
        findings = as_filter(query).findings()
        if owner := query.get("owner"):
            findings = findings.filter(insight__owner__iexact=owner)
        if words := query.get("q"):
            saying = Q(title__icontains=words) | Q(body__icontains=words) | Q(suggestion__icontains=words)
            findings = findings.filter(insight__in=Insight.objects.filter(saying))

        def records(shown: list[Figures]) -> list[dict[str, Any]]:
            own = findings.filter(insight__in=[each.id for each in shown])
            cited = report.evidence(own, viewer_of(request), most=LISTED_EVIDENCE)
            return [report.record(insight, each, cited[insight.id]) for insight, each in with_insights(shown)]

        return page(request, ranked(findings), records)

    @extend_schema(operation_id="insights_bulk_update", request=BulkChange, responses=page_of(Changed))
    def patch(self, request: Request) -> Response:
        """Set the status or owner of several insights. With an unknown id, none is changed."""
        change = BulkChange.read(request.data)
        found = {id: Insight.find(id) for id in change["ids"]}
        if unknown := [f"There is no insight {id}." for id, insight in found.items() if insight is None]:
            raise serializers.ValidationError({"ids": unknown})
        changed = []
        for insight in filter(None, found.values()):
            _apply(request, insight, change)
            changed.append(Changed(id=insight.id, status=Status(insight.status), owner=insight.owner or None))
        return Response({"results": changed, "next": None})


class OneInsight(APIView):
    @extend_schema(parameters=[FilterQuery], responses={200: FullInsight})
    def get(self, request: Request, id: str) -> Response:
        """An insight with all its evidence, the receipt for its waste, and its history."""
        return Response(_in_full(request, insight_or_404(id), filter_of(request)))

    @extend_schema(request=Change, responses={200: FullInsight})
    def patch(self, request: Request, id: str) -> Response:
        """Set its status or owner. An owner of null takes the owner away."""
        insight = insight_or_404(id)
        _apply(request, insight, Change.read(request.data))
        return Response(_in_full(request, insight, Filter()))


def insight_or_404(id: str) -> Insight:
    if insight := Insight.find(id):
        return insight
    raise NotFound("There is no such insight.")


def _apply(request: Request, insight: Insight, change: dict[str, Any]) -> None:
    by = viewer_of(request).person
    if "owner" in change:
        lifecycle.set_owner(insight, change["owner"] or "", by)
    if "status" in change:
        lifecycle.set_status(insight, Status(change["status"]), by)


def _in_full(request: Request, insight: Insight, chosen: Filter) -> dict[str, Any]:
    findings = chosen.findings().filter(insight=insight)
    (figures,) = ranked(findings) or [Figures(insight.id, 0, 0, 0, None, 0, None, 0, None, None)]
    cited = report.evidence(findings, viewer_of(request))[insight.id]
    events = insight.events.order_by("at", "id").values_list("what", "at", "by__username", "note")
    return report.record(insight, figures, cited) | {
        "receipt": receipt_of(findings),
        "history": [
            Happening(what=Event.What(what), at=at, by=by, note=note) for what, at, by, note in events
        ],
    }
