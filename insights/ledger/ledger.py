"""Label some of the dollars in a run's profile as waste.

No token is charged twice: wasted model calls claim first, then repeated output, cache rebuilds and carry.
So the waste of a run's findings adds up, and never exceeds what the run cost.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import accumulate

from msgspec import Struct

from ingest.trace import Kind
from insights.ledger.amounts import NOTHING, Amount, Band, total
from insights.ledger.claim import Claim
from insights.ledger.profile import Profile
from insights.ledger.segments import Source
from insights.ledger.spreading import spread

_DECIMALS = 9  # what lies beyond is noise from the order of a sum


class Item(StrEnum):
    """The items of a receipt."""

    CALLS = "calls"
    OUTPUT = "output"
    REBUILD = "rebuild"
    CARRY = "carry"


def usd(dollars: float | None) -> float | None:
    """Round dollars as they are stored and reported."""
    return None if dollars is None else round(dollars, _DECIMALS)


class BilledStep(Struct, frozen=True, gc=False):
    """What the ledger needs to know of a step."""

    kind: str
    call: int | None
    at: float | None = None


Receipt = dict[Item, Amount]


class Ledger:
    """Charges all claims on one run at once, in linear time. Of two claims on a token, the first wins."""

    def __init__(self, profile: Profile, steps: Sequence[BilledStep], claims: Sequence[Claim]) -> None:
        self.profile, self.calls, self.steps = profile, profile.calls, steps
        calls = profile.calls
        self.receipts: list[Receipt] = [{} for _ in claims]

        tool = Kind.TOOL
        self._tool_counts = Counter([step.call for step in steps if step.kind == tool])
        self._step_counts = Counter([step.call for step in steps])
        # The calls that issued steps, by their first step.
        first_steps: dict[int, int] = {}
        for number, step in enumerate(steps):
            if step.call is not None:
                first_steps.setdefault(step.call, number)
        self._turns, self._turn_starts = list(first_steps), list(first_steps.values())
        paid = [calls[call] for call in self._turns]
        self._tokens_before = [0, *accumulate(call.tokens.total for call in paid)]
        self._usd_before = [0, *accumulate(call.usd for call in paid)]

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
            .plus(self._carry(at, self._result_tokens[at]))
            for at, step in self._steps_at(set(indexes))
            if step.call is not None
        )
        return Amount(*map(min, cost, self._spent(0, len(self._turns))))

    def cost_of_span(self, first: int, last: int) -> Amount:
        start, stop = bisect_right(self._turn_starts, first - 1), bisect_right(self._turn_starts, last)
        return self._spent(start, stop)

    def _spent(self, start: int, stop: int) -> Amount:
        """Price a stretch of the calls that issued steps."""
        tokens, dollars = self._tokens_before, self._usd_before
        return Amount(tokens[stop] - tokens[start], dollars[stop] - dollars[start])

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
            self.receipts[claim][item] = self.receipts[claim].get(item, NOTHING).plus(amount)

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
                    self._rebuilt[index] = min(before + wanted, call.rebuilt)
                    read = call.tokens.cache_read
                    extra = call.missed(read + before, read + self._rebuilt[index])
                    self._charge(number, Item.REBUILD, extra.times(self._free[index]))

    def _charge_carry(self, claims: Sequence[Claim]) -> None:
        taken: Counter[int] = Counter()
        for number, claim in enumerate(claims):
            wanted = dict(claim.carry) | {at: self._result_tokens[at] for at in claim.steps}
            for at in sorted(wanted):
                tokens = min(wanted[at], self._result_tokens[at] - taken[at])
                taken[at] += tokens
                self._charge(number, Item.CARRY, self._carry(at, tokens))

    @cached_property
    def _result_tokens(self) -> Counter[int]:
        return self.profile.layout.result_tokens()

    @cached_property
    def _carried(self) -> dict[int | None, tuple[float, float]]:
        """The tokens and dollars of each step's result, where no wasted call or rebuild has claimed it."""
        carried: dict[int | None, tuple[float, float]] = {}
        result = Source.RESULT
        for _, segment, tokens, dollars in spread(self.profile.layout, lambda _: None, self._unclaimed):
            if segment.origin.source is result:
                before = carried.get(segment.step, NOTHING)
                carried[segment.step] = before[0] + tokens, before[1] + dollars
        return carried

    def _unclaimed(self, index: int) -> list[Band]:
        call, free = self.calls[index], self._free[index]
        if not self._rebuilt.get(index):
            return call.bands(counted=free)
        start = call.tokens.cache_read
        stop = start + self._rebuilt[index]
        return call.bands(0, start, free) + call.bands(start, stop, 0) + call.bands(stop, counted=free)

    def _carry(self, at: int, tokens: int) -> Amount:
        if not tokens:
            return NOTHING
        return Amount(*self._carried.get(at, NOTHING)).times(tokens / self._result_tokens[at])
