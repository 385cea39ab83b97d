"""The day on which each of a run's tool calls and sequences counts, as an ordinal."""

from collections.abc import Iterator
from datetime import date, datetime

from ingest.models import UNDATED
from ingest.store import day_of
from insights.timeline import patterns
from insights.timeline.patterns import Occurrence, RunPatterns

NO_DAY = UNDATED.toordinal()


def with_days(summary: RunPatterns, started: datetime | None) -> Iterator[tuple[int, Occurrence]]:
    """Give a run's occurrences, each with the ordinal of the day of its first call, or else of its run."""
    start = started.timestamp() if started else None
    for each in patterns.occurrences(summary):
        yield ordinal_of((each.calls[0].at if each.calls else None) or start), each


def days_in(since: date | None, until: date | None) -> range:
    """Give the ordinals of a period's days. Only all time includes what has no day."""
    first = max((since or date.min).toordinal(), NO_DAY + 1) if since or until else NO_DAY
    return range(first, (until or date.max).toordinal() + 1)


def part_on(days: range, summary: RunPatterns, started: datetime | None) -> RunPatterns:
    """Sum what a run did on these days."""
    times = [call.at or 0 for call in summary.calls] if summary.has_all_calls else [0]
    if min(times) and ordinal_of(min(times)) in days and ordinal_of(max(times)) in days:
        return summary
    return patterns.summary_of(each for day, each in with_days(summary, started) if day in days)


def ordinal_of(at: float | None) -> int:
    return (day_of(at) or UNDATED).toordinal()
