"""Read the signals that a project's runs left for one kind."""

from typing import TypeVar

import msgspec
import zstandard

from ingest.models import Project
from ingest.store import writing
from ingest.store.database import execute, unpack
from insights.detectors.registry import DETECTORS
from insights.models import Analysis, Signal, StageRecord

T = TypeVar("T")

PATTERNS = "patterns"  # the kind of the signal from which a project's patterns are summed
DETECT_STAGE = "detect"  # which makes the signals
_DAMAGED = "its stored signal could not be read"
_SIGNALS = """
    SELECT run_id, data FROM insights_signal JOIN ingest_run run ON run.id = run_id
    WHERE run.project_id = %s AND kind = %s
"""
# The runs are sorted alone, to spare the database sorting the signals' bytes.
_OLDEST_FIRST = "SELECT id FROM ingest_run WHERE project_id = %s ORDER BY started_at NULLS FIRST, key, id"


def textless_kinds() -> list[str]:
    """List the kinds whose signals may outlive a run's text."""
    return [PATTERNS, *(kind for kind, each in DETECTORS.items() if each.across and each.across.textless)]


def signals_of(project: Project, kind: str, shape: type[T]) -> dict[int, T]:
    """Read them by run, oldest run first. A run whose signal is damaged is set aside, and left out."""
    packed = dict(execute(_SIGNALS, project.id, kind))
    signals = {}
    for (run,) in execute(_OLDEST_FIRST, project.id) if packed else ():
        if run not in packed:
            continue
        if (signal := decoded(packed[run], shape)) is None:
            _set_aside(run, kind, packed[run])
        else:
            signals[run] = signal
    return signals


def decoded(data: bytes | memoryview, shape: type[T]) -> T | None:
    """Decode a stored signal. None if it is damaged."""
    try:
        return unpack(data, shape)
    except (msgspec.DecodeError, zstandard.ZstdError, TypeError, MemoryError):
        return None


def _set_aside(run: int, kind: str, data: bytes | memoryview) -> None:
    """Drop a signal, and note that its detector failed on the run. Trying the run again makes it anew."""
    with writing():
        stored = Signal.objects.filter(run=run, kind=kind)
        if list(stored.values_list("data", flat=True)) != [data]:
            return  # it has just been made anew
        stored.delete()
        for analysis in Analysis.objects.filter(run=run):
            analysis.failures[kind] = _DAMAGED
            analysis.save(update_fields=["failures"])
            StageRecord.objects.filter(stage=DETECT_STAGE, run=run).update(error=analysis.failures_in_words())
