"""Offer the one-hour cache to those who do not use it yet."""

from collections.abc import Iterator

from insights.detectors.cache_rebuild.finding import Facts
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.detectors.fix import Evidence
from insights.detectors.levers import Lever, cache_lifetime
from insights.replay.history import History

_RECENT_RUNS = 10


def levers(evidence: Evidence[Facts], history: History) -> Iterator[list[Lever]]:
    facts = [finding.facts for run in evidence.runs for finding in run]
    for agent, subagents in sorted(
        {(each.agent, each.subagent) for each in facts if each.cause is Cause.PAUSE}
    ):
        if not _uses_the_hour(history, agent, subagents):
            yield [cache_lifetime(agent, "1h", subagents)]


def _uses_the_hour(history: History, agent: str, subagents: bool) -> bool:
    """Whether half of the latest runs of this sort write to the one-hour cache."""
    alike = (bill for bill in history.bills.values() if (bill.agent, bill.subagent) == (agent, subagents))
    recent = sorted(alike, key=lambda bill: bill.lines[-1].at)[-_RECENT_RUNS:]
    return 2 * sum(any(line.write_1h for line in bill.lines) for bill in recent) >= len(recent)
