"""How the agents work: recurring sequences of calls, failures by tool, and echo in training."""

import logging
from collections import defaultdict
from datetime import date
from typing import NamedTuple, TypedDict

import msgspec
from django.db.models import Avg, F, QuerySet, Sum

from ingest.models import Project, Run
from insights.accounts.access import Viewer
from insights.models import Analysis, Pattern, PatternTotals, Signal, ToolUse
from insights.pipeline.patterns import SUM_PATTERNS
from insights.pipeline.signals import PATTERNS, decoded
from insights.queries import visible
from insights.queries.filters import Filter
from insights.timeline import patterns

log = logging.getLogger(__name__)

ORDERS = {
    "confidence": F("confidence").desc(),
    "frequency": F("frequency").desc(),
    "runs": F("runs").desc(),
    "success": F("success_rate").asc(),
    "duration": F("mean_duration_ms").desc(nulls_last=True),
}


class Tool(NamedTuple):
    name: str
    agent: str
    calls: int
    failures: int

    @property
    def rate(self) -> float:
        return self.failures / self.calls


class WeekOfCalls(NamedTuple):
    monday: date | None
    calls: int
    failures: int


class PatternRecord(TypedDict):
    id: str
    steps: list[str]
    frequency: int
    runs: int
    success_rate: float
    mean_duration_ms: float | None
    confidence: float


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


def sequences(project: str | None, viewer: Viewer, order: str) -> QuerySet[Pattern]:
    """List each project's patterns over all time, in one of `ORDERS`."""
    rows = visible.shared(Pattern, viewer).filter(visible.of_project(project, viewer))
    return rows.order_by(ORDERS[order], "-frequency", "key", "project").prefetch_related("project")


def tools(project: str | None, viewer: Viewer) -> list[Tool]:
    """Rank tools by failures. By rate, a tool that was called once would lead."""
    sums = _uses(project, viewer).values_list("tool", "agent").annotate(Sum("calls"), Sum("failures"))
    return sorted((Tool(*row) for row in sums), key=lambda tool: (-tool.failures, -tool.calls, tool))


def calls_by_week(project: str | None, viewer: Viewer) -> list[WeekOfCalls]:
    sums = _uses(project, viewer).values_list("week").annotate(Sum("calls"), Sum("failures"))
    return [WeekOfCalls(*row) for row in sums]


def echo_by_batch(project: str | None, viewer: Viewer) -> dict[str, list[tuple[int, float]]]:
    """Give each training batch with its mean echo signal, in order, by project."""
    analyses = visible.shared(Analysis, viewer).filter(visible.of_project(project, viewer))
    rollouts = analyses.filter(echo_signal__isnull=False, run__batch__isnull=False)
    means = rollouts.values_list("project__name", "run__batch").annotate(Avg("echo_signal"))
    by_project: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for name, batch, signal in sorted(means):
        by_project[name].append((batch or 0, signal))
    return dict(by_project)


def export(project: str | None, viewer: Viewer, run_id: int | None = None) -> Export:
    """Give the patterns and features of all the chosen runs together, or of one that the viewer may open."""
    chosen = Filter(project=project)
    if run_id is not None:
        totals = _totals_of(visible.transcripts(chosen, viewer).filter(id=run_id), viewer)
    else:
        stored = _stored_totals(project, viewer)
        others = visible.shared(Project, viewer).exclude(id__in=stored)
        unsummed = _totals_of(visible.runs(chosen, viewer).filter(project__in=others), viewer)
        totals = patterns.joined([*stored.values(), unsummed])
    return msgspec.convert(patterns.export(patterns.rank(totals.sequences), totals.features()), Export)


def _stored_totals(project: str | None, viewer: Viewer) -> dict[int, patterns.Totals]:
    """Read the totals of the projects whose runs have not changed since they were summed."""
    done = SUM_PATTERNS.records().filter(version=SUM_PATTERNS.version(), answered=F("requested"), error="")
    rows = visible.shared(PatternTotals, viewer).filter(visible.of_project(project, viewer))
    current = rows.filter(project__in=done.values("project")).values_list("project", "data")
    return {number: totals for number, data in current if (totals := decoded(data, patterns.Totals))}


def _totals_of(runs: QuerySet[Run], viewer: Viewer) -> patterns.Totals:
    signals = visible.shared(Signal, viewer).filter(kind=PATTERNS, run__in=runs)
    summaries = []
    for run, data in signals.values_list("run", "data"):
        if summary := decoded(data, patterns.RunPatterns):
            summaries.append(summary)
        else:  # the project's next comparison sets the run aside
            log.warning("The stored patterns of run %s are damaged, and were left out", run)
    return patterns.totals_of(summaries)


def _uses(project: str | None, viewer: Viewer) -> QuerySet[ToolUse]:
    return visible.shared(ToolUse, viewer).filter(visible.of_project(project, viewer))
