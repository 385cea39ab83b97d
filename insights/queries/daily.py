"""Figures day by day, for charts."""

from collections import defaultdict
from datetime import date
from typing import Literal, NamedTuple

from django.db.models import Max

from insights.accounts.access import Viewer
from insights.pipeline import rolled
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.sums import sums

Measure = Literal["waste_usd", "waste_tokens"]


class KindOnDay(NamedTuple):
    day: date | None
    kind: str
    waste: float


def spend(chosen: Filter, viewer: Viewer) -> dict[date, float]:
    days = sums(rolled.USAGE, ["day"], ["cost_usd"], chosen, viewer)
    return {day: dollars for day, dollars in days if day and dollars is not None}


def waste(chosen: Filter, viewer: Viewer, measure: Measure) -> dict[date, float]:
    days = sums(rolled.WASTE, ["day"], [measure], chosen, viewer)
    return {day: float(wasted) for day, wasted in days if day and wasted}


def waste_by_kind(chosen: Filter, viewer: Viewer, measure: Measure) -> list[KindOnDay]:
    days = sums(rolled.WASTE, ["day", "kind"], [measure], chosen, viewer)
    return [KindOnDay(day, kind, float(wasted)) for day, kind, wasted in days if wasted]


def finding_counts(chosen: Filter, viewer: Viewer) -> dict[str, dict[date, float]]:
    """Count the findings of each insight on each day."""
    counts: dict[str, dict[date, float]] = defaultdict(dict)
    for insight, day, count in sums(
        rolled.WASTE_BY_INSIGHT, ["insight", "day"], ["findings"], chosen, viewer
    ):
        if day:
            counts[insight][day] = count
    return dict(counts)


def last_day_of_work(project_id: int, viewer: Viewer) -> date | None:
    usage = visible.usage(Filter(), viewer).filter(run__project=project_id)
    day: date | None = usage.aggregate(day=Max("day"))["day"]
    return day
