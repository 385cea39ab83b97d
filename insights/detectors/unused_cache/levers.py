"""Offer the five-minute cache."""

from collections.abc import Iterator

from insights.detectors.fix import Evidence
from insights.detectors.levers import Lever, cache_lifetime
from insights.detectors.unused_cache.finding import Facts
from insights.replay.history import History


def levers(evidence: Evidence[Facts], history: History) -> Iterator[list[Lever]]:
    yield [cache_lifetime(evidence.worst.agent, "5m", evidence.worst.subagent)]
