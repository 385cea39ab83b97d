"""Every detector, by kind and in order of rank."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from insights.detectors.base import Detector
from insights.detectors.fix import Evidence, Fix

# Each is a package beside this file, with a `DETECTOR`.
_PACKAGES = (
    "busy_poll",
    "cache_rebuild",
    "call_loop",
    "echo",
    "error_loop",
    "failing_pattern",
    "heavy_output",
    "outlier_run",
    "recurring_error",
    "refetch_loop",
    "repeated_ask",
    "routine",
    "stall",
)

_MODULES = sorted(
    (import_module(f"insights.detectors.{package}") for package in _PACKAGES),
    key=lambda module: module.DETECTOR.rank,
)
DETECTORS: dict[str, Detector[Any, Any]] = {module.DETECTOR.kind: module.DETECTOR for module in _MODULES}
_FIX_MODULES = {module.DETECTOR.kind: f"{module.__name__}.fix" for module in _MODULES}


def fix_maker(kind: str) -> Callable[[Evidence[Any]], Fix] | None:
    """Load `make` from a kind's `fix.py`. None if it has no such file, or the kind is gone."""
    name = _FIX_MODULES.get(kind)
    return import_module(name).make if name and find_spec(name) else None
