"""Every detector, by kind and in order of rank."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from msgspec import Struct

from insights.detectors.base import Detector, Theme, Wording
from insights.detectors.fix import Evidence, Fix

# Each is a package beside this file, with a `DETECTOR`.
_PACKAGES = (
    "busy_poll",
    "cache_rebuild",
    "call_loop",
    "compaction_loop",
    "echo",
    "error_loop",
    "failing_pattern",
    "forced_turns",
    "heavy_output",
    "outlier_run",
    "recurring_error",
    "refetch_loop",
    "repeated_ask",
    "routine",
    "stall",
    "subagent_relay",
)

_MODULES = sorted(
    (import_module(f"insights.detectors.{package}") for package in _PACKAGES),
    key=lambda module: module.DETECTOR.rank,
)
DETECTORS: dict[str, Detector[Any, Any]] = {module.DETECTOR.kind: module.DETECTOR for module in _MODULES}
_FIX_MODULES = {module.DETECTOR.kind: f"{module.__name__}.fix" for module in _MODULES}


def fix_maker(kind: str) -> Callable[[Evidence[Any]], Fix] | None:
    """Load `make` from a kind's `fix.py`. None if it has no such file, or the kind is gone."""
    if kind not in DETECTORS or not find_spec(_FIX_MODULES[kind]):
        return None
    make: Callable[[Evidence[Any]], Fix] = import_module(_FIX_MODULES[kind]).make
    return make


class _Nothing(Struct):
    pass


def detector_of(kind: str) -> Detector[Any, Any]:
    """Look up a stored kind. If its detector has been removed, this gives one that finds nothing."""
    return DETECTORS.get(kind) or Detector(
        kind=kind,
        theme=Theme.OVERHEAD,
        version=0,
        rank=1000,
        doc=None,
        thresholds=_Nothing,
        facts=_Nothing,
        word=lambda _: Wording(kind, "", ""),
    )
