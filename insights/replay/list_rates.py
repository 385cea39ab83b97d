"""What a call's tokens would have cost on another model, or with a context of another size."""

from functools import cache
from math import inf

from msgspec.structs import astuple

from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import Prices, rates_for
from ingest.trace.pricing.names import usual_name
from ingest.trace.rates import FREE, Rates
from insights.replay.bills import Line

_DAY = 86_400
_STEP = 1000  # lists change their rates only above whole thousands of tokens
_PLAIN_CONTEXT = 100_000  # no list charges more for a context up to this size


class ListRates:
    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._plain_context = cache(self._largest_plain_context)
        self._known: dict[tuple[str, str | None, float, float], Rates | None] = {}

    def rates(self, line: Line, context: float, model: str | None) -> Rates:
        """Give a call's rates for this context and model. A call that has no price keeps none."""
        if model and line.rates != FREE and usual_name(model) != usual_name(line.model):
            # Few models have a fast mode, and a cheaper model is not chosen to be run in it.
            return (
                self._listed(model, None if line.tier == "fast" else line.tier, line, context) or line.rates
            )
        if context <= self._plain_context(line.model) >= line.context:
            return line.rates
        paid = self._listed(line.model, line.tier, line, line.context)
        due = self._listed(line.model, line.tier, line, context)
        if paid is due or not paid or not due or paid == due:
            return line.rates
        buckets = zip(astuple(line.rates), astuple(paid), astuple(due), strict=True)
        return Rates(*(rate * new / old if old else rate for rate, old, new in buckets))

    def _largest_plain_context(self, model: str) -> float:
        """Give the size up to which a model's rates do not depend on the context."""
        listing = self._prices.listed.find(model, None) if model else None
        return max(listing.first_step(), _PLAIN_CONTEXT) if listing else inf

    def _listed(self, model: str, tier: str | None, line: Line, context: float) -> Rates | None:
        key = model, tier, line.at // _DAY, (context - 1) // _STEP
        if key not in self._known:
            call = ModelCall("", model, line.at or None, Tokens(input=round(context)), tier=tier)
            self._known[key] = rates_for(call, self._prices)
        return self._known[key]
