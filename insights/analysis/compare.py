"""The pass over a project. It reads signals, not transcripts, and writes only the findings that changed."""

import logging
from collections import defaultdict
from typing import Any

import msgspec
from django.db.models import F

from ingest.models import Project, Run
from ingest.store import writing
from ingest.store.database import batches, unpack
from insights.analysis import findings
from insights.analysis.detect import PATTERNS
from insights.analysis.patterns import sum_patterns
from insights.detectors.base import Detector
from insights.detectors.registry import DETECTORS
from insights.models import Comparison, Finding, Signal, Tuning

log = logging.getLogger(__name__)

RUNS_AT_ONCE = 200  # in one transaction


def compare_due() -> None:
    for due in Comparison.objects.select_related("project").order_by("project", "kind"):
        if due.kind == PATTERNS:
            sum_patterns(due.project)
        elif due.kind in DETECTORS:
            _compare(due, DETECTORS[due.kind])
        # If a run changed meanwhile, the token has too, and the comparison stays due.
        Comparison.objects.filter(id=due.id, token=due.token).delete()


def _compare(due: Comparison, detector: Detector[Any, Any]) -> None:
    new = _find(due.project, detector)
    if new is None:
        return
    old = defaultdict(set)
    stored = Finding.objects.filter(run__project=due.project, run__expired=False, insight__kind=detector.kind)
    for run, insight, data in stored.values_list("run", "insight", "data"):
        old[run].add((insight, data))
    changed = [run for run in {*old, *new} if old[run] != {(each.insight_id, each.data) for each in new[run]}]
    for batch in batches(changed, RUNS_AT_ONCE):
        with writing():
            if not Comparison.objects.filter(id=due.id).exists():
                return  # another process has done it since, from newer signals
            current = Run.objects.filter(id__in=batch, project=due.project, expired=False)
            runs = list(current.values_list("id", flat=True))
            findings.replace(runs, [detector.kind], [each for run in runs for each in new[run]])


def _find(project: Project, detector: Detector[Any, Any]) -> dict[int, list[Finding]] | None:
    assert detector.across
    tuning = Tuning.of(project.id)
    rows = Signal.objects.filter(run__project=project, kind=detector.kind)
    # Sorted here, so that the database does not have to sort the signals' bytes along.
    oldest_first = project.runs.order_by(F("started_at").asc(nulls_first=True), "key", "id")
    packed = dict(rows.values_list("run", "data"))
    signals = {}
    for run in oldest_first.values_list("id", flat=True):
        try:
            if run in packed:
                signals[run] = unpack(packed.pop(run), detector.across.signal)
        except msgspec.ValidationError:
            continue  # an older detector's: its run is about to be analysed again

    found = defaultdict(list)
    try:
        for run, each in detector.across.compare(signals, tuning.thresholds_for(detector)):
            if not tuning.ignores(detector.kind, each):
                found[run].append(findings.as_row(run, project.id, project.name, detector.kind, each))
    except Exception:  # it keeps the findings that it had, and the other detectors go on
        log.exception("%s failed on the project %s", detector.kind, project.name)
        return None
    return found
