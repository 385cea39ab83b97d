"""The report: the one shape that `scan`, `report` and the API give."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any, NotRequired, TypedDict

import msgspec
from django.db.models import Case, Exists, OuterRef, TextField, Value, When, Window
from django.db.models.functions import Cast, RowNumber

from insights.accounts.access import Viewer
from insights.models import Finding, Insight
from insights.queries import visible
from insights.queries.figures import Figures, Totals, ranked, totals, with_insights
from insights.queries.filters import Filter
from insights.queries.imports import Incomplete, Skipped, incomplete, skipped
from insights.queries.plans import as_range
from insights.queries.undated import count_left_out


class Citation(TypedDict):
    run: int
    source_id: str
    file: str  # empty where the viewer may not open the run
    steps: list[int]
    detail: str


class Report(TypedDict):
    totals: Totals
    skipped: list[Skipped]
    incomplete: list[Incomplete]
    insights: list[dict[str, Any]]
    undated_runs: NotRequired[int]  # only where its period leaves out runs that have no times


def build(chosen: Filter, viewer: Viewer) -> Report:
    cited = citations(chosen, viewer)
    report = Report(
        totals=totals(chosen, viewer),
        skipped=skipped(viewer),
        incomplete=incomplete(viewer),
        insights=[
            record(insight, figures, cited[insight.id])
            for insight, figures in with_insights(ranked(chosen, viewer), viewer)
        ],
    )
    if undated := count_left_out(chosen, viewer):
        report["undated_runs"] = undated
    return report


def citations(chosen: Filter, viewer: Viewer, most: int | None = None) -> dict[str, list[Citation]]:
    """List where each insight was found, oldest run first, and at `most` so many for each."""
    cited = defaultdict(list)
    rows = visible.findings(chosen, viewer).order_by(*Finding.OLDEST_FIRST)
    if most:
        place = Window(RowNumber(), partition_by="insight", order_by=Finding.OLDEST_FIRST)
        # Chosen apart, so that the text of all the others is not read and sorted too.
        first = visible.findings(chosen, viewer).alias(place=place).filter(place__lte=most).values("id")
        rows = visible.findings(Filter(), viewer).filter(id__in=first).order_by(*Finding.OLDEST_FIRST)
    shown = Case(
        When(Exists(visible.transcripts(Filter(), viewer).filter(id=OuterRef("run"))), then="run__file"),
        default=Value(""),
        output_field=TextField(),
    )
    for insight, run, source_id, file, numbers, detail in rows.values_list(
        "insight", "run", "run__source_id", shown, Cast("steps", TextField()), "detail"
    ):
        steps = msgspec.json.decode(numbers)  # far quicker than the field's own decoder
        cited[insight].append(Citation(run=run, source_id=source_id, file=file, steps=steps, detail=detail))
    return cited


def record(insight: Insight, figures: Figures, cited: list[Citation]) -> dict[str, Any]:
    return {
        "id": insight.id,
        "kind": insight.kind,
        "theme": insight.theme,
        "severity": insight.severity,
        "status": insight.status,
        "experimental": insight.experimental,
        "owner": insight.owner or None,
        "title": insight.title,
        "body": insight.body,
        "suggestion": insight.suggestion,
        "project": insight.project.name,
        "runs": figures.runs,
        "occurrences": figures.occurrences,
        "cost_usd": figures.cost_usd,
        "waste_usd": figures.waste_usd,
        "waste_tokens": figures.waste_tokens,
        "saving": insight.saving and as_range(insight.saving),
        "assumed_price": figures.assumed_price,
        "first_seen": _utc(figures.first_seen),
        "last_seen": _utc(figures.last_seen),
        **dict(sorted(insight.extra.items())),
        **({"ask": insight.ask_id} if insight.kind == "routine" else {}),
        "evidence": cited,
    }


def _utc(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
