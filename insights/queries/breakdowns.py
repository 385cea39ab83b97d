"""Spend, waste and savings, split one way or another. Every split adds up to the totals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from enum import StrEnum
from itertools import groupby, starmap
from typing import Any, TypedDict

from django.db.models import F, QuerySet, Sum
from msgspec import Struct

from ingest.models import Project
from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.ledger.work import is_topic, named
from insights.models import CallSpend
from insights.queries import visible
from insights.queries.aggregates import ALL_TOKENS, IdSet
from insights.queries.filters import Filter
from insights.text.days import monday_of

_MOST_IDS = 500  # to name in a query


class By(StrEnum):
    WEEK = "week"
    PROJECT = "project"
    AGENT = "agent"
    MODEL = "model"
    BRANCH = "branch"
    PERSON = "person"


class Share(TypedDict):
    """`name` is null for what was not recorded. A run counts for each of its weeks, models and branches."""

    name: str | None
    runs: int
    model_calls: int
    assumed_calls: int
    tokens: int
    cost_usd: float | None
    waste_usd: float | None
    waste_tokens: int
    saved_usd: float


class _Sums(Struct):
    runs: int = 0
    model_calls: int = 0
    assumed_calls: int = 0
    tokens: int = 0
    cost_usd: float | None = None
    waste_usd: float | None = None
    waste_tokens: int = 0
    saved_usd: float = 0.0

    def spend(
        self, runs: int, model_calls: int, assumed_calls: int, tokens: int, dollars: float | None
    ) -> None:
        self.runs += runs
        self.model_calls += model_calls
        self.assumed_calls += assumed_calls
        self.tokens += int(tokens)
        if dollars is not None:
            self.cost_usd = (self.cost_usd or 0) + dollars

    def waste(self, tokens: int, dollars: float | None) -> None:
        self.waste_tokens += int(tokens)
        if dollars is not None:
            self.waste_usd = (self.waste_usd or 0) + dollars


_Splits = dict[By, dict[Any, _Sums]]

# Each run has one of each. Its waste and savings go to the model that it called most.
_OF_RUN = {
    By.AGENT: "agent",  # first, as it has no index that would tempt SQLite to read the runs out of order
    By.PROJECT: "project",
    By.PERSON: "person",
    By.MODEL: "model",
}


def breakdowns(
    chosen: Filter, viewer: Viewer, splits: Sequence[By], saved: Mapping[int, float]
) -> dict[str, list[Share]]:
    """Split the totals in these ways, but by person only for a viewer who sees people.

    Weeks are named for their Mondays and come in order, people come by name, and the rest by spend.
    `saved` is by run. One query serves as many breakdowns as it can, since each reads the whole period.
    """
    allowed = [by for by in splits if by is not By.PERSON or viewer.sees_people]
    sums: _Splits = {by: defaultdict(_Sums) for by in By}
    runs = _add_runs(sums, chosen, viewer, saved)
    if By.BRANCH in allowed:
        _add_branches(sums[By.BRANCH], runs, list(sums[By.AGENT].values()), chosen, viewer, saved)
    _add_days(sums[By.WEEK], chosen, viewer, saved)
    for model, users, *spend in _spend(
        visible.usage(chosen, viewer).filter(model_calls__gt=0), "run", "model"
    ):
        sums[By.MODEL][model or None].spend(len(users), *spend)
    # Named last, since grouping by number is quicker.
    for by, names in (
        (By.PROJECT, dict(visible.shared(Project, viewer).values_list("id", "name"))),
        (By.PERSON, dict(visible.people(viewer).values_list("id", "username"))),
    ):
        sums[by] = {names.get(number): each for number, each in sums[by].items()}
    return {by.value: _in_order(starmap(_share, sums[by].items()), by) for by in allowed}


def _add_runs(sums: _Splits, chosen: Filter, viewer: Viewer, saved: Mapping[int, float]) -> set[int]:
    """Sum by what a run has one of, and all waste by branch. Gives the runs."""
    spend, path = visible.spend(chosen, viewer)
    every: set[int] = set()
    groups = _spend(spend, f"{path}id", *(path + column for column in _OF_RUN.values()))
    for *names, runs, calls, assumed, tokens, dollars in groups:
        every |= runs
        saved_usd = sum(map(saved.__getitem__, saved.keys() & runs))
        for by, name in zip(_OF_RUN, names, strict=True):
            if by is not By.MODEL:
                sums[by][name or None].spend(len(runs), calls, assumed, tokens, dollars)
            if saved_usd:
                sums[by][name or None].saved_usd += saved_usd
    columns = [f"run__{column}" for column in _OF_RUN.values()]
    for branch, *names, tokens, dollars in _waste(chosen, viewer, "branch", *columns):
        for by, name in zip((By.BRANCH, *_OF_RUN), (named(branch), *names), strict=True):
            sums[by][name or None].waste(tokens, dollars)
    return every


def _add_branches(
    branches: dict[str | None, _Sums],
    runs: set[int],
    totals: Sequence[_Sums],
    chosen: Filter,
    viewer: Viewer,
    saved: Mapping[int, float],
) -> None:
    """Sum by the branch of each model call. A run with no profile of its calls is on the one it began on.

    A run's saving goes to one of its branches: one for a piece of work before `main`, and that before none.
    """
    calls, (spend, path) = visible.call_spend(chosen, viewer), visible.spend(chosen, viewer)
    groups = _by_branch(calls)
    others = runs.difference(*(ids for _, ids, *_ in groups))
    is_whole = [sum(group[column] for group in groups) for column in (2, 4)] == [
        sum(each.model_calls for each in totals),
        sum(each.tokens for each in totals),
    ]
    if is_whole and len(others) <= _MOST_IDS:
        unprofiled = spend.filter(**{f"{path}id__in": others})
    else:
        current = calls.filter(run__layout__revision=F("run__revision"))
        groups = groups if is_whole else _by_branch(current)
        unprofiled = spend.exclude(**{f"{path}id__in": (calls if is_whole else current).values("run")})
    groups += _spend(unprofiled, f"{path}id", f"{path}branch")
    unplaced = dict(saved)
    if saved:
        groups.sort(key=lambda row: (not is_topic(named(row[0])), not row[0], row[0]))
    for branch, ids, *figures in groups:
        sums = branches[named(branch) or None]
        sums.spend(len(ids), *figures)
        sums.saved_usd += sum(unplaced.pop(run, 0.0) for run in ids) if unplaced else 0


def _by_branch(calls: QuerySet[CallSpend]) -> list[tuple[Any, ...]]:
    sums = {f"all_{name}": Sum(name) for name in ("model_calls", "assumed_calls", "billed_tokens", "usd")}
    return list(calls.values_list("branch").annotate(ids=IdSet("run"), **sums))


def _add_days(
    weeks: dict[str | None, _Sums], chosen: Filter, viewer: Viewer, saved: Mapping[int, float]
) -> None:
    """Sum by week. A run's saving goes to the first week that it worked in."""
    unplaced = dict(saved)
    days = _spend(visible.usage(chosen, viewer), "run", "day").order_by(F("day").asc(nulls_last=True))
    for monday, rows in groupby(days, key=lambda row: _monday(row[0])):
        seen: set[int] = set()
        for _, runs, *spend in rows:
            weeks[monday].spend(len(runs - seen), *spend)
            seen |= runs
        weeks[monday].saved_usd = sum(map(unplaced.pop, unplaced.keys() & seen))
    for day, *waste in _waste(chosen, viewer, "day"):
        weeks[_monday(day)].waste(*waste)


