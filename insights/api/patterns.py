"""Sequences of tool calls that come up again and again."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.filters import MAX_ID, Input, filter_parameters, read_query
from insights.api.paging import PageQuery, page, page_of
from insights.queries.call_counts import Counted, by_week, sequences
from insights.queries.patterns import Export, PatternRecord, export
from insights.queries.runs import open_run, run_exists

_FIELDS = ("since", "until", "project", "agent")


class ProjectPattern(PatternRecord):
    project: str
    weeks: dict[str, int]


class PatternQuery(PageQuery):
    sort = serializers.ChoiceField(["confidence", "frequency", "runs"], default="confidence")


class ExportQuery(Input):
    run = serializers.IntegerField(min_value=0, max_value=MAX_ID, required=False, help_text="A run's id.")


class Patterns(APIView):
    @extend_schema(
        operation_id="patterns_list",
        parameters=[PatternQuery, *filter_parameters(_FIELDS)],
        responses=page_of(ProjectPattern),
    )
    def get(self, request: Request) -> Response:
        """Each project's patterns, the most confident first. With no period, they cover all time."""
        chosen, query = read_query(request, PatternQuery, _FIELDS)
        rows = sequences(chosen, viewer_of(request), query["sort"])
        return page(request, rows, lambda shown: map(_record, shown))


class PatternExport(APIView):
    @extend_schema(parameters=[ExportQuery, *filter_parameters(_FIELDS)], responses={200: Export})
    def get(self, request: Request) -> Response:
        """The patterns and features of one run, or of all that the filter lets through together."""
        chosen, query = read_query(request, ExportQuery, _FIELDS)
        viewer, run_id = viewer_of(request), query.get("run")
        if run_id is not None and not (open_run(run_id, viewer) and run_exists(run_id, chosen, viewer)):
            raise NotFound("There is no such run.")
        return Response(export(chosen, viewer, run_id))


def _record(sequence: Counted) -> ProjectPattern:
    return ProjectPattern(
        id=sequence.id,
        steps=list(sequence.subject),
        frequency=sequence.tally.times,
        runs=sequence.runs,
        success_rate=sequence.success_rate,
        mean_duration_ms=sequence.mean_duration_ms,
        confidence=sequence.confidence,
        project=sequence.within,
        weeks={monday.isoformat(): times for monday, times in by_week(sequence.rows).items()},
    )
