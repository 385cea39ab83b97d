"""Find the runs that hold copies of some runs' history, and tell their forks from the rest.

Few logs say which of two runs is the copy, and a copy has the times of its original. The original is taken
to be the one that began first or, of two that began together, the one that ended or went its own way first.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from functools import cache
from typing import NamedTuple

from ingest.models import ModelCall, Run, Step
from ingest.store.database import batches, execute, slots

# Calls that only share a key are both counted, and are no copies.
_SHARED = """
    SELECT mine.shared_key, mine.run_id, other.run_id
    FROM ingest_modelcall mine JOIN ingest_modelcall other ON other.shared_key = mine.shared_key
    WHERE mine.run_id IN {} AND other.run_id <> mine.run_id AND (mine.inherited OR other.inherited)
"""


class Holders(NamedTuple):
    """The other runs that share model calls with some runs."""

    forks: set[int]  # they copied a call that one of these runs made
    others: set[int]  # the runs that these copied from, and their other forks


class Held(NamedTuple):
    steps: int
    cost_usd: float | None


def holders_of(runs: Collection[int]) -> Holders:
    """Find the runs that share history with these, which should be a set."""
    by_call: dict[int, set[int]] = defaultdict(set)
    for batch in batches(list(runs)):
        for key, *pair in execute(_SHARED.format(slots(batch)), *batch):
            by_call[key].update(pair)
    calls = cache(_calls)
    forks, others = set[int](), set[int]()
    for sharing in {frozenset(each) for each in by_call.values()}:
        if outside := {run for run in sharing if run not in runs}:
            rows = Run.objects.filter(id__in=sharing).values_list("id", "started_at", "ended_at", "source_id")
            common = set.intersection(*(set(calls(run)) for run in sharing))
            *_, original = min(
                (_seconds(began), _parted_at(calls(run), common), _seconds(ended), source_id, run)
                for run, began, ended, source_id in rows
            )
            (forks if original in runs else others).update(outside)
    return Holders(forks, others - forks)


def _seconds(at: datetime | None) -> float:
    return at.timestamp() if at else math.inf


def _calls(run: int) -> dict[int | None, float | None]:
    return dict(ModelCall.objects.filter(run=run).values_list("shared_key", "at"))


def _parted_at(calls: dict[int | None, float | None], common: Collection[int | None]) -> float:
    """Give the time of a run's first call that the others lack. One that has none comes before all."""
    return min((at or math.inf for key, at in calls.items() if key not in common), default=-math.inf)


def held(runs: Collection[int], by: Collection[int]) -> Held:
    """Count the steps of these runs that others hold too, and the cost of such model calls."""
    steps: set[int | None] = set()
    costs: dict[int | None, float | None] = {}
    for batch in batches(list(runs)):
        for others in batches(list(by)):
            own_steps, own_calls = (
                model.objects.filter(run__in=batch).values("shared_key") for model in (Step, ModelCall)
            )
            steps.update(
                Step.objects.filter(run__in=others, shared_key__in=own_steps).values_list(
                    "shared_key", flat=True
                )
            )
            calls = ModelCall.objects.filter(run__in=others, shared_key__in=own_calls)
            costs.update(calls.order_by("output").values_list("shared_key", "cost_usd"))
    priced = [usd for usd in costs.values() if usd is not None]
    return Held(len(steps), sum(priced) if priced else None)
