"""History that a fork or a resumed run copied counts once, in the run that began first."""

import math
from collections import defaultdict
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from django.db.models import Case, F, Value, When

from ingest.models import ModelCall, Run, Step
from ingest.store.database import batches, execute
from ingest.store.totals import add_up

_RELATIVES = """
    SELECT DISTINCT other.run_id
    FROM ingest_modelcall mine JOIN ingest_modelcall other ON other.shared_key = mine.shared_key
    WHERE mine.run_id = %s AND other.run_id <> mine.run_id
"""
_CONTEXT = F("input") + F("cache_read") + F("cache_write_5m") + F("cache_write_1h")


class _Copy(NamedTuple):
    id: int
    run: int
    inherited: bool
    output: int | None
    person: int | None
    version: int
    rank: tuple[float, str]
    at: float | None
    sent: int | None  # the tokens of a model call's input, where they were measured


def count_copies_once(run: Run) -> set[int]:
    """Count each step and call that this run shares with others in one run. Gives the runs that changed."""
    if not run.global_keys or not (relatives := relatives_of(run.id)):
        return set()
    return _mark_inherited(run, relatives, Step) | _mark_inherited(run, relatives, ModelCall)


def relatives_of(run_id: int) -> set[int]:
    """Find the runs that have a model call in common with this one."""
    return {other for (other,) in execute(_RELATIVES, run_id)}


def count_after_deletion(relatives: Collection[int]) -> None:
    """Count history that was deleted, with its run or by a correction, in one of the runs that copied it."""
    changed = set(relatives)
    for relative in Run.objects.filter(id__in=relatives).order_by("started_at", "source_id"):
        relative.steps.filter(inherited=True).update(inherited=False)
        relative.modelcalls.filter(inherited=True).update(inherited=False)
        changed |= count_copies_once(relative)
    for run, started in Run.objects.filter(id__in=changed).values_list("id", "started_at"):
        add_up(run, started)


def _mark_inherited(run: Run, relatives: set[int], model: type[Step | ModelCall]) -> set[int]:
    keys = model.objects.filter(run=run.id).values("shared_key")
    rows = model.objects.filter(run__in={run.id, *relatives}, shared_key__in=keys).values_list(
        *("shared_key", "run__started_at", "run__source_id", "id", "run", "inherited", "run__person"),
        "output" if model is ModelCall else Value(0),
        *("run__reader_version", "at"),
        Case(When(estimated=False, then=_CONTEXT)) if model is ModelCall else Value(0),
    )
    copies = defaultdict(list)
    for key, started, source_id, row, run_id, inherited, person, output, version, at, sent in rows:
        rank = (started.timestamp() if started else math.inf, source_id)
        copies[key].append(_Copy(row, run_id, inherited, output, person, version, rank, at, sent))

    wrong: list[_Copy] = []
    for group in chain.from_iterable(map(_true_copies, copies.values())):
        owner = _owner(group, run)
        wrong += [copy for copy in group if copy.inherited == (copy is owner)]
    for inherited in (True, False):
        for batch in batches([copy.id for copy in wrong if copy.inherited != inherited]):
            model.objects.filter(id__in=batch).update(inherited=inherited)
    return {copy.run for copy in wrong}


def _true_copies(copies: list[_Copy]) -> list[list[_Copy]]:
    """Split calls that differ in both time and input. They only share a key, as a relay's can."""
    is_comparable = len({copy.version for copy in copies}) == 1 and all(c.at and c.sent for c in copies)
    if not is_comparable or len({copy.at for copy in copies}) == 1:
        return [copies]
    by_input = defaultdict(list)
    for copy in copies:
        by_input[copy.sent].append(copy)
    return list(by_input.values())


def _owner(copies: list[_Copy], saved: Run) -> _Copy:
    """Pick the copy that counts: the first that has the most output which the newest reader saw.

    Nobody can take from another person what is already theirs.
    """
    holder = next(
        (copy.person for copy in copies if not copy.inherited and copy.run != saved.id), saved.person_id
    )
    theirs = [copy for copy in copies if copy.person == holder]
    _, output = max((copy.version, copy.output or 0) for copy in theirs)
    return min((copy for copy in theirs if (copy.output or 0) == output), key=lambda copy: copy.rank)
