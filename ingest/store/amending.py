"""Save a run that is in memory again and again, and write only its changed end each time."""

from itertools import compress, count, zip_longest
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from ingest.formats import readings
from ingest.store.database import key_of
from ingest.store.extending import End, Extended, Extender, row_of
from ingest.store.load import Stored
from ingest.store.outline import version_of
from ingest.store.save import Origin, Result, save
from ingest.trace import Run
from ingest.trace.comparing import common_start, copy_from
from ingest.trace.reading import Reading, interval_of, size_of, times_in


class _Saved(NamedTuple):
    run: Run  # as it was given, before it was redacted
    reading: Reading
    version: tuple[Any, ...]  # of its row


class Amender:
    """Replaces one stored run by each later version of it. Once it has raised, it is of no more use."""

    def __init__(self, reader: str) -> None:
        self._reader, self._extender = reader, Extender()
        self._saved: _Saved | None = None

    def save(self, run: Run, origin: Origin) -> Stored | Extended | Result:
        """Do as `save` does with `replace`. It leaves the run as it is, and so must the caller."""
        return (self._saved and self._save_end(self._saved, run, origin)) or self._save_all(run, origin)

    def _save_all(self, run: Run, origin: Origin) -> Stored | Result:
        reading, self._saved = readings.of_whole(self._reader, run), None
        result = save(copy_from(run), origin._replace(reading=reading), replace=True)
        row = row_of(key_of(run.agent, run.source_id), origin.person)
        # Where a key is there twice, what is stored has other numbers.
        if row and result is not Result.ERASED and size_of(run) == len(run.steps) + len(run.calls):
            self._saved = _Saved(run, reading, version_of(row))
        return result

    def _save_end(self, saved: _Saved, run: Run, origin: Origin) -> Extended | Result | None:
        step, call = _changed_end(saved.run, run)
        before, news = copy_from(saved.run, step, call), copy_from(run, step, call)
        reading = _reading_after(saved.reading, before, news) or readings.of_whole(self._reader, run)
        extended = self._extender.extend(
            news, origin._replace(reading=reading), End(saved.version, step, call)
        )
        if extended is None:
            return None
        self._saved = _Saved(run, reading, version_of(extended.row))
        return extended if extended.has_changed else Result.KNOWN


def _changed_end(before: Run, run: Run) -> tuple[int, int]:
    """Give the numbers of the first step and the first model call whose rows may differ."""
    step, call = common_start(before.steps, run.steps), common_start(before.calls, run.calls)
    keys = zip_longest(*([each.key for each in calls[call:]] for calls in (before.calls, run.calls)))
    moved = {key for pair in keys if pair[0] != pair[1] for key in pair if key}
    naming = compress(count(), map(moved.__contains__, map(attrgetter("call"), run.steps)))
    return min(step, next(naming, step)), call


def _reading_after(reading: Reading, before: Run, news: Run) -> Reading | None:
    """Stretch the time that a reading covers over a changed end. Gives None if it may have shrunk."""
    if not reading.covers:
        return None
    [(first, last)], times = reading.covers, times_in(news)
    gone = set(times_in(before)).difference(times)
    if first in gone or (last in gone and all(at < last for at in times)):
        return None
    return replace(reading, covers=interval_of([first, last, *times]))
