"""Tokens with what they cost."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from msgspec import Struct

from ingest.trace import Tokens
from ingest.trace.rates import FREE, Rates


class Amount(NamedTuple):
    tokens: float = 0
    usd: float = 0

    def plus(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.usd + other.usd)

    def less(self, other: "Amount") -> "Amount":
        return Amount(self.tokens - other.tokens, self.usd - other.usd)

    def times(self, factor: float) -> "Amount":
        return Amount(self.tokens * factor, self.usd * factor)


NOTHING = Amount()


def total(amounts: Iterable[Amount]) -> Amount:
    return Amount(*map(sum, zip(*amounts, strict=True)))


def share_out(tokens: int, weights: Sequence[float]) -> list[int]:
    """Divide tokens in these proportions, into whole numbers that add up."""
    if len(weights) == 1 and weights[0]:
        return [tokens]
    if not (whole := sum(weights)):
        return [0] * len(weights)
    shares, part, given = [], 0.0, 0
    for weight in weights:
        part += weight
        end = round(tokens * (part / whole))
        shares.append(end - given)
        given = end
    return shares


class Band(Struct, order=True, gc=False):
    """Tokens that lie together in a context, the price of each, and the part of them that counts."""

    tokens: int
    price: float
    counted: float = 1


class BilledCall(Struct, frozen=True, gc=False):
    """A model call. An inherited one has no tokens here: the run that it was copied from has them."""

    tokens: Tokens
    rates: Rates | None
    fees: float = 0  # they are wasted with the call, and never with some of its tokens
    rebuilt: int = 0  # tokens that it paid for in full, though the cache could have held them

    @property
    def prices(self) -> Rates:
        return self.rates or FREE

    @property
    def usd(self) -> float:
        return self.prices.cost(self.tokens) + self.fees

    @property
    def amount(self) -> Amount:
        return Amount(self.tokens.total, self.usd)

    def _prices(self) -> tuple[tuple[int, float], ...]:
        """Give the position in its context at which each price ends, with that price.

        A cache holds the beginning of a context, so the tokens that were read lie at the bottom.
        """
        tokens, prices = self.tokens, self.rates or FREE
        hour = tokens.cache_read + tokens.cache_write_1h
        return (
            (tokens.cache_read, prices.cache_read),
            (hour, prices.cache_write_1h),
            (hour + tokens.cache_write_5m, prices.cache_write_5m),
            (hour + tokens.cache_write_5m + tokens.input, prices.input),
        )

    def bands(self, start: int = 0, stop: float = inf, counted: float = 1) -> list[Band]:
        """Give the prices of its context, or of a stretch of it, from the bottom up."""
        bands = []
        for end, price in self._prices():
            if start < end and start < stop:
                bands.append(Band((end if end < stop else int(stop)) - start, price, counted))
                start = end
        return bands

    def stretch(self, start: int, stop: float = inf) -> Amount:
        """Price its context from one position to another."""
        if start >= stop:
            return NOTHING
        at, dollars = start, 0.0
        for end, price in self._prices():
            if at < end and at < stop:
                end = end if end < stop else int(stop)
                dollars += (end - at) * price
                at = end
        return Amount(at - start, dollars)

    def missed(self, start: int, stop: int) -> Amount:
        """Give what a stretch of its context cost beyond the price of reading it from the cache."""
        paid = self.stretch(start, stop)
        return Amount(paid.tokens, max(0, paid.usd - paid.tokens * self.prices.cache_read))
