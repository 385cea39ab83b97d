"""Spend, waste and savings, split one way or another. Every split adds up to the totals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from enum import StrEnum
from itertools import starmap
from typing import Any, TypedDict

from django.db.models import Count, F, Min, QuerySet, Sum
from django.db.models.functions import TruncWeek
from django.db.models.sql.compiler import SQLCompiler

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


# Each run has one of each. Its waste and savings go to the model that it called most.
_OF_RUN = {
    By.PROJECT: "run__project__name",
    By.AGENT: "run__agent",
    By.BRANCH: "run__branch",
    By.PERSON: "run__person__username",
    By.MODEL: "run__model",
}
_SPEND = {
    "runs": Count("run", distinct=True),
    "model_calls": Sum("model_calls"),
    "tokens": Sum(F("input") + F("output") + F("cache_read") + F("cache_write")),
    "cost_usd": Sum("cost_usd"),
}
_WASTE = {"waste_usd": Sum("waste_usd"), "waste_tokens": Sum("waste_tokens")}

# The shares that some figures count in, and those figures.
_Counted = tuple[Mapping[By, object], Mapping[str, Any]]


class _Monday(TruncWeek):
    def as_sqlite(self, compiler: SQLCompiler, connection: Any) -> tuple[str, Any]:
        """Django's own calls back into Python for every row."""
        day, parameters = compiler.compile(self.lhs)
        return f"date({day}, '-6 days', 'weekday 1')", parameters


def breakdowns(chosen: Filter, splits: Sequence[By], saved: Saved) -> dict[str, list[Share]]:
    """Weeks are named for their Mondays and come in order, people come by name, and the rest by spend."""
    sums: dict[By, dict[str | None, dict[str, Any]]] = {by: defaultdict(dict) for by in By}
    for names, figures in _counted(chosen, saved):
        for by, name in names.items():
            share = sums[by][_name(name)]
            for figure, value in figures.items():
                if value is not None:
                    share[figure] = share.get(figure, 0) + value
    return {by.value: _in_order(starmap(_share, sums[by].items()), by) for by in splits}


def _counted(chosen: Filter, saved: Saved) -> Iterator[_Counted]:
    """One query serves as many breakdowns as it can, since each reads the whole period."""
    usage, findings, week = chosen.usage(), chosen.findings(), {By.WEEK: _Monday("day")}
    yield from _grouped(usage, {by: path for by, path in _OF_RUN.items() if by is not By.MODEL}, _SPEND)
    yield from _grouped(usage.filter(model_calls__gt=0), {By.MODEL: "model"}, _SPEND)
    yield from _grouped(usage, week, _SPEND)
    yield from _grouped(findings, _OF_RUN, _WASTE)
    yield from _grouped(findings, week, _WASTE)
    for dollars, which in saved:
        runs = usage.filter(which).values_list("run", *_OF_RUN.values()).annotate(Min("day"))
        alike = Counter((day and week_of(day), *names) for _, *names, day in runs)
        each = dollars / max(alike.total(), 1)
        for names, count in alike.items():
            yield dict(zip([By.WEEK, *_OF_RUN], names, strict=True)), {"saved_usd": each * count}


def _grouped(rows: QuerySet[Any], keys: Mapping[By, Any], sums: Mapping[str, Any]) -> Iterator[_Counted]:
    aliased = {f"{name}_sum": total for name, total in sums.items()}
    for row in rows.values_list(*keys.values()).annotate(**aliased):
        yield dict(zip(keys, row, strict=False)), dict(zip(sums, row[len(keys) :], strict=True))


def _share(name: str | None, sums: Mapping[str, Any]) -> Share:
    cost = usd(sums.get("cost_usd"))
    return Share(
        name=name,
        runs=sums.get("runs", 0),
        model_calls=sums.get("model_calls", 0),
        tokens=int(sums.get("tokens", 0)),
        cost_usd=cost,
        waste_usd=usd(sums.get("waste_usd", None if cost is None else 0.0)),
        waste_tokens=int(sums.get("waste_tokens", 0)),
        saved_usd=usd(sums.get("saved_usd")) or 0.0,
    )


def _name(value: Any) -> str | None:
    return value.isoformat() if isinstance(value, date) else value or None


def _in_order(shares: Iterable[Share], by: By) -> list[Share]:
    by_name = sorted(shares, key=lambda s: (s["name"] is None, (s["name"] or "").casefold(), s["name"]))
    if by in (By.WEEK, By.PERSON):
        return by_name
    return sorted(by_name, key=lambda share: (-(share["cost_usd"] or 0), -share["tokens"]))
