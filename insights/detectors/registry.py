"""Every detector, by kind and in order of rank."""

from importlib import import_module
from typing import Any

from insights.detectors.base import Detector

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

_ALL = [import_module(f"insights.detectors.{package}").DETECTOR for package in _PACKAGES]
DETECTORS: dict[str, Detector[Any, Any]] = {
    detector.kind: detector for detector in sorted(_ALL, key=lambda each: each.rank)
}
