"""What a model call cost: a user's own price, else the cost that the source recorded, else the list price."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from ingest.trace import ModelCall
from ingest.trace.rates import Rates

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo, ModelPrice

MILLION = 1_000_000
# A recorded cost says nothing of its parts. With no list price, it is split in these usual ratios.
_USUAL_RATIOS = Rates(input=1, cache_read=0.1, cache_write_5m=1.25, cache_write_1h=2, output=5)
# For each price of the list, which lives as long as the process: its rates from each size of context up.
_TIERS: dict[int, list[tuple[int, Rates]]] = {}
_DOTTED_CLAUDE = re.compile(r"(?<=\d)\.(?=\d)")


def rates_for(call: ModelCall, own: Mapping[str, Rates] | None = None) -> Rates | None:
    """The rates that this call was paid at. `own` holds users' prices by lower-case model name."""
    if call.tokens is None:
        return None
    if own and call.model and (rates := own.get(call.model.lower())):
        return rates
    listed = _list_rates(call)
    if call.recorded_cost:
        ratios = listed if listed and listed.cost(call.tokens) else _USUAL_RATIOS
        if whole := ratios.cost(call.tokens):
            return Rates(*(rate * call.recorded_cost / whole for rate in astuple(ratios)))
    return listed


def cost_of(call: ModelCall, rates: Rates | None) -> float | None:
    return rates.cost(call.tokens) if rates and call.tokens else call.recorded_cost or None


def _list_rates(call: ModelCall) -> Rates | None:
    """Look up the list price at the call's own date, and in the tier of its context's size."""
    model = _find_model(call.model, call.provider) if call.model else None
    if model is None:
        return None
    prices = model.get_prices(datetime.fromtimestamp(call.at, UTC) if call.at else datetime.now(UTC))
    context = call.tokens.context if call.tokens else 0
    if id(prices) not in _TIERS:
        starts = {tier.start + 1 for price in vars(prices).values() for tier in getattr(price, "tiers", ())}
        _TIERS[id(prices)] = [(start, _rates(prices, start)) for start in sorted({0, *starts}, reverse=True)]
    return next(rates for start, rates in _TIERS[id(prices)] if context >= start)


def _rates(prices: "ModelPrice", context: int) -> Rates:
    def rate(name: str, otherwise: float) -> float:
        price = vars(prices).get(name)
        if price is None:
            return otherwise
        if hasattr(price, "tiers"):
            price = next((tier.price for tier in reversed(price.tiers) if context > tier.start), price.base)
        return float(price) / MILLION

    # A bucket with no price of its own is billed as the wider bucket that holds it.
    uncached = rate("input_mtok", 0)
    write = rate("cache_write_mtok", uncached)
    return Rates(
        input=uncached,
        cache_read=rate("cache_read_mtok", uncached),
        cache_write_5m=rate("cache_write_5m_mtok", write),
        cache_write_1h=rate("cache_write_1h_mtok", write),
        output=rate("output_mtok", 0),
    )


def load() -> "DataSnapshot":
    """The price list, which takes a quarter of a second the first time."""
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


@lru_cache(maxsize=4096)
def _find_model(name: str, provider: str | None) -> "ModelInfo | None":
    for model, provider_id in _readings(name.lower(), provider):
        try:
            return load().find_provider_model(model, None, provider_id, None)[1]
        except LookupError:
            continue
    return None


def _readings(name: str, provider: str | None) -> Iterator[tuple[str, str | None]]:
    """A name as a model and its provider. Gateways put their own first: `litellm/anthropic/claude-…`."""
    parts = name.split("/")[-5:]
    for start, owner in enumerate([provider, *parts[:-1]]):
        if owner:
            yield "/".join(parts[start:]), owner
    yield parts[-1], None
    if parts[-1].startswith("claude"):
        yield _DOTTED_CLAUDE.sub("-", parts[-1]), None
