"""Sequences of tool calls that come up again and again."""

from typing import TypedDict

import msgspec
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.models import Run
from ingest.store.database import unpack
from insights.accounts.access import viewer_of
from insights.api.filters import MAX_ID, Input, text
from insights.api.paging import PageQuery, page, page_of
from insights.models import Pattern, Signal
from insights.pipeline.signals import PATTERNS
from insights.queries.filters import Filter, projects_named
from insights.timeline import patterns


class PatternRecord(TypedDict):
    id: str
    steps: list[str]
    frequency: int
    runs: int
    success_rate: float
    mean_duration_ms: float | None
    confidence: float


class ProjectPattern(PatternRecord):
    project: str
    weeks: dict[str, int]


class Features(TypedDict):
    call_count: int
    success_rate: float
    mean_duration_ms: float | None
    distinct_tools: int
    pattern_density: float


class Export(TypedDict):
    event_count: int
    pattern_count: int
    patterns: list[PatternRecord]
    features: Features
    scaled_features: dict[str, float | None]


class PatternQuery(PageQuery):
    project = text("A project's name.")
    sort = serializers.ChoiceField(["confidence", "frequency", "runs"], default="confidence")


class ExportQuery(Input):
    project = text("A project's name.")
    run = serializers.IntegerField(min_value=0, max_value=MAX_ID, required=False, help_text="A run's id.")


class Patterns(APIView):
    @extend_schema(operation_id="patterns_list", parameters=[PatternQuery], responses=page_of(ProjectPattern))
    def get(self, request: Request) -> Response:
        """Each project's patterns over all time, the most confident first."""
        query = PatternQuery.read(request.query_params)
        rows = Pattern.objects.order_by(f"-{query['sort']}", "-frequency", "key", "project")
        if project := query.get("project"):
            rows = rows.filter(project__in=projects_named(project))
        return page(request, rows.prefetch_related("project"), lambda shown: map(_record, shown))


class PatternExport(APIView):
    @extend_schema(parameters=[ExportQuery], responses={200: Export})
    def get(self, request: Request) -> Response:
        """The patterns and features of one run, of one project, or of all runs together."""
        query = ExportQuery.read(request.query_params)
        runs = Filter(project=query.get("project")).runs()
        if "run" in query:
            runs = runs.filter(id=get_object_or_404(viewer_of(request).transcripts(runs), id=query["run"]).id)
        return Response(export_of(runs))


def export_of(runs: QuerySet[Run]) -> Export:
    signals = Signal.objects.filter(kind=PATTERNS, run__in=runs).values_list("data", flat=True)
    summaries = [unpack(data, patterns.RunPatterns) for data in signals]
    found = patterns.combine(summaries)
    return msgspec.convert(patterns.export(found, patterns.measure_together(summaries, found)), Export)


def _record(row: Pattern) -> ProjectPattern:
    return ProjectPattern(
        id=row.key,
        steps=row.steps,
        frequency=row.frequency,
        runs=row.runs,
        success_rate=row.success_rate,
        mean_duration_ms=row.mean_duration_ms,
        confidence=row.confidence,
        project=row.project.name,
        weeks=row.weeks,
    )
