"""The price list in use, the team's own prices, which of them a figure uses, and the models that lack one."""

from collections.abc import Iterable
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from django.db.models import QuerySet, Sum

from ingest.models import DownloadedList, ModelCall, Price, Run
from ingest.store import load_prices
from ingest.trace.pricing.names import LONGEST_NAME, is_local, usual_name
from ingest.trace.pricing.published import bundled_version, is_superseded
from insights.accounts.access import Viewer
from insights.pipeline import rolled
from insights.queries import visible
from insights.queries.aggregates import ALL_TOKENS
from insights.queries.filters import Filter
from insights.queries.sums import sums
from insights.text.prices_used import PricesUsed

_CALLS = ("model_calls", "unpriced_calls", "recorded_calls")


class ListInUse(NamedTuple):
    bundled_version: str
    downloaded_at: datetime | None  # unless there is no download, or the installed list is newer


def own_prices(viewer: Viewer) -> QuerySet[Price]:
    return visible.shared(Price, viewer).order_by("model")


def prices_used(chosen: Filter, viewer: Viewer) -> PricesUsed:
    """Tell which prices the spend of a period is at."""
    return _used(sums(rolled.USAGE_BY_MODEL, ["model"], _CALLS, chosen, viewer), viewer)


def prices_of_runs(runs: Iterable[Run] | QuerySet[Any], viewer: Viewer) -> PricesUsed:
    usage = visible.usage(Filter(), viewer).filter(run__in=runs)
    return _used(usage.values_list("model").annotate(*map(Sum, _CALLS)), viewer)


def _used(by_model: Iterable[tuple[Any, ...]], viewer: Viewer) -> PricesUsed:
    with_own_price = set(map(usual_name, own_prices(viewer).values_list("model", flat=True)))
    own, any_recorded, any_listed = [], False, False
    for model, calls, unpriced, recorded in by_model:
        if model not in with_own_price:
            any_recorded |= recorded > 0
            any_listed |= calls > unpriced + recorded
        elif calls > unpriced:
            own.append(model)
    return PricesUsed(tuple(sorted(own)), any_recorded, any_listed or not (own or any_recorded))


def models_in_use(viewer: Viewer, near: str = "") -> list[dict[str, Any]]:
    """List the models that runs have, by their usual names: the closest to a name first, or the most used."""
    usage = visible.usage(Filter(), viewer).exclude(model="").values("model")
    summed = usage.annotate(calls=Sum("model_calls"), unpriced=Sum("unpriced_calls"))
    wanted = usual_name(near)
    return sorted(
        summed.order_by("-calls", "model"),
        key=lambda each: -SequenceMatcher(None, wanted, each["model"][:LONGEST_NAME]).ratio(),
    )


def unused_prices(models: Iterable[str], viewer: Viewer) -> set[str]:
    """Pick the names whose price no stored call would take, under any spelling."""
    used, calls = {each["model"] for each in models_in_use(viewer)}, visible.shared(ModelCall, viewer)

    def is_used(model: str) -> bool:
        if usual_name(model) not in used:
            return False
        # The price of a model on one's own hardware holds for that spelling alone.
        return (
            not is_local(model, None) or model.lower() in used or calls.filter(model__iexact=model).exists()
        )

    return {model for model in models if not is_used(model)}


def cached_share(name: str, viewer: Viewer) -> float:
    """Give the share of a model's tokens that were read from the cache."""
    usage = visible.usage(Filter(), viewer).filter(model=usual_name(name))
    summed = usage.aggregate(cached=Sum("cache_read"), used=Sum(ALL_TOKENS))
    return float(summed["cached"] / summed["used"]) if summed["used"] else 0.0


def unpriced_models(viewer: Viewer) -> QuerySet[Any]:
    """List the models that a price would help: a call whose source recorded no usage cannot be priced."""
    usage = visible.usage(Filter(), viewer).filter(unpriced_calls__gt=0, cost_usd=None).exclude(model="")
    summed = usage.values("model").annotate(calls=Sum("unpriced_calls"), used=Sum(ALL_TOKENS))
    return summed.filter(used__gt=0).order_by("-used", "model")


def assumed_models(viewer: Viewer) -> list[dict[str, Any]]:
    """List the models that have the price of an older version, each with that version as `priced_as`."""
    usage = visible.usage(Filter(), viewer).filter(assumed_calls__gt=0)
    summed = usage.values("model").annotate(calls=Sum("assumed_calls"), used=Sum(ALL_TOKENS))
    find = load_prices().listed.find
    return [
        {**row, "priced_as": listing.assumed_from if (listing := find(row["model"])) else None}
        for row in summed.order_by("-used", "model")
    ]


def list_in_use(viewer: Viewer) -> ListInUse:
    download = visible.shared(DownloadedList, viewer).values_list("at", "bundled_version").first()
    return ListInUse(bundled_version(), download[0] if download and not is_superseded(download[1]) else None)
