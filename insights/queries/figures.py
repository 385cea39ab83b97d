"""Totals, and insights ranked by waste, for a filter."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, NotRequired, TypedDict

from django.db.models import QuerySet

from ingest.models import Project
from ingest.store.totals import COUNTS
from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.models import Insight
from insights.pipeline import rolled
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.subagents import missing_subagents
from insights.queries.sums import runs_at_work, sums, total

_MOST_IDS = 500  # to name in a query; past that, it is as quick to read them all
_FIGURES = (  # in the order of `Figures`
    *("runs", "people", "findings", "cost_usd", "cost_tokens", "waste_usd", "waste_tokens"),
    *("first_seen", "last_seen", "most_assumed_calls"),
)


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
    chosen = chosen.remembering()
    counts = total(rolled.USAGE, (*COUNTS, "cost_usd"), chosen, viewer)
    waste = total(rolled.WASTE, ("waste_usd", "waste_tokens"), chosen, viewer)
    cost = usd(counts["cost_usd"])
    summed = Totals(
        runs=len(runs_at_work(chosen, viewer)),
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
        waste_usd=_waste_usd(waste["waste_usd"], cost),
        waste_tokens=waste["waste_tokens"],
    )
    if counts["assumed_calls"]:
        summed["assumed_calls"] = counts["assumed_calls"]
    if missing := missing_subagents(chosen, viewer):
        summed["missing_subagents"] = missing
    return summed


def spend_and_waste(chosen: Filter, viewer: Viewer) -> tuple[float | None, float | None]:
    """Give only the dollars of the totals, which is quicker."""
    cost = usd(total(rolled.USAGE, ["cost_usd"], chosen, viewer)["cost_usd"])
    return cost, _waste_usd(total(rolled.WASTE, ["waste_usd"], chosen, viewer)["waste_usd"], cost)


def _waste_usd(waste: float | None, cost: float | None) -> float | None:
    return usd(waste) or (None if cost is None else 0.0)


def count_model_calls(chosen: Filter, viewer: Viewer) -> int:
    return int(total(rolled.USAGE, ["model_calls"], chosen, viewer)["model_calls"])


def spend_and_gaps(chosen: Filter, viewer: Viewer) -> tuple[float | None, Gaps]:
    """Give only these of the totals, which is quicker."""
    columns = ("cost_usd", "model_calls", "unpriced_calls", "assumed_calls")
    spend = total(rolled.USAGE, columns, chosen, viewer)
    return usd(spend["cost_usd"]), Gaps(
        model_calls=spend["model_calls"],
        unpriced_calls=spend["unpriced_calls"],
        assumed_calls=spend["assumed_calls"],
        missing_subagents=missing_subagents(chosen, viewer),
    )


def ranked(chosen: Filter, viewer: Viewer) -> list[Figures]:
    """Sum each insight's findings, and rank by waste, then wasted tokens, then cost."""
    rows = sums(rolled.WASTE_BY_INSIGHT, ["insight"], _FIGURES, chosen, viewer)
    figures = [
        Figures(
            key,
            len(runs),
            len(people),
            count,
            usd(cost),
            tokens,
            usd(waste),
            wasted,
            first,
            last,
            assumed > 0,
        )
        for key, runs, people, count, cost, tokens, waste, wasted, first, last, assumed in rows
    ]
    return sorted(
        figures,
        key=lambda f: (-(f.waste_usd or 0), -f.waste_tokens, -(f.cost_usd or 0), -f.cost_tokens, f.id),
    )


def insights_behind(figures: Sequence[Figures], viewer: Viewer) -> QuerySet[Insight]:
    """Give the insights of these figures, and perhaps others."""
    ids = [each.id for each in figures]
    every = visible.shared(Insight, viewer)
    return every.filter(id__in=ids) if len(ids) <= _MOST_IDS else every.filter(listed=True)


def with_insights(figures: Sequence[Figures], viewer: Viewer) -> list[tuple[Insight, Figures]]:
    """Pair each of these figures with its insight."""
    insights = {insight.id: insight for insight in insights_behind(figures, viewer)}
    projects = visible.shared(Project, viewer).in_bulk({each.project_id for each in insights.values()})
    for insight in insights.values():
        insight.project = projects[insight.project_id]
    return [(insights[each.id], each) for each in figures if each.id in insights]
