"""The export of patterns and features, and echo in training."""

import logging
from collections import defaultdict
from typing import TypedDict

import msgspec
from django.db.models import Avg, F, QuerySet

from ingest.models import Project, Run
from insights.accounts.access import Viewer
from insights.models import Analysis, PatternTotals, Signal
from insights.pipeline.call_days import days_in, part_on
from insights.pipeline.patterns import SUM_PATTERNS
from insights.pipeline.signals import PATTERNS, decoded
from insights.queries import visible
from insights.queries.filters import Filter
from insights.timeline import patterns

log = logging.getLogger(__name__)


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


def echo_by_batch(chosen: Filter, viewer: Viewer) -> dict[str, list[tuple[int, float]]]:
    """Give each training batch with its mean echo signal, in order, by project."""
    analyses = visible.shared(Analysis, viewer).filter(visible.of_run(chosen, viewer))
    rollouts = analyses.filter(echo_signal__isnull=False, run__batch__isnull=False)
    means = rollouts.values_list("project__name", "run__batch").annotate(Avg("echo_signal"))
    by_project: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for name, batch, signal in sorted(means):
        by_project[name].append((batch or 0, signal))
    return dict(by_project)


def export(chosen: Filter, viewer: Viewer, run_id: int | None = None) -> Export:
    """Give the patterns and features of all the chosen runs together, or of one that the viewer may open."""
    if run_id is not None:
        totals = _totals_of(visible.transcripts(chosen, viewer).filter(id=run_id), chosen, viewer)
    else:
        stored = {} if chosen.dated or chosen.agent else _stored_totals(chosen.project, viewer)
        others = visible.shared(Project, viewer).exclude(id__in=stored)
        unsummed = _totals_of(visible.runs(chosen, viewer).filter(project__in=others), chosen, viewer)
        totals = patterns.joined([*stored.values(), unsummed])
    return msgspec.convert(patterns.export(patterns.rank(totals.sequences), totals.features()), Export)


def _stored_totals(project: str | None, viewer: Viewer) -> dict[int, patterns.Totals]:
    """Read the totals of the projects whose runs have not changed since they were summed."""
    done = SUM_PATTERNS.records().filter(version=SUM_PATTERNS.version(), answered=F("requested"), error="")
    rows = visible.shared(PatternTotals, viewer).filter(visible.of_project(project, viewer))
    current = rows.filter(project__in=done.values("project")).values_list("project", "data")
    return {number: totals for number, data in current if (totals := decoded(data, patterns.Totals))}


def _totals_of(runs: QuerySet[Run], chosen: Filter, viewer: Viewer) -> patterns.Totals:
    signals = visible.shared(Signal, viewer).filter(kind=PATTERNS, run__in=runs)
    summaries, days = [], days_in(chosen.since, chosen.until)
    for run, started, data in signals.values_list("run", "run__started_at", "data"):
        if summary := decoded(data, patterns.RunPatterns):
            summaries.append(part_on(days, summary, started) if chosen.dated else summary)
        else:  # the project's next comparison sets the run aside
            log.warning("The stored patterns of run %s are damaged, and were left out", run)
    return patterns.totals_of(summaries)
