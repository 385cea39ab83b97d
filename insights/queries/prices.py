"""The team's own prices, and the models that lack one."""

from typing import Any

from django.db.models import QuerySet, Sum

from ingest.models import Price
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.aggregates import ALL_TOKENS
from insights.queries.filters import Filter


def own_prices(viewer: Viewer) -> QuerySet[Price]:
    return visible.shared(Price, viewer).order_by("model")


def unpriced_models(viewer: Viewer) -> QuerySet[Any]:
    """List the models that a price would help: a call whose source recorded no usage cannot be priced."""
    usage = visible.usage(Filter(), viewer).filter(unpriced_calls__gt=0, cost_usd=None).exclude(model="")
    summed = usage.values("model").annotate(calls=Sum("unpriced_calls"), used=Sum(ALL_TOKENS))
    return summed.filter(used__gt=0).order_by("-used", "model")
