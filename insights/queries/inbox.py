"""The insights of a period, sorted into the inbox's tabs."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from insights.accounts.access import Viewer
from insights.detectors.base import RERUN
from insights.detectors.registry import detector_of
from insights.models import UNRESOLVED, Insight, Severity, Status
from insights.queries import visible
from insights.queries.figures import Figures, ranked
from insights.queries.filters import Filter


class Inbox(NamedTuple):
    # By status, and under "all" and "experimental". "open" also holds those that came back.
    tabs: dict[str, list[Figures]]
    minor: set[str]  # the ids of those that are open and of low severity


def sort_into_tabs(chosen: Filter, viewer: Viewer) -> Inbox:
    """Sort the insights into tabs, each ranked by waste. A tab that has none is left out."""
    listed = visible.shared(Insight, viewer).filter(listed=True)
    states = {row.id: row for row in listed.values_list("id", "kind", "severity", "status", named=True)}
    reruns = set(listed.filter(extra__has_key=RERUN).values_list("id", flat=True))
    tabs = defaultdict(list)
    for figures in _with_quiet_fixes(chosen, viewer):
        if state := states.get(figures.id):
            for tab in _tabs_of(state.status, detector_of(state.kind).experimental or state.id in reruns):
                tabs[tab].append(figures)
    minor = {row.id for row in states.values() if (row.severity, row.status) == (Severity.LOW, Status.OPEN)}
    return Inbox(dict(tabs), minor)


def _tabs_of(status: str, experimental: bool) -> set[str]:
    if status not in UNRESOLVED:
        return {"all", status}
    return {"all", "experimental"} if experimental else {"all", "open", status}


def _with_quiet_fixes(chosen: Filter, viewer: Viewer) -> list[Figures]:
    """Rank the insights, and add the fixed ones: a fix that works leaves no findings in the period."""
    figures = ranked(chosen, viewer)
    if not chosen.since:
        return figures
    seen = {each.id for each in figures}
    fixed = ranked(replace(chosen, since=None, statuses=(Status.FIXED,)), viewer)
    quiet = (each for each in fixed if each.id not in seen)
    return [*figures, *(Figures(each.id, 0, 0, 0, 0, 0, 0, 0, None, each.last_seen) for each in quiet)]
