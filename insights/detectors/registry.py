"""Every detector. Where findings overlap, the kind that is listed first here speaks for the rest."""

from typing import Any

from insights.detectors import (
    busy_poll,
    cache_rebuild,
    call_loop,
    echo,
    error_loop,
    failing_pattern,
    heavy_output,
    outlier_run,
    recurring_error,
    refetch_loop,
    repeated_ask,
    routine,
    stall,
)
from insights.detectors.base import Detector

_ALL: list[Detector[Any, Any]] = [
    recurring_error.DETECTOR,
    error_loop.DETECTOR,
    busy_poll.DETECTOR,
    refetch_loop.DETECTOR,
    call_loop.DETECTOR,
    stall.DETECTOR,
    failing_pattern.DETECTOR,
    echo.DETECTOR,
    routine.DETECTOR,
    repeated_ask.DETECTOR,
    cache_rebuild.DETECTOR,
    heavy_output.DETECTOR,
    outlier_run.DETECTOR,
]
DETECTORS = {detector.kind: detector for detector in _ALL}
