"""Figures day by day, for charts."""

from collections import defaultdict
from datetime import date
from typing import Literal, NamedTuple

from django.db.models import Count, Max, Sum

from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter

Measure = Literal["waste_usd", "waste_tokens"]


class KindOnDay(NamedTuple):
    day: date | None
    kind: str
    waste: float


def spend(chosen: Filter, viewer: Viewer) -> dict[date, float]:
    priced = visible.usage(chosen, viewer).filter(day__isnull=False, cost_usd__isnull=False)
    return dict(priced.values_list("day").annotate(Sum("cost_usd")))


def waste(chosen: Filter, viewer: Viewer, measure: Measure) -> dict[date, float]:
    sums = visible.findings(chosen, viewer).values_list("day").annotate(waste=Sum(measure))
    return {day: float(wasted) for day, wasted in sums if day and wasted}


def waste_by_kind(chosen: Filter, viewer: Viewer, measure: Measure) -> list[KindOnDay]:
    sums = visible.findings(chosen, viewer).values_list("day", "insight__kind").annotate(waste=Sum(measure))
    return [KindOnDay(day, kind, float(wasted)) for day, kind, wasted in sums if wasted]


def finding_counts(chosen: Filter, viewer: Viewer) -> dict[str, dict[date, float]]:
    """Count the findings of each insight on each day."""
    counts: dict[str, dict[date, float]] = defaultdict(dict)
    for insight, day, count in (
        visible.findings(chosen, viewer).values_list("insight", "day").annotate(Count("id"))
    ):
        if day:
            counts[insight][day] = count
    return dict(counts)


def last_day_of_work(project_id: int, viewer: Viewer) -> date | None:
    usage = visible.usage(Filter(), viewer).filter(run__project=project_id)
    day: date | None = usage.aggregate(day=Max("day"))["day"]
    return day
