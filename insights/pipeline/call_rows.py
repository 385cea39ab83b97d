"""The rows that `CallCounts` holds, as one array for each column, and how runs are counted into them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from insights.pipeline.call_days import ordinal_of, with_days
from insights.timeline import patterns
from insights.timeline.patterns import LENGTH, RunPatterns, Subject, Tally

_QUARTER_HOUR = 900  # seconds. In every time zone, a day begins at a multiple of it
_TYPES = ("<i4", "<i8", "<i4", "<i4", "<i4", "<i4", "<i4", "<i4", "<f8")  # of the stored columns of `Rows`

Column = NDArray[Any]


class Rows(NamedTuple):
    """The `Tally` of each subject in each run on each day. Subjects and agents are places in lists."""

    subject: Column
    run: Column
    day: Column  # an ordinal
    agent: Column
    times: Column
    failed: Column
    failures: Column
    timed: Column
    duration_ms: Column

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        return cls._make(map(np.concatenate, zip(cls.from_bytes(b""), *parts, strict=True)))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Rows":
        size = len(data) // sum(np.dtype(each).itemsize for each in _TYPES)
        layout = np.dtype([("", each, (size,)) for each in _TYPES])
        return cls._make(np.ndarray((), layout, data).item())

    def to_bytes(self) -> bytes:
        return b"".join(column.astype(each).tobytes() for column, each in zip(self, _TYPES, strict=True))

    def only(self, which: Column | slice) -> "Rows":
        return Rows._make(column[which] for column in self)


class Summarised(NamedTuple):
    run: int
    agent: int
    started: datetime | None
    summary: RunPatterns


def firsts(*keys: Column) -> NDArray[np.bool_]:
    """Say of each row whether it differs from the one before in any of these columns."""
    is_first: NDArray[np.bool_] = np.arange(len(keys[0])) == 0
    for key in keys:
        is_first[1:] |= key[1:] != key[:-1]
    return is_first


def count_rows(runs: Sequence[Summarised]) -> tuple[list[Subject], Rows]:
    """List the tools and then the sequences that recur, and give their rows by subject, run and day."""
    numbers: dict[Subject, int] = defaultdict(count().__next__)
    parts = [*_of_calls([each for each in runs if each.summary.has_all_calls], numbers)]
    without_calls = [
        (numbers[each.subject], run, day, agent, *each.tally)
        for run, agent, started, summary in runs
        if not summary.has_all_calls
        for day, each in with_days(summary, started)
    ]
    if without_calls:
        parts.append(Rows._make(map(np.array, zip(*without_calls, strict=True))))
    rows = Rows.joined(parts)

    # Most sequences are seen once, and no page would show them.
    seen = np.bincount(rows.subject, rows.times, len(numbers)).tolist()
    listed = (each for each, number in numbers.items() if patterns.is_listed(each, seen[number]))
    subjects = sorted(listed, key=lambda each: (len(each), each))
    places = np.full(len(numbers), -1)
    places[[numbers[each] for each in subjects]] = range(len(subjects))
    rows = rows._replace(subject=places[rows.subject])

    order = np.lexsort([rows.day, rows.run, rows.subject])
    rows = rows.only(order[rows.subject[order] >= 0])
    starts = np.flatnonzero(firsts(rows.subject, rows.run, rows.day))
    sums = {name: np.add.reduceat(getattr(rows, name), starts) for name in Tally._fields}
    return subjects, rows.only(starts)._replace(**sums)


def _of_calls(runs: Sequence[Summarised], numbers: dict[Subject, int]) -> Iterator[Rows]:
    """Give a row for each occurrence that `with_days` would list. A large project has a million."""
    calls = [call for each in runs for call in each.summary.calls]
    sizes = [len(each.summary.calls) for each in runs]
    run = np.repeat(np.array([each.run for each in runs], int), sizes)
    agent = np.repeat(np.array([each.agent for each in runs], int), sizes)
    start = np.repeat([each.started.timestamp() if each.started else np.nan for each in runs], sizes)
    at = np.array([call.at or None for call in calls], float)
    quarters, places = np.unique(np.where(np.isnan(at), start, at) // _QUARTER_HOUR, return_inverse=True)
    day = np.array([ordinal_of(None if np.isnan(n) else n * _QUARTER_HOUR) for n in quarters.tolist()], int)[
        places
    ]
    durations = np.array([call.duration_ms for call in calls], float)
    figures = np.array([call.failed for call in calls], int), ~np.isnan(durations), np.nan_to_num(durations)

    for names, length in (([call.tool for call in calls], 1), ([call.name for call in calls], LENGTH)):
        windows = zip(*(names[offset:] for offset in range(length)), strict=False)
        subject = np.fromiter(map(numbers.__getitem__, windows), int)
        first = np.flatnonzero(run[: len(subject)] == run[length - 1 :])  # of the windows within one run
        failures, timed, duration_ms = (
            np.sum([column[first + offset] for offset in range(length)], axis=0) for column in figures
        )
        tally = np.ones_like(first), np.minimum(failures, 1), failures, timed, duration_ms
        yield Rows(subject[first], run[first], day[first], agent[first], *tally)
