"""The report, as `wheelspin report` gives it."""

from typing import NotRequired, TypedDict

import msgspec
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.filters import Input, filter_parameters, read_query
from insights.api.shapes import InsightRecord
from insights.queries.figures import Totals
from insights.queries.filters import Filter
from insights.queries.imports import Incomplete, Skipped
from insights.queries.report import build
from insights.reports.formats import CONTENT_TYPES, file_name, render


class ReportRecord(TypedDict):
    totals: Totals
    skipped: list[Skipped]
    incomplete: list[Incomplete]
    insights: list[InsightRecord]
    undated_runs: NotRequired[int]  # only where its period leaves out runs that have no times


class ReportQuery(Input):
    format = serializers.ChoiceField(["json", *CONTENT_TYPES], default="json")


class Report(APIView):
    @extend_schema(
        parameters=[ReportQuery, *filter_parameters()],
        responses={(200, "application/json"): ReportRecord}
        | {(200, media_type): OpenApiTypes.STR for media_type in CONTENT_TYPES.values()},
    )
    def get(self, request: Request) -> HttpResponse:
        """Totals, skipped files, and every insight with all its evidence; or a document to download."""
        chosen, query = read_query(request, ReportQuery)
        viewer, format = viewer_of(request), query["format"]
        if format == "json":
            # It can be megabytes, which the usual renderer takes ten times as long to write.
            return HttpResponse(msgspec.json.encode(build(chosen, viewer)), content_type="application/json")
        return download(render(format, chosen, viewer), format, chosen, "report")


def download(text: str, format: str, chosen: Filter, subject: str) -> HttpResponse:
    return HttpResponse(
        text,
        content_type=f"{CONTENT_TYPES[format]}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{file_name(format, chosen, subject)}"'},
    )
