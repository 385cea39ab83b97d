"""Read a price list in the form that genai-prices publishes, and combine it with the installed one."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from ingest.trace.pricing.price_list import BUNDLED, PriceList

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, Provider

log = logging.getLogger(__name__)

_MOST_DOLLARS = 1_000_000  # for a million tokens, or for a thousand of anything else


class NoPriceList(ValueError):
    """Some bytes are not a price list that can be used, for the reason given."""


@cache
def bundled_version() -> str:
    from importlib import metadata

    return metadata.version("genai-prices")


def is_superseded(bundled_then: str) -> bool:
    """Tell whether genai-prices was upgraded after a download, so that its own list is likely the newer."""

    def numbers(version: str) -> list[int]:
        return [int(part) for part in version.split(".") if part.isdigit()]

    return numbers(bundled_version()) > numbers(bundled_then)


def parse(data: bytes) -> list["Provider"]:
    """Read a list, and try each of its rules and prices. Raises `NoPriceList`."""
    # The package's one public reader also downloads, without a limit and only from the web.
    from genai_prices.types import _providers_from_raw

    if not data.strip():
        raise NoPriceList("it is empty")
    try:
        raw = msgspec.json.decode(data)
    except (ValueError, RecursionError):
        raise NoPriceList("it is not JSON, or is cut short") from None
    try:
        listed = raw["providers"] if isinstance(raw, dict) else raw
        providers = _providers_from_raw([_without_extractors(provider) for provider in listed])
        for provider in providers:
            _check(provider)
    except NoPriceList:
        raise
    except Exception as error:  # the package raises all kinds, and asserts too
        raise NoPriceList("it is not a price list of genai-prices") from error
    models = (model for provider in providers for model in provider.models)
    if not any(vars(prices).get("input_mtok") for model in models for prices in _all_prices(model)):
        raise NoPriceList("it has no prices")
    return providers


def _without_extractors(provider: dict[str, Any]) -> dict[str, Any]:
    """Drop the rules for reading responses: we use none, and a newer list's may name unknown units."""
    return provider | {"extractors": None}


def _check(provider: "Provider") -> None:
    for rule in (provider.model_match, provider.provider_match, *(model.match for model in provider.models)):
        if rule:
            _try(rule)
    for model in provider.models:
        model.get_prices(datetime.now(UTC))
        for price in (price for prices in _all_prices(model) for price in vars(prices).values() if price):
            amounts = [getattr(price, "base", price), *(tier.price for tier in getattr(price, "tiers", ()))]
            if not all(0 <= amount <= _MOST_DOLLARS for amount in amounts):
                raise NoPriceList(f"the price of {model.id[:100]!r} is out of range")


def _try(rule: "MatchLogic") -> None:
    rule.is_match("")
    for each in (*getattr(rule, "or_", ()), *getattr(rule, "and_", ())):
        _try(each)


def _all_prices(model: "ModelInfo") -> Iterator["ModelPrice"]:
    if isinstance(model.prices, list):
        yield from (each.prices for each in model.prices)
    else:
        yield model.prices
    yield from (each.prices for each in model.price_variants or ())


def with_bundled(data: bytes, bundled_then: str) -> PriceList:
    """Combine a downloaded list with the installed one. Where both have a model, the newer list prices it."""

    def read() -> Sequence["Provider"]:
        try:
            downloaded = parse(data)
        except NoPriceList as error:
            log.warning("The downloaded price list is passed over: %s. Run `wheelspin prices update`.", error)
            return BUNDLED.providers
        if is_superseded(bundled_then):
            return _combined(BUNDLED.providers, downloaded)
        return _combined(downloaded, BUNDLED.providers)

    return PriceList(read)


def _combined(newer: Sequence["Provider"], older: Sequence["Provider"]) -> list["Provider"]:
    """Merge two lists, in the order of the longer: the first provider to claim a name is its maker."""
    providers = {each.id: each for each in max(newer, older, key=len)} | {each.id: each for each in older}
    for provider in newer:
        old = providers.get(provider.id, provider)
        known = {model.id for model in provider.models}
        providers[provider.id] = replace(
            provider,
            models=[*provider.models, *(model for model in old.models if model.id not in known)],
            model_match=provider.model_match or old.model_match,
            provider_match=provider.provider_match or old.provider_match,
            fallback_model_providers=provider.fallback_model_providers or old.fallback_model_providers,
        )
    return list(providers.values())
