"""One model's list prices, by date, size of context and tier."""

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from math import inf
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from ingest.trace.rates import MILLION, Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, PriceVariant

SEARCH_FEE = 0.01  # Anthropic's and OpenAI's, for a model whose listing names none
# What a tier costs beside the standard one, where the list does not say. Most listed models have these.
_USUAL_FACTORS = {"fast": 2, "priority": 2, "flex": 0.5, "batch": 0.5}
_OTHER_FACTORS = {
    ("claude-opus-4-6", "fast"): 6,
    ("claude-opus-4-7", "fast"): 6,
    ("claude", "priority"): 1,  # Anthropic sells it as reserved capacity, and not by the token
}


@dataclass
class Listing:
    """A model as one provider sells it."""

    model: "ModelInfo"
    makers: "ModelInfo"  # as its maker sells it: the list seldom has a reseller's tiers
    assumed_from: str | None = None  # the older version that stands in for a model which is not listed
    named_tier: str | None = None  # the one that the name asks for, whatever the call says
    adds_tier: bool = False  # the list has the model only without that tier
    # For each of its prices, by identity: the sizes of context at which rates begin, and those rates.
    _by_size: dict[int, tuple[list[int], list[Rates]]] = field(default_factory=dict)

    def rates(self, when: datetime, context: int) -> Rates:
        """Give the rates of a call that states no tier."""
        prices = self.model.get_prices(when)
        if id(prices) not in self._by_size:
            starts = sorted({0, *(step + 1 for step in _steps(prices))})
            self._by_size[id(prices)] = starts, [_rates(prices, start) for start in starts]
        starts, by_start = self._by_size[id(prices)]
        rates = by_start[bisect_right(starts, context) - 1]
        if self.named_tier and self.adds_tier:
            return self.in_tier(rates, self.named_tier, when, context)
        return rates

    def first_step(self) -> float:
        return min(self.steps(), default=inf)

    def steps(self) -> set[int]:
        """Give the sizes of context above which a rate changes, on any date and in any tier."""
        every: list[ModelPrice] = []
        for model in (self.model, self.makers):
            every += (
                [each.prices for each in model.prices] if isinstance(model.prices, list) else [model.prices]
            )
            every += [each.prices for each in model.price_variants or ()]
        return {step for prices in every for step in _steps(prices)}

    def search_fee(self, when: datetime) -> float:
        thousand = _price(self.model.get_prices(when), "web_searches_kcount", 0)
        return SEARCH_FEE if thousand is None else thousand / 1000

    def in_tier(self, standard: Rates, tier: str, when: datetime, context: int) -> Rates:
        """Raise or lower rates by as much as this tier does the model's list price."""
        for model in (self.model, self.makers):
            if variants := [each for each in model.price_variants or () if [*each.when.values()] == [tier]]:
                # The list dates a tier from when it began to record it. Earlier calls paid in the same ratio.
                when = max(when, min(_start(each, when) for each in variants))
                plain = astuple(_rates(model.get_prices(when), context))
                tiered = astuple(_rates(model.get_prices(when, variants[0].when), context))
                buckets = zip(astuple(standard), plain, tiered, strict=True)
                return Rates(*(rate * new / old if old else rate for rate, old, new in buckets))
        for (model_name, its_tier), factor in _OTHER_FACTORS.items():
            if its_tier == tier and model_name in self.makers.id:
                return standard.times(factor)
        return standard.times(_USUAL_FACTORS.get(tier, 1))


def _steps(prices: "ModelPrice") -> list[int]:
    """List the sizes of context above which one of these prices changes."""
    return [tier.start for price in vars(prices).values() for tier in getattr(price, "tiers", ())]


def _start(variant: "PriceVariant", otherwise: datetime) -> datetime:
    day = getattr(variant.constraint, "start_date", None)
    return datetime.combine(day, time(), UTC) if day else otherwise


def _price(prices: "ModelPrice", name: str, context: int) -> float | None:
    price = vars(prices).get(name)
    if price is not None and hasattr(price, "tiers"):
        price = next((tier.price for tier in reversed(price.tiers) if context > tier.start), price.base)
    return None if price is None else float(price)


def _rates(prices: "ModelPrice", context: int) -> Rates:
    def rate(name: str, otherwise: float) -> float:
        price = _price(prices, name, context)
        return otherwise if price is None else price / MILLION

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
