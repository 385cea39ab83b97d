"""How often each tool was called and each sequence of calls came up, and in which runs and steps."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import accumulate, count, pairwise, product
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from ingest.models import Run
from ingest.store.database import batches
from insights.accounts.access import Viewer
from insights.models import CallCounts, Signal
from insights.pipeline.call_days import NO_DAY, days_in, with_days
from insights.pipeline.call_rows import Column, Rows, firsts
from insights.pipeline.patterns import Names
from insights.pipeline.signals import PATTERNS, decoded
from insights.queries import visible
from insights.queries.filters import Filter
from insights.timeline import patterns
from insights.timeline.patterns import LENGTH, TRUSTED_FREQUENCY, Occurrence, RunPatterns, Subject, Tally


class Counted(NamedTuple):
    """A tool or a sequence, with the rows that its figures are the sums of."""

    subject: Subject
    within: str  # a tool's agent, or a sequence's project
    runs: int
    tally: Tally
    rows: Rows

    @classmethod
    def of(cls, subject: Subject, within: str, rows: Rows) -> "Counted":
        tally = Tally._make(getattr(rows, figure).sum().item() for figure in Tally._fields)
        return cls(subject, within, len(set(rows.run.tolist())), tally, rows)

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


class _Sequences:
    """The sequences of a project that some of its rows hold. Only the columns that are asked for are read."""

    def __init__(self, project: str, counts: "_Counts", places: Column) -> None:
        self._project, self._counts, self._places = project, counts, places
        self._subjects = counts.sequences.subject[places]
        self._bounds = np.append(np.flatnonzero(firsts(self._subjects)), len(places))
        self.times: Column = self.sums("times")

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, number: int) -> Counted:
        rows = self._counts.sequences.only(self._places[self._bounds[number] : self._bounds[number + 1]])
        return Counted.of(self._counts.names.subjects[rows.subject[0]], self._project, rows)

    def sums(self, figure: str) -> Column:
        return np.add.reduceat(getattr(self._counts.sequences, figure)[self._places], self._bounds[:-1])

    def runs(self) -> Column:
        is_new = firsts(self._subjects, self._counts.sequences.run[self._places])
        return np.add.reduceat(is_new, self._bounds[:-1])

    def success_rates(self) -> Column:
        rates: Column = 1 - self.sums("failures") / (self.times * LENGTH)
        return rates

    def durations_ms(self) -> Column:
        """Give the mean of each one's calls, or -1 if none was timed."""
        timed = self.sums("timed")
        return np.where(timed, self.sums("duration_ms") / np.maximum(timed, 1), -1)


# Of each order, figures that are least for the first.
ORDERS: dict[str, Callable[[_Sequences], Column]] = {
    "confidence": lambda of: -of.success_rates() * np.minimum(of.times / TRUSTED_FREQUENCY, 1),
    "frequency": lambda of: -of.times,
    "failed": lambda of: -of.sums("failed"),
    "runs": lambda of: -of.runs(),
    "success": lambda of: of.success_rates(),
    "duration": lambda of: -of.durations_ms(),
}


class _Ranking(Sequence[Counted]):
    """Sequences in order. There can be 100,000, so each is made only when it is asked for."""

    def __init__(self, parts: Sequence[_Sequences], order: str) -> None:
        self._parts, self._offsets = parts, [0, *accumulate(map(len, parts))]
        keys = [np.concatenate([[], *map(ORDERS[name], parts)]) for name in ("frequency", order)]
        self._places = np.lexsort(keys)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        place = int(self._places[index])
        part = bisect_right(self._offsets, place) - 1
        return self._parts[part][place - self._offsets[part]]


class _Counts:
    """A project's `CallCounts`, unpacked."""

    def __init__(self, packed_names: bytes, names: Names, rows: Rows) -> None:
        self.packed_names, self.names = packed_names, names
        self.tool_count = bisect_right(names.subjects, 1, key=len)
        end = rows.subject.searchsorted(self.tool_count)
        self.tools, self.sequences = rows.only(slice(end)), rows.only(slice(end, None))

    @cached_property
    def places_by_id(self) -> dict[str, int]:
        return {patterns.id_of(each): place for place, each in enumerate(self.names.subjects)}

    def matching(self, rows: Rows, chosen: Filter) -> NDArray[np.bool_]:
        """Say of each row whether it is of the chosen agent and period."""
        days = days_in(chosen.since, chosen.until)
        wanted = (rows.day >= days.start) & (rows.day < days.stop)
        if chosen.agent:
            wanted &= np.array([agent == chosen.agent for agent in self.names.agents], bool)[rows.agent]
        return wanted


# By project. To read and unpack them takes longer than all the rest of a page. A run takes about 2 kB.
_unpacked: dict[int, _Counts | None] = {}


