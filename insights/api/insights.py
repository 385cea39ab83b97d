"""Insights: the list, one with all that it rests on, and what people set."""

from dataclasses import replace
from datetime import datetime
from typing import Any, TypedDict

from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.filters import Input, filter_parameters, read_query, text
from insights.api.paging import MAX_PAGE_ROWS, PageQuery, page, page_of
from insights.api.shapes import InsightRecord
from insights.models import Event, Insight, Status
from insights.pipeline import lifecycle
from insights.queries import report
from insights.queries.figures import Figures, ranked, with_insights
from insights.queries.filters import Filter
from insights.queries.inbox import Order, in_order
from insights.queries.insight import find_insight, history
from insights.queries.receipts import ReceiptLine, receipt_of

LISTED_EVIDENCE = 20  # of each insight in a list; its own record has all


class EventRecord(TypedDict):
    what: Event.What
    at: datetime
    by: str | None
    note: str


class FullInsight(InsightRecord):
    receipt: list[ReceiptLine]
    history: list[EventRecord]


class Triaged(TypedDict):
    id: str
    status: Status
    owner: str | None


class InsightQuery(PageQuery):
    owner = text("An owner's name.")
    q = text("Text in the title, the body or the suggestion.")
    sort = serializers.ChoiceField(
        [order.value for order in Order],
        default=Order.WASTE.value,
        help_text="The most, or the latest, first.",
    )


@extend_schema_serializer(component_name="Change")
class Triage(Input):
    status = serializers.ChoiceField([status.value for status in lifecycle.SETTABLE], required=False)
    owner = serializers.CharField(max_length=150, allow_blank=True, allow_null=True, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        fixed = {name: "It cannot be changed." for name in self.initial_data if name not in self.fields}
        if fixed or not attrs.keys() & {"status", "owner"}:
            raise serializers.ValidationError(fixed or {"status": "Give a status, an owner or both."})
        return attrs


@extend_schema_serializer(component_name="BulkChange")
class BulkTriage(Triage):
    ids = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=MAX_PAGE_ROWS)


class Insights(APIView):
    @extend_schema(
        operation_id="insights_list",
        parameters=[InsightQuery, *filter_parameters()],
        responses=page_of(InsightRecord),
    )
    def get(self, request: Request) -> Response:
        """Insights by waste, largest first, or by `sort`, each with its first 20 pieces of evidence."""
        viewer = viewer_of(request)
        chosen, query = read_query(request, InsightQuery)
        chosen = replace(chosen, owner=query.get("owner"), text=query.get("q"))

        def records(shown: list[Figures]) -> list[dict[str, Any]]:
            cited = report.citations(chosen.only(each.id for each in shown), viewer, most=LISTED_EVIDENCE)
            paired = with_insights(shown, viewer)
            return [report.record(insight, each, cited[insight.id]) for insight, each in paired]

        return page(request, in_order(ranked(chosen, viewer), Order(query["sort"]), chosen, viewer), records)

    @extend_schema(operation_id="insights_bulk_update", request=BulkTriage, responses=page_of(Triaged))
    def patch(self, request: Request) -> Response:
        """Set the status or owner of several insights. With an unknown id, none is changed."""
        change = BulkTriage.read(request.data)
        found = {id: find_insight(id, viewer_of(request)) for id in change["ids"]}
        if unknown := [f"There is no insight {id}." for id, insight in found.items() if insight is None]:
            raise serializers.ValidationError({"ids": unknown})
        changed = []
        for insight in filter(None, found.values()):
            _apply(request, insight, change)
            changed.append(Triaged(id=insight.id, status=Status(insight.status), owner=insight.owner or None))
        return Response({"results": changed, "next": None})


class OneInsight(APIView):
    @extend_schema(parameters=filter_parameters(), responses={200: FullInsight})
    def get(self, request: Request, id: str) -> Response:
        """An insight with all its evidence, the receipt for its waste, and its history."""
        insight = insight_or_404(request, id)
        chosen, _ = read_query(request)
        return Response(_in_full(request, insight, chosen))

    @extend_schema(request=Triage, responses={200: FullInsight})
    def patch(self, request: Request, id: str) -> Response:
        """Set its status or owner. An owner of null takes the owner away."""
        insight = insight_or_404(request, id)
        _apply(request, insight, Triage.read(request.data))
        return Response(_in_full(request, insight, Filter()))


def insight_or_404(request: Request, id: str) -> Insight:
    if insight := find_insight(id, viewer_of(request)):
        return insight
    raise NotFound("There is no such insight.")


def _apply(request: Request, insight: Insight, change: dict[str, Any]) -> None:
    by = viewer_of(request).person
    if "owner" in change:
        lifecycle.set_owner(insight, change["owner"] or "", by)
    if "status" in change:
        lifecycle.set_status(insight, Status(change["status"]), by)


def _in_full(request: Request, insight: Insight, chosen: Filter) -> dict[str, Any]:
    viewer, own = viewer_of(request), chosen.only([insight.id])
    (figures,) = ranked(own, viewer) or [Figures(insight.id, 0, 0, 0, None, 0, None, 0, None, None)]
    return report.record(insight, figures, report.citations(own, viewer)[insight.id]) | {
        "receipt": receipt_of(own, viewer),
        "history": list(map(_event_record, history(insight, viewer))),
    }


def _event_record(event: Event) -> EventRecord:
    by = event.by.username if event.by else None
    return EventRecord(what=Event.What(event.what), at=event.at, by=by, note=event.note)
