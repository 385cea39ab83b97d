"""What one token costs, in dollars."""

from msgspec import Struct

from ingest.trace import Tokens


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
