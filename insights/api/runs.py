"""Runs and their steps. A caller gets only the transcripts that are theirs to open."""

from datetime import datetime
from typing import Any, TypedDict

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest import store, trace
from ingest.models import Run, Step
from insights.accounts.access import viewer_of
from insights.api.filters import FilterQuery, as_filter, text
from insights.api.paging import PageQuery, page, page_of
from insights.api.patterns import Features, PatternRecord, export_of
from insights.ledger.ledger import usd
from insights.models import Finding
from insights.queries.figures import TokenTotals
from insights.queries.runs import ORDERS, ordered, search, with_waste


class RunRecord(TypedDict):
    id: int
    source_id: str
    agent: str
    project: str
    title: str
    file: str
    branch: str | None
    model: str | None
    exit_status: str | None
    passed: bool | None
    started_at: datetime | None
    ended_at: datetime | None
    step_count: int
    model_calls: int
    unpriced_calls: int
    tool_calls: int
    failed_calls: int
    tokens: TokenTotals
    cost_usd: float | None
    waste_usd: float | None
    waste_tokens: int
    finding_count: int
    expired: bool


class FindingRecord(TypedDict):
    insight: str
    kind: str
    steps: list[int]
    detail: str
    cost_usd: float | None
    waste_usd: float | None
    waste_tokens: int


class FullRun(RunRecord):
    parent: int | None
    children: list[int]
    features: Features | None
    patterns: list[PatternRecord]
    findings: list[FindingRecord]


class StepRecord(TypedDict):
    number: int
    kind: trace.Kind
    at: datetime | None
    tool: str
    action: str
    target: str
    outcome: trace.Outcome
    inherited: bool
    text: str | None
    arguments: Any
    result: str | None
    exit_code: int | None
    seconds: float | None


class RunQuery(FilterQuery, PageQuery):
    q = text('Words or "phrases" in the title, prompts, commands or errors.')
    sort = serializers.ChoiceField(list(ORDERS), default="date")
    order = serializers.ChoiceField(["desc", "asc"], default="desc")


class Runs(APIView):
    @extend_schema(operation_id="runs_list", parameters=[RunQuery], responses=page_of(RunRecord))
    def get(self, request: Request) -> Response:
        """Runs, newest first. `kind`, `severity` and `status` keep those with such a finding."""
        query = RunQuery.read(request.query_params)
        chosen = as_filter(query)
        runs = search(viewer_of(request).transcripts(chosen.runs()), query.get("q", ""))
        if chosen.kinds or chosen.severities or chosen.statuses:
            runs = runs.filter(id__in=chosen.findings().values("run"))

        def records(ids: list[int]) -> list[RunRecord]:
            rows = with_waste(Run.objects.select_related("project")).in_bulk(ids)
            return [_record(rows[id]) for id in ids if id in rows]

        in_order = ordered(with_waste(runs), query["sort"], ascending=query["order"] == "asc")
        return page(request, in_order.values_list("id", flat=True), records)


class OneRun(APIView):
    @extend_schema(responses={200: FullRun})
    def get(self, request: Request, id: int) -> Response:
        """A run with its features, patterns and findings."""
        run = get_object_or_404(with_waste(_visible(request).select_related("project")), id=id)
        export = export_of(Run.objects.filter(id=id))
        findings = Finding.objects.counted().filter(run=run).order_by("step", "insight")
        columns = ("insight", "insight__kind", "steps", "detail", "cost_usd", "waste_usd", "waste_tokens")
        parent = run.parent()
        return Response(
            FullRun(
                **_record(run),
                parent=parent.id if parent else None,
                children=list(run.children().order_by("started_at", "id").values_list("id", flat=True)),
                features=export["features"] if export["event_count"] else None,
                patterns=export["patterns"],
                findings=[
                    FindingRecord(
                        insight=insight,
                        kind=kind,
                        steps=steps,
                        detail=detail,
                        cost_usd=cost,
                        waste_usd=waste,
                        waste_tokens=wasted,
                    )
                    for insight, kind, steps, detail, cost, waste, wasted in findings.values_list(*columns)
                ],
            )
        )


class RunSteps(APIView):
    @extend_schema(parameters=[PageQuery], responses=page_of(StepRecord))
    def get(self, request: Request, id: int) -> Response:
        """Its steps in order, numbered from 0. Once its text has expired, `text` is null."""
        run = get_object_or_404(_visible(request), id=id)

        def records(rows: list[Step]) -> list[StepRecord]:
            whole = store.load_steps(run.id, [row.number for row in rows])
            return [_step(row, whole.get(row.number)) for row in rows]

        return page(request, run.steps.order_by("number"), records)


def _visible(request: Request) -> QuerySet[Run]:
    return viewer_of(request).transcripts(Run.objects.all())


def _record(run: Any) -> RunRecord:
    """Of a row from `with_waste`."""
    return RunRecord(
        id=run.id,
        source_id=run.source_id,
        agent=run.agent,
        project=run.project.name,
        title=str(run),
        file=run.file,
        branch=run.branch or None,
        model=run.model or None,
        exit_status=run.exit_status or None,
        passed=run.passed,
        started_at=run.started_at,
        ended_at=run.ended_at,
        step_count=run.step_count,
        model_calls=run.model_calls,
        unpriced_calls=run.unpriced_calls,
        tool_calls=run.tool_calls,
        failed_calls=run.failed_calls,
        tokens=TokenTotals(
            input=run.input, output=run.output, cache_read=run.cache_read, cache_write=run.cache_write
        ),
        cost_usd=usd(run.cost_usd),
        waste_usd=usd(run.waste_usd),
        waste_tokens=int(run.waste_tokens),
        finding_count=run.finding_count,
        expired=run.expired,
    )


def _step(row: Step, step: trace.Step | None) -> StepRecord:
    return StepRecord(
        number=row.number,
        kind=trace.Kind(row.kind),
        at=store.time_of(row.at),
        tool=row.tool,
        action=row.action,
        target=row.target,
        outcome=trace.Outcome(row.outcome),
        inherited=row.inherited,
        text=step.text if step else None,
        arguments=step.arguments if step else None,
        result=step.result if step else None,
        exit_code=step.exit_code if step else None,
        seconds=step.seconds if step else None,
    )
