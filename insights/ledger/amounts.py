"""Tokens with what they cost."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ingest.trace import Tokens
from ingest.trace.rates import FREE, Rates

# A cache holds the beginning of a context, so this is also the order of the stack.
_BUCKETS = ("cache_read", "cache_write_1h", "cache_write_5m", "input")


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


def share_out(tokens: int, weights: Sequence[float]) -> list[int]:
    """Divide tokens in these proportions, into whole numbers that add up."""
    sums = list(accumulate(weights, initial=0.0))
    ends = (round(tokens * (part / sums[-1])) if sums[-1] else 0 for part in sums)
    return [end - start for start, end in pairwise(ends)]


class Band(NamedTuple):
    """Tokens that lie together in a context, and the price of each."""

    tokens: int
    price: float


class BilledCall(NamedTuple):
    """A model call. An inherited one has no tokens here: the run that it was copied from has them."""

    tokens: Tokens
    rates: Rates | None
    fees: float = 0  # they are wasted with the call, and never with some of its tokens
    rebuilt: int = 0  # tokens that it paid for in full, though the cache could have held them

    @property
    def prices(self) -> Rates:
        return self.rates or FREE

    @property
    def amount(self) -> Amount:
        return Amount(self.tokens.total, self.prices.cost(self.tokens) + self.fees)

    def bands(self, start: int = 0, stop: int | None = None) -> list[Band]:
        """Give the prices of its context, or of a stretch of it, from the bottom of the stack up."""
        bands, below = [], 0
        for bucket in _BUCKETS:
            end = below + getattr(self.tokens, bucket)
            if (tokens := (end if stop is None else min(end, stop)) - max(below, start)) > 0:
                bands.append(Band(tokens, getattr(self.prices, bucket)))
            below = end
        return bands

    def stretch(self, start: int, stop: int | None = None) -> Amount:
        """Price its context from one position to another."""
        return total(Amount(tokens, tokens * price) for tokens, price in self.bands(start, stop))

    def missed(self, start: int, stop: int) -> Amount:
        """Give what a stretch of its context cost beyond the price of reading it from the cache."""
        paid = self.stretch(start, stop)
        return Amount(paid.tokens, max(0, paid.usd - paid.tokens * self.prices.cache_read))