def sequences(
    chosen: Filter, viewer: Viewer, order: str = "confidence", with_id: str | None = None
) -> Sequence[Counted]:
    """List the sequences that recur in each project, and that the filter has seen, in one of `ORDERS`."""
    parts = []
    for project, counts in _projects(chosen, viewer):
        wanted = counts.matching(counts.sequences, chosen)
        if with_id is not None:
            wanted &= counts.sequences.subject == counts.places_by_id.get(with_id, -1)
        parts.append(_Sequences(project, counts, np.flatnonzero(wanted)))
    return _Ranking(parts, order)


def tools(chosen: Filter, viewer: Viewer) -> list[Counted]:
    """Rank each agent's tools by failures. By rate, a tool that was called once would lead."""
    numbers: dict[tuple[Subject, str], int] = defaultdict(count().__next__)  # the same in all projects
    parts = []
    for _, counts in _projects(chosen, viewer):
        rows, names = counts.tools.only(np.flatnonzero(counts.matching(counts.tools, chosen))), counts.names
        own = [numbers[pair] for pair in product(names.subjects[: counts.tool_count], names.agents)]
        parts.append(rows._replace(subject=np.array(own, int)[rows.subject * len(names.agents) + rows.agent]))
    rows, pairs = Rows.joined(parts), list(numbers)
    order = rows.subject.argsort(kind="stable")
    bounds = [*np.flatnonzero(firsts(rows.subject[order])).tolist(), len(order)]
    found = []
    for start, end in pairwise(bounds):
        tool, agent = pairs[rows.subject[order[start]]]
        found.append(Counted.of(tool, agent, rows.only(order[start:end])))
    return sorted(found, key=lambda each: (-each.tally.failed, -each.tally.times, each.subject, each.within))


def rows_of(counted: Sequence[Counted]) -> Rows:
    return Rows.joined(each.rows for each in counted)


def sum_by(keys: Column, figures: Column) -> Counter[int]:
    """Sum a column for each run or day that has any."""
    distinct, places = np.unique(keys, return_inverse=True)
    sums = np.bincount(places, figures).astype(int)
    return Counter(dict(zip(distinct[sums > 0].tolist(), sums[sums > 0].tolist(), strict=True)))


def by_day(rows: Rows, figure: str) -> dict[date, int]:
    """Sum a figure by day, without what has no time."""
    sums = sum_by(rows.day, getattr(rows, figure))
    return {date.fromordinal(day): n for day, n in sums.items() if day != NO_DAY}


def by_week(rows: Rows) -> dict[date, int]:
    """Sum the times by each week's Monday, without what has no time."""
    mondays = rows.day - (rows.day - 1) % 7  # the first ordinal is of a Monday
    return by_day(rows._replace(day=mondays), "times")


def count_undated_calls(chosen: Filter, viewer: Viewer) -> int:
    """Count the calls that have no time, which every period leaves out."""
    always = chosen.all_time()
    return sum(
        int(counts.tools.times[counts.matching(counts.tools, always) & (counts.tools.day == NO_DAY)].sum())
        for _, counts in _projects(chosen, viewer)
    )


def occurrences_in(
    run: Run, subjects: Collection[Subject], days: Collection[int], viewer: Viewer
) -> list[Occurrence]:
    """Find the steps at which a run has these tools or sequences, on the days with these ordinals."""
    signals = visible.shared(Signal, viewer).filter(run=run, kind=PATTERNS)
    data = signals.values_list("data", flat=True).first() if viewer.may_open(run) else None
    summary = decoded(data, RunPatterns) if data else None
    found = with_days(summary, run.started_at) if summary else ()
    return [each for day, each in found if each.calls and each.subject in subjects and day in days]


def _projects(chosen: Filter, viewer: Viewer) -> list[tuple[str, _Counts]]:
    """Give the name and the counts of each chosen project. Only the rows that have changed are read."""

    def load() -> list[tuple[str, _Counts]]:
        stored = visible.shared(CallCounts, viewer).filter(visible.of_project(chosen.project, viewer))
        listed = sorted(stored.values_list("project__name", "project", "names"))
        found = {project: _unpacked.get(project) for _, project, _ in listed}
        changed = [each for _, each, names in listed if not (had := found[each]) or had.packed_names != names]
        for batch in batches(changed):
            found |= {each.project_id: _unpack(each) for each in stored.filter(project__in=batch)}
        _unpacked.update(found)
        return [(name, counts) for name, project, _ in listed if (counts := found[project])]

    return chosen.once((_projects, chosen.project, viewer), load)


def _unpack(stored: CallCounts) -> _Counts | None:
    """Give None if they are damaged."""
    if names := decoded(stored.names, Names):
        with suppress(zstandard.ZstdError):
            return _Counts(bytes(stored.names), names, Rows.from_bytes(zstandard.decompress(stored.rows)))
    return None
