"""Offer the sizes at which the agent could compact."""

from collections.abc import Iterator

from insights.detectors.fix import Evidence
from insights.detectors.levers import Lever, compaction
from insights.detectors.long_context.finding import SIZES, Facts
from insights.replay.history import History


def levers(evidence: Evidence[Facts], history: History) -> Iterator[list[Lever]]:
    yield [compaction(evidence.worst.agent, size) for size in SIZES]
