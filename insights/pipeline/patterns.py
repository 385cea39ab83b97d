"""The stage that sums the patterns and tool calls of a project's runs."""

from collections import Counter, defaultdict
from datetime import date, datetime

from django.conf import settings
from django.db import models
from django.utils import timezone

from ingest.models import Project
from ingest.store import key_of, writing
from ingest.store.database import batches, insert_objects, pack
from insights.models import Pattern, PatternTotals, ToolUse
from insights.pipeline.signals import PATTERNS, signals_of
from insights.pipeline.stage import Attempt, Stage, unrecorded
from insights.text.days import monday_of
from insights.timeline import patterns

VERSION = 1  # raise it when the same signals are summed otherwise
_PATTERN = ("key", "steps", "frequency", "runs", "success_rate", "mean_duration_ms", "confidence", "weeks")
_TOOL_USE = ("agent", "tool", "week", "calls", "failures")


def _version() -> str:
    return key_of(VERSION, patterns.VERSION, settings.TIME_ZONE)


def _sum_patterns(attempt: Attempt) -> None:
    project = Project.objects.filter(id=attempt.id).first()
    if project is None:
        return
    signals = signals_of(project, PATTERNS, patterns.RunPatterns)
    totals = patterns.totals_of(signals.values())
    weeks: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    calls: Counter[tuple[str, str, date | None]] = Counter()
    failures = calls.copy()
    for run, agent, started in project.runs.values_list("id", "agent", "started_at"):
        if run not in signals:
            continue
        summary = signals[run]
        week = _week(started)
        monday = week and week.isoformat()
        if monday:
            for sequence in summary.sequences:
                weeks[sequence.steps][monday] += sequence.frequency
        for tool, use in summary.tools.items():
            calls[agent, tool, week] += use.calls
            failures[agent, tool, week] += use.failures

    rows = [
        (
            p.id,
            list(p.steps),
            p.frequency,
            p.runs,
            p.success_rate,
            p.mean_duration_ms,
            p.confidence,
            dict(weeks[p.steps]),
        )
        for p in patterns.rank(totals.sequences)
    ]
    packed = pack(totals)
    with writing():
        PatternTotals(project=project, data=packed).save()
        _replace(Pattern, project, _PATTERN, {row[:1]: row for row in rows})
        _replace(ToolUse, project, _TOOL_USE, {key: (*key, calls[key], failures[key]) for key in calls})
        attempt.finish()


def _week(started: datetime | None) -> date | None:
    return monday_of(timezone.localdate(started, timezone.get_default_timezone())) if started else None


def _replace(
    model: type[models.Model],
    project: Project,
    fields: tuple[str, ...],
    rows: dict[tuple[object, ...], tuple[object, ...]],
) -> None:
    """Write only the rows that changed. They are keyed by their first fields."""
    width = len(next(iter(rows), ()))
    table = model._default_manager
    outdated = []
    for row_id, *values in table.filter(project=project).values_list("id", *fields):
        if rows.get(tuple(values[:width])) == tuple(values):
            del rows[tuple(values[:width])]
        else:
            outdated.append(row_id)
    for batch in batches(outdated):
        table.filter(id__in=batch).delete()
    insert_objects(
        [model(project_id=project.id, **dict(zip(fields, row, strict=True))) for row in rows.values()]
    )


SUM_PATTERNS = Stage("patterns", Project, _version, _sum_patterns, unrecorded)
