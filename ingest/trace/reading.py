"""Who made a copy of a run, and how much of its log they saw."""

from collections.abc import Iterable

from msgspec import Struct

from ingest.trace import Run

Interval = tuple[float, float]  # from and to, both included
# The versions of a reader and of the redaction rules, as release 0.1.0 had them.
FIRST_VERSIONS = (1, 1)


class Reading(Struct, frozen=True, omit_defaults=True):
    """The reader and the redaction rules that made a copy. The defaults are those of release 0.1.0."""

    reader: str = ""  # a source's name, where it is known
    version: int = 1
    redaction: int = 1
    # When the stretch of log that it read without a gap began and ended: empty for a log without times,
    # and None for an excerpt, which may lack steps anywhere.
    covers: tuple[Interval, ...] | None = None
    # For a push, which may send only some of a copy: the steps and model calls in all of it.
    size: int = 0

    @property
    def versions(self) -> tuple[int, int]:
        """Give both versions. Of two readings, the one with the greater is the newer."""
        return self.version, self.redaction


def size_of(run: Run) -> int:
    """Count a run's steps and model calls, as the store will."""
    return len({step.key for step in run.steps}) + len({call.key for call in run.calls})


def times_in(run: Run) -> list[float]:
    """List when each step and model call began, and when each tool call ended."""
    times = [step.at for step in run.steps if step.at] + [call.at for call in run.calls if call.at]
    return times + [step.at + step.seconds for step in run.steps if step.at and step.seconds]


def interval_of(times: list[float]) -> tuple[Interval, ...]:
    """Give the one interval that holds these times. A single time dates a whole log, and gives none."""
    return ((min(times), max(times)),) if len(set(times)) > 1 else ()


def covered_by(readings: Iterable[Reading]) -> tuple[Interval, ...] | None:
    """Give what these readings cover together, in order and without overlap."""
    covers = [reading.covers for reading in readings if reading.covers is not None]
    apart: list[Interval] = []
    for start, end in sorted(interval for intervals in covers for interval in intervals):
        if apart and start <= apart[-1][1]:
            apart[-1] = apart[-1][0], max(end, apart[-1][1])
        else:
            apart.append((start, end))
    return tuple(apart) if covers else None
