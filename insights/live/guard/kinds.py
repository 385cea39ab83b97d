"""The kinds of finding that the guard trips or advises on."""

from typing import Any

from insights.detectors import echo, recurring_error, refetch_loop, subagent_relay
from insights.detectors.base import Detector
from insights.live.guard import rounds, rules

DETECTORS: dict[str, Detector[Any, Any]] = {
    detector.kind: detector
    for detector in (
        *rules.TRIPPING,
        *rounds.DETECTORS,
        echo.DETECTOR,
        subagent_relay.DETECTOR,
        refetch_loop.DETECTOR,
        recurring_error.DETECTOR,
    )
}
