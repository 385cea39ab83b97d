"""The runs that are replayed together."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from ingest.trace.pricing import LIST_PRICES, Prices
from insights.replay.assumptions import Assumed, ends_for
from insights.replay.bills import Bill, Line
from insights.replay.conversation import savings_under
from insights.replay.effects import Effect
from insights.replay.list_rates import ListRates

LATEST_DAYS = 30  # of a project's runs, that say what would save money now
_MOST_REMEMBERED = 2_000_000  # savings of single calls, which take 16 MB


@dataclass
class History:
    """Runs by id, oldest first. Each is replayed whole, and only its calls in the period count."""

    bills: Mapping[int, Bill]
    prices: Prices = LIST_PRICES
    start: float = -inf
    end: float = inf
    # If these are a sample of the period's runs: how many runs each stands for, where that is not 1.
    weights: Mapping[int, float] = field(default_factory=dict)
    _savings: dict[tuple[int, int, Effect], Sequence[float]] = field(default_factory=dict, init=False)
    _remembered: int = field(default=0, init=False)

    def savings(self, run: int, end: int, effect: Effect) -> Sequence[float]:
        """Give what is saved at each call of a run. A plan tries many changes with the same effect on it."""
        if known := self._savings.get((run, end, effect)):
            return known
        bill = self.bills[run]
        ends = self.assumed[bill.agent]
        savings, are_assumed = savings_under(bill, effect, ends[end], self.list_rates)
        if self._remembered + len(savings) <= _MOST_REMEMBERED:
            kept = array("d", savings)
            for each in (end,) if are_assumed else range(len(ends)):
                self._savings[run, each, effect] = kept
            self._remembered += len(savings)
        return savings

    def counts(self, line: Line) -> bool:
        return line.counted and self.start <= line.at < self.end

    @cached_property
    def counted(self) -> dict[int, list[bool]]:
        """For each run, which of its calls count."""
        start, end = self.start, self.end
        return {
            run: [line.counted and start <= line.at < end for line in bill.lines]
            for run, bill in self.bills.items()
        }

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
