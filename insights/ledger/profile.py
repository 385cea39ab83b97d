"""A run's profile: its layout at the prices that were paid, so that each dollar has one place."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from enum import StrEnum
from functools import cached_property

from msgspec.structs import replace

from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import Cost, Prices, cost_of
from insights.ledger.amounts import NOTHING, Amount, BilledCall
from insights.ledger.caching import rebuilt_tokens
from insights.ledger.segments import FEES, Layout, Origin, Segment, Source
from insights.ledger.spreading import Group, spread


class Payment(StrEnum):
    FIRST = "first"
    CARRIED = "carried"
    REBUILT = "rebuilt"
    OUTPUT = "output"
    FEE = "fee"


_PAYMENTS = tuple(Payment)
_NOT_PAID = BilledCall(Tokens(), None)


class Profile:
    """A layout and the bill of each of its calls.

    A call with no usage is billed the estimate in the layout, and has a price only if its cost was recorded.
    """

    def __init__(
        self, layout: Layout, agent: str, calls: Sequence[ModelCall], prices: Prices, inherited: Set[int]
    ) -> None:
        self.layout, self.model_calls, self.inherited = layout, calls, inherited
        self._sends = {send.call: send for send in layout.sends}
        tokens = [call.tokens or self._estimate(index) for index, call in enumerate(calls)]
        self.costs = [_cost(call, billed, prices) for call, billed in zip(calls, tokens, strict=True)]
        rebuilt = rebuilt_tokens(layout, agent, calls, [cost.rates for cost in self.costs])
        # Every call as it was sent, and the same with no tokens for those that another run pays for.
        self.sent = [
            BilledCall(tokens[index], cost.rates, cost.fees, rebuilt.get(index, 0))
            for index, cost in enumerate(self.costs)
        ]
        self.calls = [_NOT_PAID if i in inherited else call for i, call in enumerate(self.sent)]

    def _estimate(self, call: int) -> Tokens:
        return Tokens(
            input=self._sends[call].tokens if call in self._sends else 0, output=self._written[call]
        )

    @cached_property
    def _written(self) -> dict[int, int]:
        written: dict[int, int] = defaultdict(int)
        for segment in self.layout.apart:
            written[segment.first] += segment.tokens if segment.origin.source is Source.OUTPUT else 0
        return written

    def is_estimated(self, call: int) -> bool:
        return self.model_calls[call].estimated or self.model_calls[call].tokens is None

    @cached_property
    def opening(self) -> int | None:
        """The conversation's first call, if the run uses a cache."""
        caches = any(call.tokens.cache_read or call.tokens.cache_write for call in self.calls)
        return self.layout.sends[0].call if caches and self.layout.sends else None

    @cached_property
    def has_estimates(self) -> bool:
        return any(map(self.is_estimated, range(len(self.calls))))

    @cached_property
    def is_priced(self) -> bool:
        """Whether every call has a price, so that no dollars means free and not unknown."""
        paid = [call for call in self.calls if call.tokens.total]
        return bool(paid) and all(call.rates for call in paid)

    def payments(self, index: int) -> dict[Payment, Amount]:
        """Divide a call's cost. All that it read from the cache is carried, whichever run put it there."""
        call, send = self.calls[index], self._sends.get(index)
        read, written, prices = call.tokens.cache_read, call.tokens.output, call.prices
        old = send.kept if send and not send.afresh and send.kept > read else read
        again = call.stretch(read + call.rebuilt, old)
        amounts = (
            call.stretch(old),
            Amount(again.tokens + read, again.usd + read * prices.cache_read),
            call.stretch(read, read + call.rebuilt),
            Amount(written, written * prices.output),
            Amount(0, call.fees) if call.fees else NOTHING,
        )
        return dict(zip(_PAYMENTS, amounts, strict=True))

    def places(self, group_of: Callable[[int], Group]) -> Iterator[tuple[Group, Segment, float, float]]:
        """Give the tokens and dollars of each segment in each group of calls, perhaps in several parts.

        A fee, which is for a search that the model made, counts as output.
        """
        yield from spread(self.layout, group_of, lambda call: self.calls[call].bands())
        output = Source.OUTPUT
        for segment in self.layout.apart:
            call = self.calls[segment.first]
            if call.tokens.output or call.tokens.context:
                is_output = segment.origin.source is output
                dollars = segment.tokens * call.prices.output if is_output else call.stretch(0).usd
                yield group_of(segment.first), segment, segment.tokens, dollars
        for index, call in enumerate(self.calls):
            if call.fees:
                fee = Segment(Origin(Source.OUTPUT, FEES), None, 0, index, index)
                yield group_of(index), fee, 0, call.fees


def _cost(call: ModelCall, tokens: Tokens, prices: Prices) -> Cost:
    if call.tokens is None and call.recorded_cost:
        return replace(cost_of(replace(call, tokens=tokens), Prices(listed=prices.listed)), assumed=False)
    return cost_of(call, prices)
