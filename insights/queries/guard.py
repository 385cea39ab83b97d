"""What the guard would have done on the stored runs, for the page and the command alike."""

from typing import TypedDict

from django.db.models import Count, F, Q, QuerySet, Sum

from insights.ledger.ledger import usd
from insights.models import ReplayedTrip
from insights.queries.filters import Filter


class Summary(TypedDict):
    runs: int
    tripped_runs: int
    graded_runs: int  # of those that tripped, as is the next
    passed_runs: int
    saved_usd: float | None  # None where no run that tripped has a price
    saved_tokens: int


def trips(chosen: Filter) -> QuerySet[ReplayedTrip]:
    """The largest saving first."""
    largest = F("saved_usd").desc(nulls_last=True)
    return ReplayedTrip.objects.filter(run__in=chosen.runs()).order_by(
        largest, "-saved_tokens", "run", "step"
    )


def summary(chosen: Filter) -> Summary:
    sums = trips(chosen).aggregate(
        tripped=Count("run", distinct=True),
        graded=Count("run", distinct=True, filter=Q(run__passed__isnull=False)),
        passed=Count("run", distinct=True, filter=Q(run__passed=True)),
        usd=Sum("saved_usd"),
        tokens=Sum("saved_tokens", default=0),
    )
    return Summary(
        runs=chosen.runs().count(),
        tripped_runs=sums["tripped"],
        graded_runs=sums["graded"],
        passed_runs=sums["passed"],
        saved_usd=usd(sums["usd"]) if sums["tripped"] else 0.0,
        saved_tokens=int(sums["tokens"]),
    )