def _spend(rows: QuerySet[Any], run: str, *keys: str) -> QuerySet[Any, tuple[Any, ...]]:
    tokens = Sum(ALL_TOKENS)
    groups: QuerySet[Any, tuple[Any, ...]] = rows.values_list(*keys).annotate(
        ids=IdSet(run),
        calls=Sum("model_calls"),
        assumed=Sum("assumed_calls"),
        tokens=tokens,
        usd=Sum("cost_usd"),
    )
    return groups


def _waste(chosen: Filter, viewer: Viewer, *keys: str) -> QuerySet[Any, tuple[Any, ...]]:
    return visible.findings(chosen, viewer).values_list(*keys).annotate(Sum("waste_tokens"), Sum("waste_usd"))


def _share(name: str | None, sums: _Sums) -> Share:
    return Share(
        name=name,
        runs=sums.runs,
        model_calls=sums.model_calls,
        assumed_calls=sums.assumed_calls,
        tokens=sums.tokens,
        cost_usd=usd(sums.cost_usd),
        waste_usd=0.0 if sums.waste_usd is None and sums.cost_usd is not None else usd(sums.waste_usd),
        waste_tokens=sums.waste_tokens,
        saved_usd=usd(sums.saved_usd) or 0.0,
    )


def _monday(day: date | None) -> str | None:
    return monday_of(day).isoformat() if day else None


def _in_order(shares: Iterable[Share], by: By) -> list[Share]:
    by_name = sorted(shares, key=lambda s: (s["name"] is None, (s["name"] or "").casefold(), s["name"]))
    if by in (By.WEEK, By.PERSON):
        return by_name
    return sorted(by_name, key=lambda share: (-(share["cost_usd"] or 0), -share["tokens"]))
