"""What a limit on output takes from a run's results."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from math import inf
from typing import NamedTuple

from insights.replay.assumptions import CALL_OUTPUT, MOST_FETCHES, PREVIEWS, REFETCHING
from insights.replay.bills import Bill, Result
from insights.replay.changes import Changes


class Cut(NamedTuple):
    last: int  # the last call that sent the result
    tokens: float  # that stay out of the context. Below 0, fetching adds more than the limit took
    fetches: float = 0  # further calls


def cuts_of(bill: Bill, changes: Sequence[Changes], refetches: bool) -> dict[int, list[Cut]]:
    """List the cuts by the first call that sent their results. The lowest limit on a tool holds.

    A result that a rule shortens is asked for in that size, so it is not cut and nothing is fetched.
    """
    limits = [(each.output_limit, each.tools) for each in changes if each.output_limit]
    lowest = min((limit for limit, _ in limits), default=inf)
    cuts = defaultdict(list)
    shortened = {step: tokens for each in changes for step, tokens in each.shortened}
    for result in (*bill.results, *bill.images) if shortened else ():
        if result.step in shortened:
            cuts[result.first].append(Cut(result.last, min(shortened[result.step], result.tokens)))
    for result in takewhile(lambda result: result.tokens > lowest, bill.results):
        limit = min((limit for limit, tools in limits if not tools or result.tool in tools), default=inf)
        if result.tokens > limit and result.step not in shortened:
            cuts[result.first].append(
                _refetched(bill.agent, result, limit)
                if refetches
                else Cut(result.last, result.tokens - limit)
            )
    return cuts


def chance_of_fetching(agent: str, result: Result, limit: float) -> float:
    return REFETCHING[result.is_file].chance_after(_shown(agent, result, limit))


def _shown(agent: str, result: Result, limit: float) -> float:
    return min(PREVIEWS.get((agent, result.tool), limit), limit)


def _refetched(agent: str, result: Result, limit: float) -> Cut:
    """Give the mean of two outcomes: the agent does without the rest, or gets it a limit at a time."""
    chance, rest = chance_of_fetching(agent, result, limit), result.tokens - _shown(agent, result, limit)
    fetches = chance * min(max(REFETCHING[result.is_file].calls, rest / limit), MOST_FETCHES)
    return Cut(result.last, min((1 - chance) * rest, result.tokens - limit) - fetches * CALL_OUTPUT, fetches)
