"""The stage that counts the tool calls and sequences of a project's runs."""

import zlib
from collections.abc import Mapping

import zstandard
from django.conf import settings
from msgspec import Struct

from ingest.models import Project
from ingest.store import key_of, writing
from ingest.store.database import pack
from insights.models import CallCounts, PatternTotals
from insights.pipeline.signals import PATTERNS, signals_of
from insights.pipeline.stage import Attempt, Stage, unrecorded
from insights.timeline import patterns
from insights.timeline.patterns import RunPatterns, Subject

VERSION = 3  # raise it when the same signals are summed otherwise


class Names(Struct):
    """What the numbers in a project's rows stand for."""

    subjects: list[Subject]
    agents: list[str]
    checksum: int  # of the rows, so that whoever has read them can tell that they have not changed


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
    from insights.pipeline.call_rows import Summarised, count_rows  # it imports numpy, which is slow to load

    runs = project.runs.values_list("id", "agent", "started_at")
    agents = sorted({agent for _, agent, _ in runs})
    places = {agent: place for place, agent in enumerate(agents)}
    subjects, rows = count_rows(
        [Summarised(run, places[agent], at, signals[run]) for run, agent, at in runs if run in signals]
    )
    data = zstandard.compress(rows.to_bytes(), level=1)
    return CallCounts(project=project, names=pack(Names(subjects, agents, zlib.crc32(data))), rows=data)


SUM_PATTERNS = Stage("patterns", Project, _version, _sum_patterns, unrecorded)
