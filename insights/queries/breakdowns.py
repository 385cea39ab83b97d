"""Spend, waste and savings, split one way or another. Every split adds up to the totals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from enum import StrEnum
from itertools import repeat, starmap
from typing import Any, TypedDict

from django.db.models import Sum
from msgspec import Struct

from ingest.models import Project
from ingest.store.database import batches
from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.ledger.work import is_topic, named
from insights.pipeline import rolled
from insights.pipeline.rolled import Rollup
from insights.queries import visible
from insights.queries.aggregates import IdSet
from insights.queries.filters import Filter
from insights.queries.sums import runs_at_work, sums
from insights.text.days import monday_of

_OF_RUN = ("project", "agent")
_TOKENS = ("input", "output", "cache_read", "cache_write")
_USAGE = ("runs", "model_calls", "assumed_calls", "cost_usd", *_TOKENS)
_CALLS = ("runs", "model_calls", "assumed_calls", "usd", "billed_tokens")
_WASTE = ("waste_usd", "waste_tokens")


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
    runs: list[set[int]] = []  # of each row that was added
    model_calls: int = 0
    assumed_calls: int = 0
    tokens: int = 0
    cost_usd: float | None = None
    waste_usd: float | None = None
    waste_tokens: int = 0
    saved_usd: float = 0.0

    def spend(self, runs: set[int], calls: int, assumed: int, dollars: float | None, *tokens: int) -> None:
        self.runs.append(runs)
        self.model_calls += calls
        self.assumed_calls += assumed
        self.tokens += int(sum(tokens))
        if dollars is not None:
            self.cost_usd = (self.cost_usd or 0) + dollars

    def waste(self, dollars: float | None, tokens: int) -> None:
        self.waste_tokens += tokens
        if dollars is not None:
            self.waste_usd = (self.waste_usd or 0) + dollars


_Split = dict[Any, _Sums]
_Rows = Sequence[tuple[Any, ...]]


def breakdowns(
    chosen: Filter, viewer: Viewer, splits: Sequence[By], saved: Mapping[int, float]
) -> dict[str, list[Share]]:
    """Split the totals in these ways, but by person only for a viewer who sees people.

    Weeks are named for their Mondays and come in order, people come by name, and the rest by spend.
    `saved` is by run.
    """
    allowed = [by for by in splits if by is not By.PERSON or viewer.sees_people]
    chosen = chosen.remembering()
    shares = {by: starmap(_share, _split(by, chosen, viewer, saved).items()) for by in allowed}
    return {by.value: _in_order(each, by) for by, each in shares.items()}


def splits_to_show(viewer: Viewer) -> tuple[By, ...]:
    """List the splits that are worth summing for a reader. With no accounts, no run has a person."""
    return tuple(by for by in By if by is not By.PERSON or visible.people(viewer).exists())


def _split(by: By, chosen: Filter, viewer: Viewer, saved: Mapping[int, float]) -> _Split:
    match by:
        case By.WEEK:
            return _by_week(chosen, viewer, saved)
        case By.MODEL:
            return _by_model(chosen, viewer, saved)
        case By.BRANCH:
            return _by_branch(chosen, viewer, saved)
        case By.AGENT:
            return _by_one_of_run(*_by_project_or_agent(by, chosen, viewer), saved)
        case By.PROJECT:
            split = _by_one_of_run(*_by_project_or_agent(by, chosen, viewer), saved)
            names = dict(visible.shared(Project, viewer).values_list("id", "name"))
        case By.PERSON:
            spend = sums(rolled.USAGE_BY_PERSON, [by], _USAGE, chosen, viewer)
            split = _by_one_of_run(spend, _waste_by("person", chosen, viewer), saved)
            names = dict(visible.people(viewer).values_list("id", "username"))
    return {names.get(number): each for number, each in split.items()}


def _by_project_or_agent(by: By, chosen: Filter, viewer: Viewer) -> tuple[_Rows, _Rows]:
    """Give the spend and the waste."""
    return (
        _by_one_key(rolled.USAGE, _OF_RUN, by, _USAGE, chosen, viewer),
        _by_one_key(rolled.WASTE, _OF_RUN, by, _WASTE, chosen, viewer),
    )


def _waste_by(key: str, chosen: Filter, viewer: Viewer) -> _Rows:
    return _by_one_key(rolled.WASTE_BY_WORK, rolled.WASTE_BY_WORK.keys, key, _WASTE, chosen, viewer)


def _by_one_key(
    rollup: Rollup, keys: Sequence[str], key: str, figures: Sequence[str], chosen: Filter, viewer: Viewer
) -> _Rows:
    """Give rows of one key and the figures. The breakdowns by all these keys share one query."""
    rows = sums(rollup, keys, figures, chosen, viewer)
    return [(row[keys.index(key)], *row[len(keys) :]) for row in rows]


def _by_one_of_run(spend: _Rows, waste: _Rows, saved: Mapping[int, float]) -> _Split:
    """Sum by something that a run has only one of."""
    split = _joined(spend, waste, _or_none)
    _place_savings(((key, runs) for key, each in split.items() for runs in each.runs), split, saved)
    return split


def _by_week(chosen: Filter, viewer: Viewer, saved: Mapping[int, float]) -> _Split:
    """Sum by week. A run's saving goes to the first week that it worked in."""
    days = sums(rolled.USAGE, ["day"], _USAGE, chosen, viewer)
    split = _joined(days, sums(rolled.WASTE, ["day"], _WASTE, chosen, viewer), _monday)
    weeks = sorted(split, key=lambda monday: (monday is None, monday))
    _place_savings(((monday, runs) for monday in weeks for runs in split[monday].runs), split, saved)
    return split


