"""The runs that are replayed together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from ingest.trace.pricing import LIST_PRICES, Prices
from insights.replay.assumptions import Assumed, ends_for
from insights.replay.bills import Bill, Line
from insights.replay.list_rates import ListRates

LATEST_DAYS = 30  # of a project's runs, that say what would save money now


@dataclass
class History:
    """Runs by id, oldest first. Each is replayed whole, and only its calls in the period count."""

    bills: Mapping[int, Bill]
    prices: Prices = LIST_PRICES
    start: float = -inf
    end: float = inf
    # If these are a sample of the period's runs: how many runs each stands for, where that is not 1.
    weights: Mapping[int, float] = field(default_factory=dict)

    def counts(self, line: Line) -> bool:
        return line.counted and self.start <= line.at < self.end

    def lines(self) -> Iterator[tuple[Bill, Line]]:
        """Give the calls that count."""
        return ((bill, line) for bill in self.bills.values() for line in bill.lines if self.counts(line))

    @cached_property
    def agents(self) -> list[str]:
        return sorted({bill.agent for bill in self.bills.values()})

    @cached_property
    def assumed(self) -> dict[str, tuple[Assumed, Assumed]]:
        """What the low and the high figure assume of each agent."""
        return {
            agent: ends_for(agent, [bill for bill in self.bills.values() if bill.agent == agent])
            for agent in self.agents
        }

    @cached_property
    def list_rates(self) -> ListRates:
        return ListRates(self.prices)
