"""The stage that counts the tool calls and sequences of a project's runs."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from operator import add

import numpy as np
from django.conf import settings
from msgspec import Struct

from ingest.models import UNDATED, Project
from ingest.store import day_of, key_of, writing
from ingest.store.database import pack
from insights.models import CallCounts, PatternTotals
from insights.pipeline.signals import PATTERNS, signals_of
from insights.pipeline.stage import Attempt, Stage, unrecorded
from insights.timeline import patterns
from insights.timeline.patterns import Occurrence, RunPatterns

VERSION = 2  # raise it when the same signals are summed otherwise
NO_DAY = UNDATED.toordinal()
# The `Tally` of one subject in one run on one day. `subject` and `agent` are places in the lists of `Names`.
ROW = np.dtype(
    [
        *[("subject", "<i4"), ("run", "<i8"), ("day", "<i4"), ("agent", "<i4")],
        *[(name, "<f8" if name == "duration_ms" else "<i4") for name in patterns.Tally._fields],
    ]
)


class Names(Struct):
    """What the numbers in a project's rows stand for."""

    subjects: list[tuple[str, ...]]  # a tool's name, or the steps of a sequence that recurs
    agents: list[str]


def with_days(summary: RunPatterns, started: datetime | None) -> Iterator[tuple[int, Occurrence]]:
    """Give a run's occurrences, each with the ordinal of the day of its first call, or else of its run."""
    start = started.timestamp() if started else None
    for each in patterns.occurrences(summary):
        at = each.calls[0].at if each.calls else None
        yield (day_of(at or start) or UNDATED).toordinal(), each


def days_in(since: date | None, until: date | None) -> range:
    """Give the ordinals of a period's days. Only all time includes what has no day."""
    first = max((since or date.min).toordinal(), NO_DAY + 1) if since or until else NO_DAY
    return range(first, (until or date.max).toordinal() + 1)


def _version() -> str:
    return key_of(VERSION, patterns.VERSION, settings.TIME_ZONE)


def _sum_patterns(attempt: Attempt) -> None:
    project = Project.objects.filter(id=attempt.id).first()
    if project is None:
        return
    signals = signals_of(project, PATTERNS, RunPatterns)
    totals = PatternTotals(project=project, data=pack(patterns.totals_of(signals.values())))
    counts = _counts_of(project, signals)
    with writing():
        totals.save()
        counts.save()
        attempt.finish()


def _counts_of(project: Project, signals: Mapping[int, RunPatterns]) -> CallCounts:
    subjects: dict[tuple[str, ...], int] = {}
    agents: dict[str, int] = {}
    parts = [np.empty(0, ROW)]
    for run, agent, started in project.runs.values_list("id", "agent", "started_at"):
        sums: dict[tuple[int, int], tuple[float, ...]] = {}
        for day, each in with_days(signals[run], started) if run in signals else ():
            key = subjects.setdefault(each.subject, len(subjects)), day
            sums[key] = tuple(map(add, sums[key], each.tally)) if key in sums else each.tally
        whose = agents.setdefault(agent, len(agents))
        parts.append(np.array([(of, run, day, whose, *tally) for (of, day), tally in sums.items()], ROW))
    rows = np.concatenate(parts)

    # Most sequences are seen once, and no page would show them.
    seen = np.bincount(rows["subject"], rows["times"])
    kept = [each for each in sorted(subjects) if patterns.is_listed(each, seen[subjects[each]])]
    places = np.full(len(subjects), -1)
    places[[subjects[each] for each in kept]] = range(len(kept))
    rows["subject"] = places[rows["subject"]]
    rows = rows[rows["subject"] >= 0]
    rows = rows[np.lexsort([rows["day"], rows["run"], rows["subject"]])]
    return CallCounts(project=project, names=pack(Names(kept, list(agents))), rows=rows.tobytes())


SUM_PATTERNS = Stage("patterns", Project, _version, _sum_patterns, unrecorded)
