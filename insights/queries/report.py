"""The report: the one shape that `scan`, `report` and the API give."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any, TypedDict

import msgspec
from django.db.models import Case, Exists, OuterRef, QuerySet, TextField, Value, When, Window
from django.db.models.functions import Cast, RowNumber

from ingest.models import Import, ImportedFile, Run
from insights.accounts.access import LOCAL, Viewer
from insights.models import Finding, Insight
from insights.queries.failures import failed_files
from insights.queries.figures import Figures, Totals, ranked, totals, with_insights
from insights.queries.filters import Filter


class Evidence(TypedDict):
    run: int
    source_id: str
    file: str  # empty where the viewer may not open the run
    steps: list[int]
    detail: str


class Skipped(TypedDict):
    path: str
    reason: str


class Report(TypedDict):
    totals: Totals
    skipped: list[Skipped]
    # Files that were read but for some lines, or that lack what a detector needs: `path` and `notes`.
    incomplete: list[dict[str, Any]]
    insights: list[dict[str, Any]]


def build(chosen: Filter, viewer: Viewer = LOCAL) -> Report:
    findings = chosen.findings()
    cited = evidence(findings, viewer)
    files = ImportedFile.objects.filter(latest=True, arrival__in=viewer.imports(Import.objects.all()))
    noted = list(
        files.exclude(result=ImportedFile.Result.SKIPPED).exclude(notes={}).values_list("name", "notes")
    )
    noted += [(name, {"runs whose analysis failed": runs}) for name, runs in failed_files(viewer).items()]
    return Report(
        totals=totals(chosen),
        skipped=skipped(files),
        incomplete=[{"path": name, "notes": notes} for name, notes in sorted(noted, key=lambda row: row[0])],
        insights=[
            record(insight, figures, cited[insight.id])
            for insight, figures in with_insights(ranked(findings))
        ],
    )


def skipped(files: QuerySet[ImportedFile]) -> list[Skipped]:
    rows = files.filter(result=ImportedFile.Result.SKIPPED).values_list("name", "reason")
    return [Skipped(path=name, reason=reason) for name, reason in sorted(rows)]


def evidence(
    findings: QuerySet[Finding], viewer: Viewer = LOCAL, most: int | None = None
) -> dict[str, list[Evidence]]:
    """By insight, oldest run first, and `most` of each."""
    cited = defaultdict(list)
    rows = findings.order_by(*Finding.OLDEST_FIRST)
    if most:
        place = Window(RowNumber(), partition_by="insight", order_by=Finding.OLDEST_FIRST)
        rows = rows.alias(place=place).filter(place__lte=most)
    shown = Case(
        When(Exists(viewer.transcripts(Run.objects.filter(id=OuterRef("run")))), then="run__file"),
        default=Value(""),
        output_field=TextField(),
    )
    for insight, run, source_id, file, numbers, detail in rows.values_list(
        "insight", "run", "run__source_id", shown, Cast("steps", TextField()), "detail"
    ):
        steps = msgspec.json.decode(numbers)  # far quicker than the field's own decoder
        cited[insight].append(Evidence(run=run, source_id=source_id, file=file, steps=steps, detail=detail))
    return cited


def record(insight: Insight, figures: Figures, cited: list[Evidence]) -> dict[str, Any]:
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
        "first_seen": _utc(figures.first_seen),
        "last_seen": _utc(figures.last_seen),
        **dict(sorted(insight.extra.items())),
        **({"ask": insight.ask_id} if insight.kind == "routine" else {}),
        "evidence": cited,
    }


def _utc(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