def _by_model(chosen: Filter, viewer: Viewer, saved: Mapping[int, float]) -> _Split:
    """Sum by the model of each call. A run's waste and saving go to the one that it called most."""
    spend = sums(rolled.USAGE_BY_MODEL, ["model"], _USAGE, chosen, viewer)
    split = _joined(spend, _waste_by("main_model", chosen, viewer), _or_none)
    if saved:
        groups = sums(rolled.USAGE_BY_MAIN_MODEL, ["main_model"], ["runs"], chosen, viewer)
        _place_savings(((model or None, runs) for model, runs in groups), split, saved)
    return split


def _by_branch(chosen: Filter, viewer: Viewer, saved: Mapping[int, float]) -> _Split:
    """Sum by the branch of each model call. A run with no profile of its calls is on the one it began on.

    A run's saving goes to one of its branches: one for a piece of work before `main`, and that before none.
    """
    outdated = () if _are_all_calls_profiled(chosen, viewer) else visible.changed_since_profiled(viewer)
    groups = sums(rolled.CALLS_BY_BRANCH, ["branch"], _CALLS, chosen, viewer, but_runs=outdated)
    for others in batches(list(runs_at_work(chosen, viewer).difference(*(own for _, own, *_ in groups)))):
        unprofiled = visible.usage(chosen, viewer).filter(run__in=others).values_list("run__branch")
        groups += unprofiled.annotate(ids=IdSet("run"), **{f"all_{name}": Sum(name) for name in _USAGE[1:]})
    waste = _waste_by("branch", chosen, viewer)
    split = _joined(groups, waste, lambda branch: named(branch) or None)
    groups.sort(key=lambda row: (not is_topic(named(row[0])), not row[0], row[0]))
    _place_savings(((named(branch) or None, own) for branch, own, *_ in groups), split, saved)
    return split


def _are_all_calls_profiled(chosen: Filter, viewer: Viewer) -> bool:
    [(calls, *tokens)] = sums(rolled.USAGE, (), ("model_calls", *_TOKENS), chosen, viewer)
    return sums(rolled.CALLS, (), ("model_calls", "billed_tokens"), chosen, viewer) == [(calls, sum(tokens))]


def _joined(spend: _Rows, waste: _Rows, name: Callable[[Any], Any]) -> _Split:
    """Add up rows of a key and figures, by the name of each key."""
    split: _Split = defaultdict(_Sums)
    for key, *figures in spend:
        split[name(key)].spend(*figures)
    for key, *figures in waste:
        split[name(key)].waste(*figures)
    return split


def _place_savings(groups: Iterable[tuple[Any, set[int]]], split: _Split, saved: Mapping[int, float]) -> None:
    """Give each run's saving to the first of these groups that has the run."""
    unplaced = dict(saved)
    for name, runs in groups if saved else ():
        if dollars := sum(map(unplaced.pop, runs, repeat(0.0))):
            split[name].saved_usd += dollars


def _or_none(key: object) -> object:
    return key or None


def _share(name: str | None, summed: _Sums) -> Share:
    return Share(
        name=name,
        runs=len(summed.runs[0] if len(summed.runs) == 1 else set().union(*summed.runs)),
        model_calls=summed.model_calls,
        assumed_calls=summed.assumed_calls,
        tokens=summed.tokens,
        cost_usd=usd(summed.cost_usd),
        waste_usd=0.0 if summed.waste_usd is None and summed.cost_usd is not None else usd(summed.waste_usd),
        waste_tokens=summed.waste_tokens,
        saved_usd=usd(summed.saved_usd) or 0.0,
    )


def _monday(day: date | None) -> str | None:
    return monday_of(day).isoformat() if day else None


def _in_order(shares: Iterable[Share], by: By) -> list[Share]:
    by_name = sorted(shares, key=lambda s: (s["name"] is None, (s["name"] or "").casefold(), s["name"]))
    if by in (By.WEEK, By.PERSON):
        return by_name
    return sorted(by_name, key=lambda share: (-(share["cost_usd"] or 0), -share["tokens"]))
