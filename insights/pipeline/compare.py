"""The pass over a project. It reads signals, not transcripts, and writes only the findings that changed."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from typing import Any

import msgspec
from django.db.models import F

from ingest.models import Project, Run
from ingest.store import writing
from ingest.store.database import batches, unpack
from insights.detectors.base import Detector
from insights.detectors.registry import DETECTORS
from insights.models import Comparison, Finding, Signal, Tuning
from insights.pipeline import findings
from insights.pipeline.detect import PATTERNS, fall_due
from insights.pipeline.patterns import sum_patterns

log = logging.getLogger(__name__)

RUNS_AT_ONCE = 200  # in one transaction


def compare_due() -> None:
    due = Comparison.objects.select_related("project").order_by("project", "kind")
    for project, comparisons in groupby(due, key=lambda each: each.project):
        _compare(project, list(comparisons))


def _compare(project: Project, due: list[Comparison]) -> None:
    kinds = [each.kind for each in due]
    tuning = Tuning.of(project.id)
    signals = _signals(project, kinds)
    old: dict[str, dict[int, set[tuple[str, str]]]] = defaultdict(lambda: defaultdict(set))
    stored = Finding.objects.filter(run__project=project, run__expired=False, insight__kind__in=kinds)
    for kind, run, insight, data in stored.values_list("insight__kind", "run", "insight", "data"):
        old[kind][run].add((insight, data))
    has_expired = bool(old) and project.runs.filter(expired=True).exists()

    for comparison in due:
        kind = comparison.kind
        if kind == PATTERNS:
            sum_patterns(project, signals[kind])
        elif (
            kind in DETECTORS and (new := _find(project, DETECTORS[kind], tuning, signals[kind])) is not None
        ):
            for each in _outliving(project, kind, new) if has_expired else ():
                new[each.run_id].append(each)
            _write(comparison, old[kind], new)
    # If a run changed meanwhile, the token has too, and the comparison stays due.
    Comparison.objects.filter(project=project, token__in=[each.token for each in due]).delete()


def _signals(project: Project, kinds: list[str]) -> dict[str, dict[int, bytes]]:
    """By kind and run, oldest run first. Sorted here, to spare the database sorting their bytes."""
    rows = list(
        Signal.objects.filter(run__project=project, kind__in=kinds).values_list("run", "kind", "data")
    )
    oldest_first = project.runs.order_by(F("started_at").asc(nulls_first=True), "key", "id")
    place = {run: number for number, run in enumerate(oldest_first.values_list("id", flat=True))}
    signals: dict[str, dict[int, bytes]] = defaultdict(dict)
    for run, kind, data in sorted((row for row in rows if row[0] in place), key=lambda row: place[row[0]]):
        signals[kind][run] = bytes(data)
    return signals


def _find(
    project: Project, detector: Detector[Any, Any], tuning: Tuning, packed: Mapping[int, bytes]
) -> dict[int, list[Finding]] | None:
    assert detector.across
    signals = {}
    for run, data in packed.items():
        with suppress(msgspec.ValidationError):  # an older detector's: its run is about to be analysed again
            signals[run] = unpack(data, detector.across.signal)
    found = defaultdict(list)
    try:
        for run, each in detector.across.compare(signals, tuning.thresholds_for(detector)):
            if not tuning.ignores(detector.kind, each):
                found[run].append(findings.as_row(run, project.id, project.name, detector.kind, each))
    except Exception:  # it keeps the findings that it had, and the other detectors go on
        log.exception("%s failed on the project %s", detector.kind, project.name)
        return None
    return found


def _outliving(project: Project, kind: str, new: dict[int, list[Finding]]) -> list[Finding]:
    """Findings that are no longer made only because the runs that they were compared with have expired."""
    stored = Finding.objects.filter(run__project=project, insight__project=project, insight__kind=kind)
    with_expired = stored.filter(run__expired=True).values("insight")
    made = {each.insight_id for found in new.values() for each in found}
    return [
        each
        for each in stored.filter(run__expired=False, insight__in=with_expired)
        if each.insight_id not in made and not any(each.step in other.steps for other in new[each.run_id])
    ]


def _write(due: Comparison, old: dict[int, set[tuple[str, str]]], new: dict[int, list[Finding]]) -> None:
    changed = [run for run in {*old, *new} if old[run] != {(each.insight_id, each.data) for each in new[run]}]
    for batch in batches(changed, RUNS_AT_ONCE):
        with writing():
            token = Comparison.objects.filter(id=due.id).values_list("token", flat=True).first()
            if token is None:
                return  # another process has done it since, from newer signals
            if token != due.token:  # one that is at it now must not take these findings for its own
                fall_due(due.project_id, [due.kind])
            current = Run.objects.filter(id__in=batch, project=due.project, expired=False)
            runs = list(current.values_list("id", flat=True))
            findings.replace(runs, [due.kind], [each for run in runs for each in new[run]])
