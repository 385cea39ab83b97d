"""Fit the advice to the latest runs: offer them the one-hour cache, or tell what it has cured."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from statistics import fmean

from insights.detectors.cache_rebuild.finding import Facts
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.detectors.cache_rebuild.wording import advise
from insights.detectors.fix import Evidence
from insights.detectors.levers import Lever, cache_lifetime
from insights.ledger.lifetimes import FIVE_MINUTES, HOUR
from insights.replay.history import History

_RECENT_RUNS = 10


def levers(evidence: Evidence[Facts], history: History) -> Iterator[list[Lever]]:
    facts = [finding.facts for run in evidence.runs for finding in run]
    for agent, subagents in sorted(
        {(each.agent, each.subagent) for each in facts if each.cause is Cause.PAUSE}
    ):
        if not _uses_the_hour(history, agent, subagents):
            yield [cache_lifetime(agent, "1h", subagents)]


def suggestion(evidence: Evidence[Facts], claude_versions: Sequence[str]) -> str:
    return advise([finding.facts for run in evidence.runs for finding in run], claude_versions)


def remainder(history: History) -> Callable[[Facts], float]:
    """Count a lapse that the hour would have prevented only as far as runs still have the shorter cache."""

    @cache
    def still_short(agent: str, subagents: bool) -> float:
        hours = _hours(history, agent, subagents)
        if all(hours):
            return 0 if hours else 1
        return min((1 - fmean(hours[-_RECENT_RUNS:])) / (1 - fmean(hours)), 1)

    def part(facts: Facts) -> float:
        curable = facts.lifetime_seconds == FIVE_MINUTES and (facts.pause_seconds or 0) <= HOUR
        return still_short(facts.agent, facts.subagent) if facts.cause is Cause.PAUSE and curable else 1

    return part


def _uses_the_hour(history: History, agent: str, subagents: bool) -> bool:
    """Whether half of the latest runs of this sort write to the one-hour cache."""
    recent = _hours(history, agent, subagents)[-_RECENT_RUNS:]
    return 2 * sum(recent) >= len(recent)


def _hours(history: History, agent: str, subagents: bool) -> list[bool]:
    """Tell for each run of this sort, oldest first, whether it wrote to the one-hour cache."""
    alike = (bill for bill in history.bills.values() if (bill.agent, bill.subagent) == (agent, subagents))
    in_order = sorted(alike, key=lambda bill: bill.lines[-1].at)
    return [any(line.write_1h for line in bill.lines) for bill in in_order]
