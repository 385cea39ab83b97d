"""Spend, waste and savings, split one way or another. Every split adds up to the totals."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from typing import Any, TypedDict

from django.db.models import Count, F, Min, Q, Sum
from django.db.models.functions import TruncWeek

from insights.analysis.patterns import week_of
from insights.reporting.figures import usd
from insights.reporting.filters import Filter
from insights.reporting.saved import Saved


class By(StrEnum):
    WEEK = "week"
    PROJECT = "project"
    AGENT = "agent"
    MODEL = "model"
    BRANCH = "branch"
    PERSON = "person"


class Share(TypedDict):
    """`name` is null for what was not recorded. A run counts in each week and for each model that it used."""

    name: str | None
    runs: int
    model_calls: int
    tokens: int
    cost_usd: float | None
    waste_usd: float | None
    waste_tokens: int
    saved_usd: float


# Waste and savings go to the model that the run called most.
_OF_RUN = {
    By.PROJECT: "project__name",
    By.AGENT: "agent",
    By.MODEL: "model",
    By.BRANCH: "branch",
    By.PERSON: "person__username",
}


def breakdown(chosen: Filter, by: By, saved: Saved) -> list[Share]:
    """Weeks are named for their Mondays and come in order, people come by name, and the rest by spend."""
    key = TruncWeek("day") if by is By.WEEK else F(f"run__{_OF_RUN[by]}")
    shares: dict[str | None, Share] = defaultdict(_nothing)

    usage = chosen.usage().filter(Q(model_calls__gt=0) if by is By.MODEL else Q())
    spend = usage.values(name=F("model") if by is By.MODEL else key).annotate(
        runs=Count("run", distinct=True),
        calls=Sum("model_calls"),
        tokens=Sum(F("input") + F("output") + F("cache_read") + F("cache_write")),
        usd=Sum("cost_usd"),
    )
    for row in spend:
        share = shares[_name(row["name"])]
        share["runs"], share["model_calls"], share["tokens"] = row["runs"], row["calls"], int(row["tokens"])
        share["cost_usd"], share["waste_usd"] = usd(row["usd"]), None if row["usd"] is None else 0.0

    waste = chosen.findings().values(name=key).annotate(usd=Sum("waste_usd"), tokens=Sum("waste_tokens"))
    for row in waste:
        share = shares[_name(row["name"])]
        share["waste_usd"], share["waste_tokens"] = usd(row["usd"]) or share["waste_usd"], int(row["tokens"])

    for dollars, runs in saved:
        counts = _count_runs(chosen, runs, by)
        for name, count in counts.items():
            shares[name]["saved_usd"] += dollars * count / counts.total()

    for name, share in shares.items():
        share["name"], share["saved_usd"] = name, usd(share["saved_usd"]) or 0.0
    return _in_order(shares.values(), by)


def _count_runs(chosen: Filter, which: Q, by: By) -> Counter[str | None]:
    runs = chosen.runs().filter(which)
    if by is not By.WEEK:
        return Counter(map(_name, runs.values_list(_OF_RUN[by], flat=True)))
    first_days = chosen.usage().filter(run__in=runs).values_list("run").annotate(Min("day"))
    return Counter(_name(day and week_of(day)) for _, day in first_days)


def _nothing() -> Share:
    return Share(
        name=None, runs=0, model_calls=0, tokens=0, cost_usd=None, waste_usd=None, waste_tokens=0, saved_usd=0
    )


def _name(value: Any) -> str | None:
    return value.isoformat() if isinstance(value, date) else value or None


def _in_order(shares: Iterable[Share], by: By) -> list[Share]:
    by_name = sorted(shares, key=lambda s: (s["name"] is None, (s["name"] or "").casefold(), s["name"]))
    if by in (By.WEEK, By.PERSON):
        return by_name
    return sorted(by_name, key=lambda share: (-(share["cost_usd"] or 0), -share["tokens"]))
