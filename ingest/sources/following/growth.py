"""Tell what new lines did to a run, by comparing it with how it last was."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import compress, count
from operator import ne
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from ingest.formats.shared.cuts import safe_title
from ingest.trace import ModelCall, Run, Step
from ingest.trace.reading import Reading, interval_of, times_in

Item = TypeVar("Item", Step, ModelCall)

# At each change, so many of the latest steps and model calls are compared, and as many others in turn.
COMPARED = 5000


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
    """A run as it last was."""

    def __init__(self) -> None:
        self._heading: tuple[Run, Reading] | None = None
        self._steps, self._calls = _Copies[Step](), _Copies[ModelCall]()
        self._times: list[float] = []  # the earliest and the latest

    def growth(
        self, run: Run, reading: Reading, log_times: Iterable[float] | None, size: int, wholly: bool
    ) -> Growth:
        """Note how the run is now. `log_times` are others that its log has, or None for an excerpt.

        Unless it is compared `wholly`, a change far back in a very long run may be told only later.
        """
        steps, calls = self._steps.catch_up(run.steps, wholly), self._calls.catch_up(run.calls, wholly)
        changed = replace(run, steps=[run.steps[n] for n in steps], calls=[run.calls[n] for n in calls])
        if times := [*self._times, *times_in(changed), *(log_times or ())]:
            self._times = [min(times), max(times)]
        if log_times is not None:
            reading = replace(reading, covers=interval_of(self._times))
        before, self._heading = self._heading, (replace(run, steps=[], calls=[]), reading)
        has_news = bool(steps or calls) or before != self._heading
        return Growth(run, reading, steps, calls, before is None, has_news, size)


class _Copies(Generic[Item]):
    """Copies of a run's steps or model calls. They share the reader's texts, and so compare quickly."""

    def __init__(self) -> None:
        self._seen: list[Item] = []
        self._turn = 0

    def catch_up(self, items: list[Item], wholly: bool) -> list[int]:
        """Copy the items that are new or have changed, and give their numbers."""
        seen = self._seen
        del seen[len(items) :]
        latest = max(len(seen) - COMPARED, 0)
        start = self._turn if self._turn < latest else 0
        self._turn = min(start + COMPARED, latest)
        changed: list[int] = self._differing(items, start, self._turn) + self._differing(
            items, latest, len(seen)
        )
        if wholly or any(seen[number].key != items[number].key for number in changed):  # then they have moved
            changed = self._differing(items, 0, len(seen))
        for number in changed:
            seen[number] = copy(items[number])
        changed += range(len(seen), len(items))
        seen += map(copy, items[len(seen) :])
        return changed

    def _differing(self, items: list[Item], start: int, stop: int) -> list[int]:
        return list(compress(count(start), map(ne, self._seen[start:stop], items[start:stop])))


def _around(numbers: Iterable[int], size: int) -> list[int]:
    return sorted({near for number in numbers for near in range(max(number - 1, 0), min(number + 2, size))})
