"""Read what a project's instruction files said, as its logs show them."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from math import inf

import msgspec
from django.db.models import F, Q, QuerySet

from ingest.actions import Action
from ingest.models import Run
from ingest.store import load_steps
from ingest.store.database import execute, slots
from ingest.trace import Addition, Outcome
from ingest.trace.instructions import PROJECT_FILES, orders_in
from insights.models import Insight

_RUNS = 20  # of the insight, and as many of its project. Older ones show files that have changed since
_RUNS_FOR_READS = 200  # few runs read such a file themselves
_PATHS = (*PROJECT_FILES, ".claude/CLAUDE.md")  # from the run's folder
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_ADDED = "SELECT run_id, added FROM ingest_modelcall WHERE run_id IN {} AND added LIKE %s ORDER BY number"
_READS = """
    SELECT run_id, target, number FROM ingest_step
    WHERE run_id IN {} AND action = %s AND outcome <> %s AND target IN {} ORDER BY number
"""
_decode = msgspec.json.Decoder(tuple[Addition, ...]).decode

_Started = tuple[datetime | None, int]  # a run's start, and its id


class Instructions:
    """Reads each run once, however many insights ask. Keep it no longer than it takes to make their fixes."""

    def __init__(self) -> None:
        # By run and file: the orders that the agent loaded by itself, and the step that last read it.
        self._loaded: dict[int, dict[str, str]] = {}
        self._reads: dict[int, dict[str, int]] = {}
        self._read = cache(_read)

    def of(self, insight: Insight) -> dict[str, str]:
        """Give the orders in each file, by its name, as last seen up to the insight's latest run."""
        own = _latest(Run.objects.filter(id__in=insight.findings.values("run")), _RUNS)
        until = Q(started_at__lte=own[0][0]) if own and own[0][0] else Q()
        others = _latest(Run.objects.filter(until, project=insight.project_id), _RUNS_FOR_READS)
        reads = self._latest_reads(_oldest_first(own + others))
        orders = {path: text for path, at in reads.items() if (text := self._read(*at)) is not None}
        return orders | self._latest_loaded(_oldest_first(own + others[:_RUNS]))

    def _latest_reads(self, runs: Sequence[int]) -> dict[str, tuple[int, int]]:
        """Give the run and step that last read each file."""
        if new := [run for run in runs if run not in self._reads]:
            self._reads.update((run, {}) for run in new)
            sql = _READS.format(slots(new), slots(_PATHS))
            for run, path, step in execute(sql, *new, Action.READ.value, Outcome.ERROR.value, *_PATHS):
                self._reads[run][path] = step
        return {path: (run, step) for run in runs for path, step in self._reads[run].items()}

    def _latest_loaded(self, runs: Sequence[int]) -> dict[str, str]:
        """Give what agents last loaded by themselves of each file."""
        if new := [run for run in runs if run not in self._loaded]:
            self._loaded.update((run, {}) for run in new)
            for run, added in execute(_ADDED.format(slots(new)), *new, '%"orders":%'):
                self._loaded[run].update((each.name, each.orders) for each in _decode(added) if each.orders)
        return {name: orders for run in runs for name, orders in self._loaded[run].items()}


def _latest(runs: QuerySet[Run], most: int) -> list[_Started]:
    in_order = runs.filter(expired=False).order_by(F("started_at").desc(nulls_last=True))
    return list(in_order.values_list("started_at", "id")[:most])


def _oldest_first(runs: Sequence[_Started]) -> list[int]:
    return [run for _, run in sorted({(at.timestamp() if at else -inf, run) for at, run in runs})]


def _read(run: int, number: int) -> str | None:
    step = load_steps(run, [number]).get(number)
    return orders_in(_LINE_NUMBER.sub("", step.result or "")) if step else None
