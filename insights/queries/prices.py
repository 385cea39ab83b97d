"""The price list in use, the team's own prices, and the models that lack one or have an assumed one."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet, Sum

from ingest.models import DownloadedList, Price
from ingest.store import load_prices
from ingest.trace.pricing.published import bundled_version, is_superseded
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.aggregates import ALL_TOKENS
from insights.queries.filters import Filter


class ListInUse(NamedTuple):
    bundled_version: str
    downloaded_at: datetime | None  # unless there is no download, or the installed list is newer


def own_prices(viewer: Viewer) -> QuerySet[Price]:
    return visible.shared(Price, viewer).order_by("model")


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
