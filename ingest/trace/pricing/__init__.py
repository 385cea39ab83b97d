"""What a model call cost: a user's own price, else the cost that the source recorded, else the list price.

A local model has a list price of nothing. Tiers and search fees apply to a user's price as to the list's,
and a recorded cost has them in it already.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from msgspec import Struct

from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import names
from ingest.trace.pricing.listing import SEARCH_FEE
from ingest.trace.pricing.price_list import BUNDLED, PriceList
from ingest.trace.rates import FREE, Rates

# A recorded cost says nothing of its parts. With no list price, it is split in these usual ratios.
_USUAL_RATIOS = Rates(input=1, cache_read=0.1, cache_write_5m=1.25, cache_write_1h=2, output=5)
_is_local = lru_cache(maxsize=4096)(names.is_local)


class Cost(Struct, frozen=True, gc=False):
    """What one call cost, and how that is made up. What is unknown is None."""

    usd: float | None
    rates: Rates | None = None
    fees: float = 0  # the part of `usd` that is not for tokens
    assumed: bool = False  # its model is not listed, and has the price of an older version


@dataclass(frozen=True)
class Prices:
    """All that calls are priced by."""

    own: Mapping[str, Rates] = field(default_factory=dict)  # users' prices, by lower-case model name
    listed: PriceList = BUNDLED

    def own_rates(self, model: str) -> Rates | None:
        """Find a user's price under this spelling, else under the usual one, else under any other."""
        usual = names.usual_name(model)
        return self.own.get(model.lower()) or self.own.get(usual) or self._own_by_usual_name.get(usual)

    @cached_property
    def _own_by_usual_name(self) -> dict[str, Rates]:
        # What a model costs on one's own hardware says nothing of what a provider asks for it.
        hosted = (name for name in sorted(self.own) if not _is_local(name, None))
        return {names.usual_name(name): self.own[name] for name in hosted}


LIST_PRICES = Prices()


def rates_for(call: ModelCall, prices: Prices = LIST_PRICES) -> Rates | None:
    """Give the rates that this call's tokens were paid at."""
    return cost_of(call, prices).rates


def cost_of(call: ModelCall, prices: Prices = LIST_PRICES) -> Cost:
    """Price a call at its own date, in its tier, and for the size of its context."""
    own = prices.own_rates(call.model) if prices.own and call.model else None
    local, tokens = _is_local(call.model, call.provider), call.tokens
    if local and not own and not call.recorded_cost:
        return Cost(0.0, FREE)
    if tokens is None:
        return Cost(call.recorded_cost or None)

    listing = prices.listed.find(call.model, call.provider) if call.model and not local else None
    rates, fees = own, call.searches * SEARCH_FEE
    if listing:
        when = datetime.fromtimestamp(call.at, UTC) if call.at else datetime.now(UTC)
        rates = own or listing.rates(when, tokens.context)
        if call.tier and not listing.named_tier:
            rates = listing.in_tier(rates, call.tier, when, tokens.context)
        if call.searches:
            fees = call.searches * listing.search_fee(when)
    if local or own == FREE:  # whoever pays nothing for tokens has no bill for searches either
        fees = 0

    if call.recorded_cost and not own:
        return _split(call.recorded_cost, tokens, rates, fees)
    if rates is None:
        return Cost(None)
    return Cost(rates.cost(tokens) + fees, rates, fees, bool(listing and listing.assumed_from and not own))


def search_fees(call: ModelCall) -> float:
    """Give the list price of a call's searches, for a source whose recorded cost leaves them out."""
    if _is_local(call.model, call.provider):
        return 0
    listing = BUNDLED.find(call.model, call.provider) if call.model else None
    return call.searches * (listing.search_fee(datetime.now(UTC)) if listing else SEARCH_FEE)


def _split(recorded: float, tokens: Tokens, listed: Rates | None, fees: float) -> Cost:
    """Divide a recorded cost between the fees and the buckets of tokens."""
    if fees >= recorded:  # the source cannot have counted them
        fees = 0
    ratios = listed if listed and listed.cost(tokens) else _USUAL_RATIOS
    if whole := ratios.cost(tokens):
        return Cost(recorded, ratios.times((recorded - fees) / whole), fees)
    return Cost(recorded, listed, recorded)
