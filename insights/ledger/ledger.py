"""Who is charged for which token of a run.

No token is charged twice: wasted model calls claim first, then repeated output, cache rebuilds and carry.
So the waste of a run's findings adds up, and never exceeds what the run cost.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

from ingest.trace import Kind, Tokens
from ingest.trace.rates import FREE, Rates
from insights.ledger.claim import Claim

_DECIMALS = 9  # what lies beyond is noise from the order of a sum


class Item(StrEnum):
    """The items of a receipt."""

    CALLS = "calls"
    OUTPUT = "output"
    REBUILD = "rebuild"
    CARRY = "carry"


class Amount(NamedTuple):
    tokens: float = 0
    usd: float = 0

    def plus(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.usd + other.usd)

    def less(self, other: "Amount") -> "Amount":
        return Amount(self.tokens - other.tokens, self.usd - other.usd)

    def times(self, factor: float) -> "Amount":
        return Amount(self.tokens * factor, self.usd * factor)


def total(amounts: Iterable[Amount]) -> Amount:
    return Amount(*map(sum, zip(*amounts, strict=True)))


def usd(dollars: float | None) -> float | None:
    """Round dollars as they are stored and reported."""
    return None if dollars is None else round(dollars, _DECIMALS)


class BilledCall(NamedTuple):
    """A model call. An inherited one has no tokens here: the run that it was copied from has them."""

    tokens: Tokens
    rates: Rates | None
    fees: float = 0  # they are wasted with the call, and never with some of its tokens

    @property
    def prices(self) -> Rates:
        return self.rates or FREE

    @property
    def amount(self) -> Amount:
        return Amount(self.tokens.total, self.prices.cost(self.tokens) + self.fees)

    def uncached(self, most: int) -> Amount:
        """Price the first so many tokens that were not read from the cache, writes before plain input."""
        taken = Amount()
        for bucket in ("cache_write_1h", "cache_write_5m", "input"):
            tokens = min(getattr(self.tokens, bucket), most - taken.tokens)
            taken = taken.plus(Amount(tokens, tokens * getattr(self.prices, bucket)))
        return taken


class BilledStep(NamedTuple):
    """What the ledger needs to know of a step."""

    kind: str
    call: int | None
    result_tokens: int


Receipt = dict[Item, Amount]


class Ledger:
    """Charges all claims on one run at once, in linear time. Of two claims on a token, the first wins."""

    def __init__(
        self, calls: Sequence[BilledCall], steps: Sequence[BilledStep], claims: Sequence[Claim]
    ) -> None:
        self.calls, self.steps = calls, steps
        self.receipts: list[Receipt] = [{} for _ in claims]

        self._tool_counts = Counter(step.call for step in steps if step.kind == Kind.TOOL)
        self._step_counts = Counter(step.call for step in steps)
        # The conversation's own calls, by their first step. A side call issues none, and carries nothing.
        first_steps: dict[int, int] = {}
        for number, step in enumerate(steps):
            if step.call is not None:
                first_steps.setdefault(step.call, number)
        self._turns, self._turn_starts = list(first_steps), list(first_steps.values())
        self._compactions = [n for n, step in enumerate(steps) if step.kind == Kind.COMPACTION] + [len(steps)]
        self._spent = list(
            accumulate((calls[call].amount for call in self._turns), Amount.plus, initial=Amount())
        )

        self._free = [1.0] * len(calls)  # the part of each call that is not charged as a wasted call
        self._rebuilt: dict[int, int] = defaultdict(int)
        self._charge_calls(claims)
        self._charge_output(claims)
        self._charge_rebuilds(claims)
        self._charge_carry(claims)

    def cost_of_steps(self, indexes: Iterable[int]) -> Amount:
        """Price these steps' shares and carry, whoever is charged, at no more than the whole run."""
        cost = total(
            self.calls[step.call or 0]
            .amount.times(self._share(step))
            .plus(self._carry(at, step.result_tokens))
            for at, step in self._steps_at(set(indexes))
            if step.call is not None
        )
        return Amount(*map(min, cost, self._spent[-1]))

    def cost_of_span(self, first: int, last: int) -> Amount:
        start, stop = bisect_right(self._turn_starts, first - 1), bisect_right(self._turn_starts, last)
        return self._spent[stop].less(self._spent[start])

    def _steps_at(self, indexes: Iterable[int]) -> list[tuple[int, BilledStep]]:
        """Look these steps up, less any that are gone: a run may be built again before its findings are."""
        return [(at, self.steps[at]) for at in sorted(indexes) if 0 <= at < len(self.steps)]

    def _share(self, step: BilledStep) -> float:
        """Give a step's share of its model call, which is split between its tool calls, or else its words."""
        if step.kind == Kind.TOOL:
            return 1 / self._tool_counts[step.call]
        return 0 if self._tool_counts[step.call] else 1 / self._step_counts[step.call]

    def _charge(self, claim: int, item: Item, amount: Amount) -> None:
        if amount.tokens > 0:
            self.receipts[claim][item] = self.receipts[claim].get(item, Amount()).plus(amount)

    def _charge_calls(self, claims: Sequence[Claim]) -> None:
        taken = set()
        for number, claim in enumerate(claims):
            for at, step in self._steps_at({*claim.steps, *claim.shares}):
                if at not in taken and step.call is not None:
                    taken.add(at)
                    self._free[step.call] = max(0, self._free[step.call] - self._share(step))
                    self._charge(number, Item.CALLS, self.calls[step.call].amount.times(self._share(step)))
            for call in claim.calls:
                if call < len(self.calls) and not self._step_counts[call]:
                    self._charge(number, Item.CALLS, self.calls[call].amount.times(self._free[call]))
                    self._free[call] = 0

    def _charge_output(self, claims: Sequence[Claim]) -> None:
        taken: dict[int, int] = defaultdict(int)
        for number, claim in enumerate(claims):
            wanted = dict(claim.output)
            for at, step in self._steps_at(wanted):
                if step.call is not None:
                    call = self.calls[step.call]
                    tokens = min(wanted[at], call.tokens.output - taken[step.call])
                    taken[step.call] += tokens
                    self._charge(
                        number,
                        Item.OUTPUT,
                        Amount(1, call.prices.output).times(tokens * self._free[step.call]),
                    )

    def _charge_rebuilds(self, claims: Sequence[Claim]) -> None:
        for number, claim in enumerate(claims):
            for index, wanted in claim.rebuilt:
                if index < len(self.calls):
                    call, before = self.calls[index], self._rebuilt[index]
                    self._rebuilt[index] += wanted
                    paid = call.uncached(before + wanted).less(call.uncached(before))
                    extra = max(0, paid.usd - paid.tokens * call.prices.cache_read)
                    self._charge(number, Item.REBUILD, Amount(paid.tokens, extra).times(self._free[index]))

    def _charge_carry(self, claims: Sequence[Claim]) -> None:
        taken: dict[int, int] = defaultdict(int)
        carried = []
        for number, claim in enumerate(claims):
            wanted = dict(claim.carry) | {at: step.result_tokens for at, step in self._steps_at(claim.steps)}
            for at, step in self._steps_at(wanted):
                tokens = min(wanted[at], step.result_tokens - taken[at])
                taken[at] += tokens
                carried.append((number, at, tokens))

        # How many claimed tokens each turn sees for the first time, and how many more it sees again.
        new, change = [0] * (len(self._turns) + 1), [0] * (len(self._turns) + 1)
        for at, tokens in taken.items():
            start, stop = self._carriers(at)
            if start < stop:
                new[start] += tokens
                change[start + 1] += tokens
                change[stop] -= tokens
        prices = list(map(self._token_prices, self._turns, new, accumulate(change)))
        self._first_time = [first for first, _ in prices]
        self._again = list(accumulate((again for _, again in prices), Amount.plus, initial=Amount()))
        for number, at, tokens in carried:
            self._charge(number, Item.CARRY, self._carry(at, tokens))

    def _carriers(self, at: int) -> tuple[int, int]:
        """Give the range of turns that send a step's result: from the next until a compaction or the end."""
        end = self._compactions[bisect_right(self._compactions, at)]
        return bisect_right(self._turn_starts, at), bisect_right(self._turn_starts, end - 1)

    def _carry(self, at: int, tokens: int) -> Amount:
        start, stop = self._carriers(at)
        if start >= stop:
            return Amount()
        return self._first_time[start].plus(self._again[stop]).less(self._again[start + 1]).times(tokens)

    def _token_prices(self, index: int, new: int, old: int) -> tuple[Amount, Amount]:
        """Price one new and one old token of result in a call, whose own tokens cap what it carries."""
        call = self.calls[index]
        fresh: float = call.tokens.input + call.tokens.cache_write
        fresh_usd = call.prices.uncached_cost(call.tokens)
        if self._rebuilt[index]:
            fresh, fresh_usd = Amount(fresh, fresh_usd).less(call.uncached(self._rebuilt[index]))
        fresh_price = fresh_usd / fresh if fresh else 0
        cached, cached_price = call.tokens.cache_read, call.prices.cache_read
        new, old = max(new, 1), max(old, 1)  # so that carry which nobody claims has a price too
        new_fresh = min(new, fresh)
        old_cached = 0 if self._rebuilt[index] else min(old, cached)  # the rebuild owns the old context
        old_fresh = 0 if self._rebuilt[index] else min(old - old_cached, fresh - new_fresh)
        new_cached = min(new - new_fresh, cached - old_cached)
        first = Amount(new_fresh + new_cached, new_fresh * fresh_price + new_cached * cached_price)
        again = Amount(old_fresh + old_cached, old_fresh * fresh_price + old_cached * cached_price)
        return first.times(self._free[index] / new), again.times(self._free[index] / old)
