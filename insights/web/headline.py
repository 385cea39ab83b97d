"""The top of the Insights page: spend, waste and savings against the period before, and waste by day."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from insights.accounts.access import Viewer
from insights.detectors.base import Theme
from insights.detectors.registry import detector_of
from insights.queries import daily
from insights.queries.figures import Totals, all_tokens, spend_and_waste, totals
from insights.queries.filters import Filter
from insights.queries.prices import prices_used
from insights.queries.runs import count_undated
from insights.queries.saved import savings, working_fixes
from insights.reports import charts
from insights.text import amounts
from insights.text.prices_used import PricesUsed

_KINDS = 3  # that fit beside the totals


class KindWaste(NamedTuple):
    kind: str
    theme: str
    waste: str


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
    kinds: list[KindWaste]  # the costliest, over all projects: one cause is often an insight in each
    prices: PricesUsed
    undated_runs: int  # a period leaves them out, and no chart can place them


def headline(wanted: Filter, viewer: Viewer) -> Headline:
    fixes = working_fixes(wanted, viewer)
    now, saved = totals(wanted, viewer), savings(fixes, wanted, viewer)
    spend_change = waste_change = saved_change = None
    if previous := wanted.previous():
        spent, wasted_before = spend_and_waste(previous, viewer)
        spend_change = _change(now["cost_usd"], spent)
        waste_change = _change(now["waste_usd"], wasted_before)
        saved_change = _change(saved, savings(fixes, previous, viewer)) if saved else None
    in_tokens = not now["waste_usd"] and bool(now["waste_tokens"] or now["waste_usd"] is None)
    title, unit = ("Wasted tokens", amounts.tokens) if in_tokens else ("Waste", amounts.money)
    wasted = daily.waste_by_kind(wanted, viewer, "waste_tokens" if in_tokens else "waste_usd")
    return Headline(
        totals=now,
        tokens=all_tokens(now["tokens"]),
        in_tokens=in_tokens,
        waste_share=(now["waste_usd"] or 0) / now["cost_usd"] if now["cost_usd"] else None,
        saved_usd=saved,
        spend_change=spend_change,
        waste_change=waste_change,
        saved_change=saved_change,
        chart=charts.by_day(title, _by_theme(wasted), unit, wanted.since, wanted.until),
        kinds=_costliest_kinds(wasted, unit),
        prices=prices_used(wanted, viewer),
        undated_runs=count_undated(wanted, viewer),
    )


def _change(now: float | None, before: float | None) -> float | None:
    return now / before - 1 if before and now is not None else None


def _by_theme(wasted: Sequence[daily.KindOnDay]) -> dict[str, dict[date, float]]:
    series: dict[str, dict[date, float]] = {theme.capitalize(): defaultdict(float) for theme in Theme}
    for day, kind, waste in wasted:
        if day:
            series[detector_of(kind).theme.capitalize()][day] += waste
    return series


def _costliest_kinds(wasted: Sequence[daily.KindOnDay], unit: charts.Unit) -> list[KindWaste]:
    sums: dict[str, float] = defaultdict(float)
    for _, kind, waste in wasted:
        sums[kind] += waste
    costliest = sorted(sums, key=lambda kind: (-sums[kind], kind))[:_KINDS]
    return [KindWaste(kind, detector_of(kind).theme, unit(sums[kind])) for kind in costliest]
