"""The pass over one run: its own findings, and the signals by which it is compared with others."""

import logging
import os
import uuid
from collections.abc import Callable, Iterable
from functools import cache
from importlib import metadata
from typing import Any, TypeVar

import msgspec
from django.conf import settings

from ingest import actions
from ingest.store import Stored, key_of, load_prices, mark_analysed, writing
from ingest.store.database import insert, pack
from ingest.trace.pricing import rates_for
from insights.detectors import echo
from insights.detectors.base import Detector
from insights.detectors.registry import DETECTORS
from insights.live.guard import replay
from insights.models import Analysis, Comparison, Finding, Signal, Tuning
from insights.pipeline import findings
from insights.timeline import patterns
from insights.timeline.timeline import Timeline

log = logging.getLogger(__name__)
T = TypeVar("T")

PATTERNS = "patterns"  # the kind of the signal from which a project's patterns are summed
PER_RUN = [kind for kind, detector in DETECTORS.items() if detector.find]
COMPARED = [PATTERNS, *(kind for kind, detector in DETECTORS.items() if detector.across)]


def version() -> str:
    """Of all that an analysis depends on, other than its run and its project's tuning."""
    return key_of(
        {kind: (detector.version, detector.experimental) for kind, detector in DETECTORS.items()},
        actions.VERSION,
        replay.VERSION,
        findings.FINGERPRINT_VERSION,
        _price_list_version(),
        settings.TIME_ZONE,
        os.environ.get("WHEELSPIN_EMBEDDING_MODEL", ""),
    )


@cache
def _price_list_version() -> str:
    return metadata.version("genai-prices")


def analyse(stored: Stored) -> None:
    """Does nothing if the run has changed meanwhile: it is then still stale, and will be analysed again."""
    row = stored.row
    analysis = Analysis(run_id=row.id, project_id=row.project_id, version=version())
    found, signals = ([], {}) if row.expired else _detect(stored, analysis)
    with writing():
        if not mark_analysed(row):
            return
        before = None
        if row.revision > 1:
            before = Analysis.objects.filter(run=row.id).values_list("project", "version").first()
        if before:
            Finding.objects.filter(run=row.id).update(charged=False)
        if row.expired:
            Analysis.objects.update_or_create(
                run_id=row.id, defaults={"project_id": row.project_id, "version": version()}
            )
            return
        analysis.save(force_insert=before is None)
        if found or before:
            findings.replace([row.id], PER_RUN, found)
        changed = _replace_signals(row.id, signals, is_first=before is None)
        if before and before != (analysis.project_id, analysis.version):
            changed = COMPARED
            fall_due(before[0], COMPARED)
        fall_due(row.project_id, changed)


def fall_due(project_id: int, kinds: Iterable[str]) -> None:
    Comparison.objects.bulk_create(
        [Comparison(project_id=project_id, kind=kind, token=uuid.uuid4().hex) for kind in kinds],
        update_conflicts=True,
        unique_fields=["project", "kind"],
        update_fields=["token"],
    )


def _detect(stored: Stored, analysis: Analysis) -> tuple[list[Finding], dict[str, bytes]]:
    row, own = stored.row, load_prices()
    rates = [rates_for(call, own) for call in stored.run.calls]
    timeline = Timeline(stored.run, rates, stored.inherited, stored.inherited_calls)
    timeline.acts = stored.acts
    tuning = Tuning.of(row.project_id)

    def attempt(kind: str, work: Callable[..., T], *arguments: Any) -> T | None:
        try:
            return work(*arguments)
        except Exception as error:  # the other detectors go on
            log.debug("%s failed on run %s", kind, row.id, exc_info=True)
            analysis.failures[kind] = f"{type(error).__name__}: {error}"[:300]
            return None

    def find(detector: Detector[Any, Any]) -> list[Finding]:
        return [
            findings.as_row(row.id, row.project_id, row.project.name, detector.kind, each)
            for each in (detector.find(timeline, tuning.thresholds_for(detector)) if detector.find else ())
            if not tuning.ignores(detector.kind, each)
        ]

    def extract(detector: Detector[Any, Any]) -> Any:
        return detector.across and detector.across.extract(timeline, tuning.thresholds_for(detector))

    found = [each for kind in PER_RUN for each in attempt(kind, find, DETECTORS[kind]) or ()]
    signals = {kind: attempt(kind, extract, detector) for kind, detector in DETECTORS.items()}
    signals[PATTERNS] = summary = attempt(PATTERNS, patterns.summarise, timeline)
    analysis.features = msgspec.to_builtins(summary.features) if summary else None
    if row.batch is not None:
        analysis.echo_signal = attempt("echo-signal", echo.run_signal, timeline)
    return found, {kind: pack(signal) for kind, signal in signals.items() if signal is not None}


def _replace_signals(run_id: int, signals: dict[str, bytes], is_first: bool) -> list[str]:
    """Gives the kinds whose signal changed."""
    stored = Signal.objects.filter(run=run_id)
    old = {} if is_first else {kind: bytes(data) for kind, data in stored.values_list("kind", "data")}
    changed = [kind for kind in COMPARED if old.get(kind) != signals.get(kind)]
    if old:
        stored.filter(kind__in=changed).delete()
    insert(
        Signal,
        ("run_id", "kind", "data"),
        [(run_id, kind, signals[kind]) for kind in changed if kind in signals],
    )
    return changed
