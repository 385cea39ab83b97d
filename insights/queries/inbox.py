"""The insights of a period, sorted into the inbox's tabs, and put in order."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Q

from insights.accounts.access import Viewer
from insights.detectors.base import RERUN
from insights.detectors.registry import detector_of
from insights.models import UNRESOLVED, Insight, Severity, Status
from insights.queries import visible
from insights.queries.figures import Figures, ranked
from insights.queries.filters import Filter

SMALL, STOPPED, FIXES = "small", "stopped", "fixes"


class Order(StrEnum):
    """What insights can be sorted by. The most, or the latest, comes first."""

    SAVING = "saving"
    WASTE = "waste"
    SEVERITY = "severity"
    FIRST_SEEN = "first-seen"
    LAST_SEEN = "last-seen"
    RUNS = "runs"
    PEOPLE = "people"


class _State(NamedTuple):
    id: str
    kind: str
    severity: str
    status: str
    worth: float
    high_usd: float | None
    small: bool
    stopped: bool
    fixed_at: datetime | None
    rerun: bool

    @property
    def most_usd(self) -> float:
        return self.high_usd or self.worth


def sort_into_tabs(
    chosen: Filter, viewer: Viewer, order: Order = Order.SAVING, *, quiet_fixes: bool = False
) -> dict[str, list[Figures]]:
    """Sort the insights into tabs, each in this order. A tab that has none is left out.

    Each insight is in "all", and in just one of "open", "experimental" and the statuses that deal with it.
    "regressed", `SMALL` and `STOPPED` are parts of "open". `FIXES` has all whose fix can count as a saving.
    With `quiet_fixes`, one that was ever fixed is listed though it was not seen in the period.
    """
    chosen = chosen.remembering()
    states, figures = _states(chosen, viewer), ranked(chosen, viewer)
    if quiet_fixes and chosen.since:
        figures += _quiet_fixes(figures, chosen, viewer)
    found = [
        (each, states[each.id]) for each in in_order(figures, order, chosen, viewer) if each.id in states
    ]
    # Small is judged within a project. Beside others, one that saves less than a small one is small too.
    small_usd = max(
        (state.most_usd for _, state in found if state.small and state.status == Status.OPEN), default=0
    )
    tabs = defaultdict(list)
    for each, state in found:
        for tab in ("all", *_tabs_of(state, small_usd)):
            tabs[tab].append(each)
        if state.fixed_at and state.status != Status.FALSE_ALARM:
            tabs[FIXES].append(each)
    return dict(tabs)


def in_order(figures: Sequence[Figures], order: Order, chosen: Filter, viewer: Viewer) -> list[Figures]:
    """Sort insights that are ranked by waste. Those that tie stay as they are.

    The newest is the one that began last, so that order gives each its `first_seen` of all time.
    """
    if order is Order.WASTE:
        return list(figures)
    if order is Order.FIRST_SEEN and chosen.since:
        began = {each.id: each.first_seen for each in ranked(replace(chosen, since=None), viewer)}
        figures = [each._replace(first_seen=began.get(each.id)) for each in figures]
    states = _states(chosen, viewer)
    keys: dict[Order, Callable[[Figures], float]] = {
        Order.SAVING: lambda each: _worth(states[each.id]),
        Order.SEVERITY: lambda each: Severity.values.index(states[each.id].severity),
        Order.FIRST_SEEN: lambda each: each.first_seen.timestamp() if each.first_seen else 0,
        Order.LAST_SEEN: lambda each: each.last_seen.timestamp() if each.last_seen else 0,
        Order.RUNS: lambda each: each.runs,
        Order.PEOPLE: lambda each: each.people,
    }
    return sorted((each for each in figures if each.id in states), key=keys[order], reverse=True)


def _states(chosen: Filter, viewer: Viewer) -> dict[str, _State]:
    listed = visible.shared(Insight, viewer).filter(listed=True).annotate(rerun=Q(extra__has_key=RERUN))
    rows = listed.values_list(*_State._fields)
    return chosen.once((_states, viewer), lambda: {row[0]: _State._make(row) for row in rows})


def _worth(state: _State) -> float:
    """Rank by what acting would save. Then come those that have stopped, and last those dealt with."""
    if state.status not in UNRESOLVED:
        return -2
    return -1 if state.stopped and state.status == Status.OPEN else state.worth


def _tabs_of(state: _State, small_usd: float) -> list[str]:
    if state.status not in UNRESOLVED:
        return [state.status]
    if detector_of(state.kind).experimental or state.rerun:
        return ["experimental"]
    if state.status == Status.REGRESSED:
        return ["open", state.status]
    if state.stopped:
        return ["open", STOPPED]
    if state.small or state.severity == Severity.LOW or 0 < state.most_usd < small_usd:
        return ["open", SMALL]
    return ["open"]


def _quiet_fixes(seen: Sequence[Figures], chosen: Filter, viewer: Viewer) -> list[Figures]:
    """List the unseen insights that were ever fixed: a fix that works has a saving, but no findings."""
    fixed = {state.id for state in _states(chosen, viewer).values() if state.fixed_at}
    quiet = sorted(fixed.difference(each.id for each in seen))
    earlier = ranked(replace(chosen, since=None).only(quiet), viewer) if quiet else []
    return [Figures(each.id, 0, 0, 0, 0, 0, 0, 0, each.first_seen, each.last_seen) for each in earlier]
