"""Tell what new lines did to a run, by comparing it with how it last was."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import compress, count
from operator import ne
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from ingest.formats.shared.cuts import safe_title
from ingest.trace import ModelCall, Run, Step
from ingest.trace.reading import Reading, interval_of, times_in

Item = TypeVar("Item")


class Growth(NamedTuple):
    """A run of a followed log, and the numbers of its steps and model calls that are new or changed."""

    run: Run  # the reader's own, which must not be altered
    reading: Reading
    steps: Sequence[int]
    calls: Sequence[int]
    is_new: bool  # nothing has been told of it before
    has_news: bool  # also if only its heading changed, or the times that its log covers
    size: int  # its likely share of the log's bytes

    def whole(self) -> Run:
        """Give a copy of the run, as an import reads it."""
        return self._with(range(len(self.run.steps)), range(len(self.run.calls)))

    def news(self) -> Run:
        """Give a copy of what changed, with its neighbours, which tell a store where it goes."""
        return self._with(*self.neighbourhood())

    def neighbourhood(self) -> tuple[list[int], list[int]]:
        """Give the numbers of the steps and the model calls that are in `news`."""
        return _around(self.steps, len(self.run.steps)), _around(self.calls, len(self.run.calls))

    def _with(self, steps: Iterable[int], calls: Iterable[int]) -> Run:
        run = self.run
        return replace(
            run,
            title=run.title and safe_title(run.title),
            steps=[copy(run.steps[number]) for number in steps],
            calls=[copy(run.calls[number]) for number in calls],
        )


class Seen:
    """A run as it last was. Its copies share their texts with the reader's, so comparing them is quick."""

    def __init__(self) -> None:
        self._heading: tuple[Run, Reading] | None = None
        self._steps: list[Step] = []
        self._calls: list[ModelCall] = []
        self._times: list[float] = []  # the earliest and the latest

    def growth(
        self, run: Run, reading: Reading, log_times: Iterable[float] | None, item_bytes: float
    ) -> Growth:
        """Note how the run is now. `log_times` are others that its log has, or None for an excerpt."""
        steps, calls = _catch_up(self._steps, run.steps), _catch_up(self._calls, run.calls)
        changed = replace(run, steps=[run.steps[n] for n in steps], calls=[run.calls[n] for n in calls])
        if times := [*self._times, *times_in(changed), *(log_times or ())]:
            self._times = [min(times), max(times)]
        if log_times is not None:
            reading = replace(reading, covers=interval_of(self._times))
        before, self._heading = self._heading, (replace(run, steps=[], calls=[]), reading)
        has_news = bool(steps or calls) or before != self._heading
        size = int(item_bytes * (len(run.steps) + len(run.calls)))
        return Growth(run, reading, steps, calls, before is None, has_news, size)


def _catch_up(seen: list[Item], items: list[Item]) -> list[int]:
    """Make `seen` a copy of the items, and give the numbers of those that it did not have as they are."""
    del seen[len(items) :]
    changed: list[int] = list(compress(count(), map(ne, seen, items)))
    for number in changed:
        seen[number] = copy(items[number])
    changed += range(len(seen), len(items))
    seen += map(copy, items[len(seen) :])
    return changed


def _around(numbers: Iterable[int], size: int) -> list[int]:
    return sorted({near for number in numbers for near in range(max(number - 1, 0), min(number + 2, size))})
