"""Every detector. Findings over the same steps fold into the one that comes first here."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from insights.detectors.base import Detector

# PLACEHOLDER: plain imports once every module exists.
_NAMES = """recurring_error error_loop busy_poll refetch_loop call_loop stall failing_pattern
echo routine repeated_ask cache_rebuild heavy_output outlier_run""".split()
_MODULES = [import_module(f"insights.detectors.{n}") for n in _NAMES if find_spec(f"insights.detectors.{n}")]

DETECTORS: dict[str, Detector[Any, Any]] = {module.DETECTOR.kind: module.DETECTOR for module in _MODULES}
