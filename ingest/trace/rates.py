"""What one token costs, in dollars."""

from msgspec import Struct
from msgspec.structs import astuple

from ingest.trace import Tokens

MILLION = 1_000_000  # prices are quoted for this many tokens


class Rates(Struct, frozen=True):
    input: float
    cache_read: float
    cache_write_5m: float
    cache_write_1h: float
    output: float

    def uncached_cost(self, tokens: Tokens) -> float:
        """The price of the context that was not read from the cache."""
        return (
            tokens.input * self.input
            + tokens.cache_write_5m * self.cache_write_5m
            + tokens.cache_write_1h * self.cache_write_1h
        )

    def cost(self, tokens: Tokens) -> float:
        return self.uncached_cost(tokens) + tokens.cache_read * self.cache_read + tokens.output * self.output

    def times(self, factor: float) -> "Rates":
        return Rates(*(rate * factor for rate in astuple(self)))


FREE = Rates(0, 0, 0, 0, 0)
