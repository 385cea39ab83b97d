"""Totals, and insights ranked by waste, for a filter."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, NotRequired, TypedDict

from django.db.models import Count, Max, Min, Sum

from ingest.store.totals import COUNTS
from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.models import Insight
from insights.queries import visible
from insights.queries.aggregates import IdSet
from insights.queries.filters import Filter
from insights.queries.subagents import missing_subagents

_MOST_IDS = 500  # to name in a query; past that, it is as quick to read them all


class TokenTotals(TypedDict):
    input: int
    output: int
    cache_read: int
    cache_write: int


class Gaps(TypedDict):
    """What a figure of spend lacks or assumes, as in `Totals`."""

    model_calls: int
    unpriced_calls: int
    assumed_calls: NotRequired[int]
    missing_subagents: NotRequired[int]


class Totals(TypedDict):
    runs: int
    model_calls: int
    tool_calls: int
    unpriced_calls: int
    tokens: TokenTotals
    cost_usd: float | None
    waste_usd: float | None
    waste_tokens: int
    assumed_calls: NotRequired[int]  # only where some calls have the price of an older version of their model
    missing_subagents: NotRequired[int]  # only where runs name subagents whose usage these totals lack


class Figures(NamedTuple):
    """An insight's findings, summed. Dollars are null with no price."""

    id: str
    runs: int
    people: int
    occurrences: int
    cost_usd: float | None
    cost_tokens: int
    waste_usd: float | None
    waste_tokens: int
    first_seen: datetime | None
    last_seen: datetime | None
    assumed_price: bool = False  # some of its runs have calls at an assumed price


def all_tokens(tokens: TokenTotals) -> int:
    return tokens["input"] + tokens["output"] + tokens["cache_read"] + tokens["cache_write"]


def totals(chosen: Filter, viewer: Viewer) -> Totals:
    spend, run = visible.spend(chosen, viewer)
    sums = spend.aggregate(*map(Sum, (*COUNTS, "cost_usd")), runs=IdSet(f"{run}id"))
    counts = {name: int(sums[f"{name}__sum"] or 0) for name in COUNTS}
    waste = visible.findings(chosen, viewer).aggregate(usd=Sum("waste_usd"), tokens=Sum("waste_tokens"))
    cost = usd(sums["cost_usd__sum"])
    summed = Totals(
        runs=len(sums["runs"]),
        model_calls=counts["model_calls"],
        tool_calls=counts["tool_calls"],
        unpriced_calls=counts["unpriced_calls"],
        tokens=TokenTotals(
            input=counts["input"],
            output=counts["output"],
            cache_read=counts["cache_read"],
            cache_write=counts["cache_write"],
        ),
        cost_usd=cost,
        waste_usd=usd(waste["usd"]) or (None if cost is None else 0.0),
        waste_tokens=int(waste["tokens"] or 0),
    )
    if counts["assumed_calls"]:
        summed["assumed_calls"] = counts["assumed_calls"]
    if missing := missing_subagents(visible.runs(chosen, viewer), viewer):
        summed["missing_subagents"] = missing
    return summed


def spend_and_gaps(chosen: Filter, viewer: Viewer) -> tuple[float | None, Gaps]:
    """Give only these of the totals, which is quicker."""
    columns = ("cost_usd", "model_calls", "unpriced_calls", "assumed_calls")
    sums = visible.spend(chosen, viewer)[0].aggregate(*map(Sum, columns))
    return usd(sums["cost_usd__sum"]), Gaps(
        model_calls=int(sums["model_calls__sum"] or 0),
        unpriced_calls=int(sums["unpriced_calls__sum"] or 0),
        assumed_calls=int(sums["assumed_calls__sum"] or 0),
        missing_subagents=missing_subagents(visible.runs(chosen, viewer), viewer),
    )


def ranked(chosen: Filter, viewer: Viewer) -> list[Figures]:
    """Sum each insight's findings, and rank by waste, then wasted tokens, then cost."""
    findings = visible.findings(chosen, viewer)
    sums = findings.values_list("insight").annotate(
        Count("run", distinct=True),
        Count("run__person", distinct=True),
        Count("id"),
        *map(Sum, ("cost_usd", "cost_tokens", "waste_usd", "waste_tokens")),
        Min("at"),
        Max("at"),
        Max("run__assumed_calls"),
    )
    figures = [
        Figures(
            insight,
            runs,
            people,
            count,
            usd(cost),
            int(tokens),
            usd(waste),
            int(wasted),
            first,
            last,
            assumed > 0,
        )
        for insight, runs, people, count, cost, tokens, waste, wasted, first, last, assumed in sums
    ]
    return sorted(
        figures,
        key=lambda f: (-(f.waste_usd or 0), -f.waste_tokens, -(f.cost_usd or 0), -f.cost_tokens, f.id),
    )


def with_insights(figures: Sequence[Figures], viewer: Viewer) -> list[tuple[Insight, Figures]]:
    """Pair each of these figures with its insight."""
    ids = [each.id for each in figures]
    every = visible.shared(Insight, viewer)
    rows = every.filter(id__in=ids) if len(ids) <= _MOST_IDS else every.filter(listed=True)
    insights = {insight.id: insight for insight in rows.prefetch_related("project")}
    return [(insights[each.id], each) for each in figures if each.id in insights]
