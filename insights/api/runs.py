"""Runs and their steps. A caller gets only the transcripts that are theirs to open."""

from dataclasses import replace
from datetime import datetime
from itertools import accumulate
from typing import Any, NotRequired, TypedDict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from ingest import store, trace
from ingest.models import Run, Step
from ingest.search.passages import Hit
from ingest.search.query import parse
from insights.accounts.access import viewer_of
from insights.api.filters import AnyText, filter_parameters, read_query, text
from insights.api.paging import PageQuery, page, page_of
from insights.ledger.ledger import usd
from insights.models import Finding
from insights.queries import transcript
from insights.queries.figures import TokenTotals
from insights.queries.filters import NOBODY, Filter
from insights.queries.patterns import Features, PatternRecord, export
from insights.queries.run_costs import RunCosts, costs_of
from insights.queries.runs import ORDERS, open_run, open_runs, run_ids
from insights.queries.search import RELEVANCE, Progress, count_unindexed, search


class RunRecord(TypedDict):
    id: int
    source_id: str
    agent: str
    project: str
    person: str | None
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
    assumed_calls: int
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
    cost_usd: float | None
    cost_tokens: int | None


class HitRecord(TypedDict):
    step: int | None
    label: str
    text: str
    marks: list[list[int]]


class ListedRun(RunRecord):
    hit: NotRequired[HitRecord | None]


_UNINDEXED = {"type": "integer", "description": "With `q`: the runs that have yet to be indexed."}


class RunQuery(PageQuery):
    q = AnyText(help_text='Words or "phrases" in any step, or in the title, folder or branch.')
    person = text(f"An account's name, or `{NOBODY}`. Only for those who may see people.")
    sort = serializers.ChoiceField(
        [*ORDERS, RELEVANCE], default="date", help_text="With `q`, `relevance` by default."
    )
    order = serializers.ChoiceField(["desc", "asc"], default="desc")
    resume = serializers.RegexField(
        r"^[0-9]{1,9}-[0-9]{1,9}$",
        default="0-0",
        help_text="Speeds up a search's later page, as `next` gives it.",
    )


class Runs(APIView):
    @extend_schema(
        operation_id="runs_list",
        parameters=[RunQuery, *filter_parameters()],
        responses=page_of(ListedRun, unindexed=_UNINDEXED),
    )
    def get(self, request: Request) -> Response:
        """Runs, newest first. `kind`, `severity` and `status` keep those with such a finding.

        With `q`, the best match is first, and each run has its `hit`.
        A run's `person` is null unless the caller may see people.
        """
        viewer = viewer_of(request)
        chosen, given = read_query(request, RunQuery)
        if given.get("person") and not viewer.sees_people:
            raise PermissionDenied("Only those who may see people can filter by person.")
        chosen = replace(chosen, person=given.get("person"))
        query, ascending = parse(given.get("q", "")), given["order"] == "asc"
        if not query.needles:
            ids = run_ids(chosen, viewer, "date" if given["sort"] == RELEVANCE else given["sort"], ascending)
            return page(request, ids, lambda shown: map(_record, open_runs(shown, viewer)))

        sort = given["sort"] if request.query_params.get("sort") else RELEVANCE
        wanted = range(given["offset"], given["offset"] + given["limit"])
        progress = Progress(*map(int, given["resume"].split("-")))
        hits, total, _, progress = search(chosen, viewer, query, wanted, sort, ascending, progress)
        found = [ListedRun(**_record(run), hit=_hit(hits[run.id])) for run in open_runs(list(hits), viewer)]
        address = _address_of(request, wanted.stop, progress) if total > wanted.stop else None
        return Response({"results": found, "next": address, "unindexed": count_unindexed(chosen, viewer)})


class OneRun(APIView):
    @extend_schema(responses={200: FullRun})
    def get(self, request: Request, id: int) -> Response:
        """A run with its features, patterns and findings."""
        viewer, run = viewer_of(request), run_or_404(request, id)
        patterns, parent = export(Filter(), viewer, id), transcript.parent(run, viewer)
        return Response(
            FullRun(
                **_record(run),
                parent=parent.id if parent else None,
                children=[child.id for child in transcript.subagents(run, viewer)],
                features=patterns["features"] if patterns["event_count"] else None,
                patterns=patterns["patterns"],
                findings=list(map(_finding, transcript.findings(run, viewer))),
            )
        )


class RunSteps(APIView):
    @extend_schema(parameters=[PageQuery], responses=page_of(StepRecord))
    def get(self, request: Request, id: int) -> Response:
        """Its steps in order, numbered from 0. Once its text has expired, `text` is null.

        `cost_usd` and `cost_tokens` are what a step went on to cost: writing it, and each call that sent it.
        They are null for the latest steps of a large run that is still growing, and for all of a giant one.
        """
        viewer, run = viewer_of(request), run_or_404(request, id)

        def records(rows: list[Step]) -> list[StepRecord]:
            whole = transcript.step_texts(run, [row.number for row in rows], viewer)
            costs = costs_of(run, viewer)
            return [_step(run, row, whole.get(row.number), costs) for row in rows]

        return page(request, transcript.steps(run, viewer), records)


def run_or_404(request: Request, id: int) -> Run:
    if run := open_run(id, viewer_of(request)):
        return run
    raise NotFound("There is no such run.")


def _record(run: Any) -> RunRecord:
    """Describe a run from `open_runs`, which has added its waste."""
    return RunRecord(
        id=run.id,
        source_id=run.source_id,
        agent=run.agent,
        project=run.project.name,
        person=run.person_name,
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
        assumed_calls=run.assumed_calls,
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


def _hit(hit: Hit | None) -> HitRecord | None:
    if hit is None:
        return None
    ends = list(accumulate(map(len, hit.pieces)))
    marks = [ends[start : start + 2] for start in range(0, len(ends) - 1, 2)]
    return HitRecord(step=hit.step, label=hit.label, text="".join(hit.pieces), marks=marks)


def _address_of(request: Request, offset: int, progress: Progress) -> str:
    address = replace_query_param(request.build_absolute_uri(), "offset", offset)
    return replace_query_param(address, "resume", f"{progress.found}-{progress.checked}")


def _finding(finding: Finding) -> FindingRecord:
    return FindingRecord(
        insight=finding.insight_id,
        kind=finding.insight.kind,
        steps=finding.steps,
        detail=finding.detail,
        cost_usd=finding.cost_usd,
        waste_usd=finding.waste_usd,
        waste_tokens=finding.waste_tokens,
    )


def _step(run: Run, row: Step, step: trace.Step | None, costs: RunCosts | None) -> StepRecord:
    spent = costs.of_step(row.number) if costs and costs.covers(row.number) else None
    is_priced = run.cost_usd is not None and not (
        run.unpriced_calls and spent and spent.tokens and not spent.usd
    )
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
        cost_usd=usd(spent.usd or 0) if spent and is_priced else None,
        cost_tokens=spent.tokens if spent else None,
    )
