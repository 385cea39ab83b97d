"""The insights of a period, sorted into the inbox's tabs."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from django.db.models import Q

from insights.accounts.access import Viewer
from insights.detectors.base import RERUN
from insights.detectors.registry import detector_of
from insights.models import UNRESOLVED, Insight, Severity, Status
from insights.queries import visible
from insights.queries.figures import Figures, ranked
from insights.queries.filters import Filter

SMALL, STOPPED = "small", "stopped"


class _State(NamedTuple):
    id: str
    kind: str
    severity: str
    status: str
    worth: float
    small: bool
    stopped: bool
    rerun: bool


def sort_into_tabs(chosen: Filter, viewer: Viewer) -> dict[str, list[Figures]]:
    """Sort the insights into tabs, each by what acting would save now. A tab that has none is left out.

    There is one for each status, and "all" and "experimental". "open" also holds those that came back, and
    those of it that lists fold away are in `SMALL` or `STOPPED` too.
    """
    listed = visible.shared(Insight, viewer).filter(listed=True).annotate(rerun=Q(extra__has_key=RERUN))
    states = {row[0]: _State._make(row) for row in listed.values_list(*_State._fields)}
    found = [
        (figures, states[figures.id]) for figures in _with_quiet_fixes(chosen, viewer) if figures.id in states
    ]
    tabs = defaultdict(list)
    for figures, state in sorted(found, key=lambda pair: _place(pair[1])):
        for tab in _tabs_of(state):
            tabs[tab].append(figures)
    return dict(tabs)


def _place(state: _State) -> tuple[bool, bool, float]:
    """Give an insight's place in a list. Those that tie, as all that were dealt with do, stay by waste."""
    if state.status not in UNRESOLVED:
        return True, False, 0
    return False, state.stopped and state.status == Status.OPEN, -state.worth


def _tabs_of(state: _State) -> set[str]:
    if state.status not in UNRESOLVED:
        return {"all", state.status}
    if detector_of(state.kind).experimental or state.rerun:
        return {"all", "experimental"}
    if state.status == Status.OPEN and (state.stopped or state.small or state.severity == Severity.LOW):
        return {"all", "open", STOPPED if state.stopped else SMALL}
    return {"all", "open", state.status}


def _with_quiet_fixes(chosen: Filter, viewer: Viewer) -> list[Figures]:
    """Rank the insights, and add the fixed ones: a fix that works leaves no findings in the period."""
    figures = ranked(chosen, viewer)
    if not chosen.since:
        return figures
    seen = {each.id for each in figures}
    fixed = ranked(replace(chosen, since=None, statuses=(Status.FIXED,)), viewer)
    quiet = (each for each in fixed if each.id not in seen)
    return [*figures, *(Figures(each.id, 0, 0, 0, 0, 0, 0, 0, None, each.last_seen) for each in quiet)]
