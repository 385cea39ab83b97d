"""The top of the Insights page: spend, waste and savings against the period before, and waste by day."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date

from django.db.models import Sum

from insights import amounts
from insights.detectors.base import Theme
from insights.detectors.registry import DETECTORS
from insights.fixes.proof import savings
from insights.reporting.figures import Totals, totals
from insights.reporting.filters import Filter
from insights.web import charts


@dataclass(frozen=True)
class Headline:
    totals: Totals
    tokens: int
    in_tokens: bool  # no waste has a price
    waste_share: float | None
    saved_usd: float
    # Each as a share of the figure for the period before; None where that had none.
    spend_change: float | None
    waste_change: float | None
    saved_change: float | None
    chart: charts.Chart | None
    undated_runs: int  # a period leaves them out, and no chart can place them


def headline(wanted: Filter) -> Headline:
    now, saved = totals(wanted), savings(wanted)
    spend_change = waste_change = saved_change = None
    if previous := wanted.previous():
        before = totals(previous)
        spend_change = _change(now["cost_usd"], before["cost_usd"])
        waste_change = _change(now["waste_usd"], before["waste_usd"])
        saved_change = _change(saved, savings(previous)) if saved else None
    tokens = now["tokens"]
    in_tokens = not now["waste_usd"] and bool(now["waste_tokens"] or now["waste_usd"] is None)
    undated = replace(wanted, since=None, until=None).usage().filter(day=None)
    return Headline(
        totals=now,
        tokens=tokens["input"] + tokens["output"] + tokens["cache_read"] + tokens["cache_write"],
        in_tokens=in_tokens,
        waste_share=(now["waste_usd"] or 0) / now["cost_usd"] if now["cost_usd"] else None,
        saved_usd=saved,
        spend_change=spend_change,
        waste_change=waste_change,
        saved_change=saved_change,
        chart=_waste_chart(wanted, priced=not in_tokens),
        undated_runs=undated.values("run").distinct().count(),
    )


def _change(now: float | None, before: float | None) -> float | None:
    return now / before - 1 if before and now is not None else None


def _waste_chart(wanted: Filter, priced: bool) -> charts.Chart | None:
    sums = wanted.findings().values_list("day", "insight__kind")
    series: dict[str, dict[date, float]] = {theme.capitalize(): defaultdict(float) for theme in Theme}
    for day, kind, waste in sums.annotate(waste=Sum("waste_usd" if priced else "waste_tokens")):
        if day and waste:
            series[DETECTORS[kind].theme.capitalize()][day] += float(waste)
    title, unit = ("Waste", amounts.money) if priced else ("Wasted tokens", amounts.tokens)
    return charts.by_day(title, series, unit, wanted.since, wanted.until)
