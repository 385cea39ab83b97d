"""How often each tool was called and each sequence of calls came up, and in which runs and steps."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ingest.models import Run
from insights.accounts.access import Viewer
from insights.models import CallCounts, Signal
from insights.pipeline.patterns import NO_DAY, ROW, Names, days_in, with_days
from insights.pipeline.signals import PATTERNS, decoded
from insights.queries import visible
from insights.queries.filters import Filter
from insights.timeline import patterns
from insights.timeline.patterns import Occurrence, RunPatterns, Tally

Rows = NDArray[np.void]  # of `ROW`


class Counted(NamedTuple):
    """A tool or a sequence, with the rows that its figures are the sums of."""

    subject: tuple[str, ...]
    within: str  # a tool's agent, or a sequence's project
    runs: int
    tally: Tally
    rows: Rows

    @property
    def id(self) -> str:
        return patterns.id_of(self.subject)

    @property
    def failure_rate(self) -> float:
        return self.tally.failures / (self.tally.times * len(self.subject))

    @property
    def success_rate(self) -> float:
        return 1 - self.failure_rate

    @property
    def confidence(self) -> float:
        return patterns.confidence_of(self.success_rate, self.tally.times)

    @property
    def mean_duration_ms(self) -> float | None:
        return self.tally.duration_ms / self.tally.timed if self.tally.timed else None


# Of each order, a figure that is least for the first.
ORDERS: dict[str, Callable[[Counted], float]] = {
    "confidence": lambda each: -each.confidence,
    "frequency": lambda each: -each.tally.times,
    "failed": lambda each: -each.tally.failed,
    "runs": lambda each: -each.runs,
    "success": lambda each: each.success_rate,
    "duration": lambda each: -each.mean_duration_ms if each.mean_duration_ms is not None else 1,
}


class _Project(NamedTuple):
    name: str
    names: Names
    rows: Rows
    is_tool: NDArray[np.bool_]  # for each row


def sequences(chosen: Filter, viewer: Viewer, order: str = "confidence") -> list[Counted]:
    """List the sequences that recur in each project, and that the filter has seen, in one of `ORDERS`."""
    found = [
        each
        for name, names, rows, is_tool in _projects(chosen, viewer)
        for each in _by_subject(rows.compress(~is_tool & _matching(rows, names, chosen)), names, name)
    ]
    return sorted(found, key=lambda each: (ORDERS[order](each), -each.tally.times))


def tools(chosen: Filter, viewer: Viewer) -> list[Counted]:
    """Rank each agent's tools by failures. By rate, a tool that was called once would lead."""
    parts = defaultdict(list)
    for _, names, every, is_tool in _projects(chosen, viewer):
        rows = every.compress(is_tool & _matching(every, names, chosen))
        for number, agent in enumerate(names.agents):
            for each in _by_subject(rows.compress(rows["agent"] == number), names, agent):
                parts[each.subject, agent].append(each)
    found = [
        Counted(
            *key,
            sum(each.runs for each in own),
            patterns.added(each.tally for each in own),
            rows_of(own),
        )
        for key, own in sorted(parts.items())
    ]
    return sorted(found, key=lambda each: (-each.tally.failed, -each.tally.times))


def rows_of(counted: Sequence[Counted]) -> Rows:
    return np.frombuffer(b"".join(each.rows.tobytes() for each in counted), ROW)


def sum_by(rows: Rows, key: str, figure: str) -> Counter[int]:
    """Sum a figure for each run or day that has any."""
    keys, places = np.unique(rows[key], return_inverse=True)
    sums = np.bincount(places, rows[figure]).astype(int)
    return +Counter(dict(zip(keys.tolist(), sums.tolist(), strict=True)))


def by_day(rows: Rows, figure: str) -> dict[date, int]:
    """Sum a figure by day, without what has no time."""
    return {date.fromordinal(day): n for day, n in sum_by(rows, "day", figure).items() if day != NO_DAY}


def count_undated_calls(chosen: Filter, viewer: Viewer) -> int:
    """Count the calls that have no time, which every period leaves out."""
    always = chosen.all_time()
    return sum(
        int(rows["times"][is_tool & _matching(rows, names, always) & (rows["day"] == NO_DAY)].sum())
        for _, names, rows, is_tool in _projects(chosen, viewer)
    )


def occurrences_in(
    run: Run, subjects: Collection[tuple[str, ...]], days: Collection[int], viewer: Viewer
) -> list[Occurrence]:
    """Find the steps at which a run has these tools or sequences, on the days with these ordinals."""
    signals = visible.shared(Signal, viewer).filter(run=run, kind=PATTERNS)
    data = signals.values_list("data", flat=True).first() if viewer.may_open(run) else None
    summary = decoded(data, RunPatterns) if data else None
    found = with_days(summary, run.started_at) if summary else ()
    return [each for day, each in found if each.calls and each.subject in subjects and day in days]


def _projects(chosen: Filter, viewer: Viewer) -> list[_Project]:
    def load() -> Iterator[_Project]:
        stored = visible.shared(CallCounts, viewer).filter(visible.of_project(chosen.project, viewer))
        for name, packed, data in stored.values_list("project__name", "names", "rows"):
            if names := decoded(packed, Names):
                rows, sizes = np.frombuffer(data, ROW), np.fromiter(map(len, names.subjects), int)
                yield _Project(name, names, rows, sizes[rows["subject"]] == 1)

    return chosen.once(
        (_projects, chosen.project, viewer), lambda: sorted(load(), key=lambda each: each.name)
    )


def _matching(rows: Rows, names: Names, chosen: Filter) -> NDArray[np.bool_]:
    """Say of each row whether it is of the chosen agent and period."""
    agents = np.array([chosen.agent in (None, agent) for agent in names.agents], bool)
    days = days_in(chosen.since, chosen.until)
    of_agent: NDArray[np.bool_] = agents[rows["agent"]]
    return of_agent & (rows["day"] >= days.start) & (rows["day"] < days.stop)


def _by_subject(rows: Rows, names: Names, within: str) -> Iterator[Counted]:
    """Sum rows that are in the order of their subjects and runs."""
    is_first = np.diff(rows["subject"], prepend=-1) != 0
    starts = np.flatnonzero(is_first)
    is_new_run = is_first | (rows["run"] != np.roll(rows["run"], 1))
    runs, *figures = (
        np.add.reduceat(column, starts).tolist() for column in (is_new_run, *(rows[f] for f in Tally._fields))
    )
    bounds = [*starts.tolist(), len(rows)]
    for place, subject in enumerate(rows["subject"][starts].tolist()):
        tally = Tally._make([column[place] for column in figures])
        yield Counted(
            names.subjects[subject], within, runs[place], tally, rows[bounds[place] : bounds[place + 1]]
        )
