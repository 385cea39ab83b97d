"""History that a fork or a resumed run copied counts once, in the run that began first.

A run whose text has expired keeps what it counts, since its findings could not be made again elsewhere.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from django.db.models import Case, F, Q, Value, When

from ingest.models import ModelCall, Run, Step
from ingest.store.database import batches, execute
from ingest.store.totals import add_up

_RELATIVES = """
    SELECT DISTINCT other.run_id
    FROM ingest_modelcall mine JOIN ingest_modelcall other ON other.shared_key = mine.shared_key
    WHERE mine.run_id = %s AND mine.number >= %s AND other.run_id <> mine.run_id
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
    expired: bool  # its run has lost text


def count_copies_once(run: Run) -> set[int]:
    """Count each step and call that this run shares with others in one run. Gives the runs that changed."""
    return count_copies_from(run, relatives_of(run.id) if run.global_keys else set(), 0, 0)


def count_copies_from(run: Run, relatives: set[int], step: int, call: int) -> set[int]:
    """Do the same for its steps and model calls from these numbers on."""
    if not relatives:
        return set()
    return _mark_inherited(run, relatives, Step, step) | _mark_inherited(run, relatives, ModelCall, call)


def relatives_of(run_id: int, first_call: int = 0) -> set[int]:
    """Find the runs that have a model call in common with this one, from that number on."""
    return {other for (other,) in execute(_RELATIVES, run_id, first_call)}


def count_after_deletion(relatives: Collection[int]) -> None:
    """Count history that was deleted, with its run or by a correction, in one of the runs that copied it."""
    changed = set(relatives)
    for relative in Run.objects.filter(id__in=relatives).order_by("started_at", "source_id"):
        others = relatives_of(relative.id)
        changed |= _mark_inherited(relative, others, Step) | _mark_inherited(relative, others, ModelCall)
    for run, started in Run.objects.filter(id__in=changed).values_list("id", "started_at"):
        add_up(run, started)


def _mark_inherited(run: Run, relatives: set[int], model: type[Step | ModelCall], first: int = 0) -> set[int]:
    own = Q(run=run.id, number__gte=first)
    keys = model.objects.filter(own).values("shared_key")
    rows = model.objects.filter(own | Q(run__in=relatives), shared_key__in=keys).values_list(
        *("shared_key", "run__started_at", "run__source_id", "id", "run", "inherited", "run__person"),
        "output" if model is ModelCall else Value(0),
        *("run__reader_version", "at"),
        Case(When(estimated=False, then=_CONTEXT)) if model is ModelCall else Value(0),
        Case(When(Q(run__expired=True) | Q(run__resumed_step__gt=0), then=True), default=False),
    )
    copies = defaultdict(list)
    for key, started, source_id, row, run_id, inherited, person, output, version, at, sent, expired in rows:
        rank = (started.timestamp() if started else math.inf, source_id)
        copies[key].append(_Copy(row, run_id, inherited, output, person, version, rank, at, sent, expired))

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
    # The saved run's rows may have just been written, and count only until this is decided.
    counting = (copy for copy in copies if not copy.inherited)
    holder = min(counting, key=lambda copy: copy.run == saved.id, default=None)
    if holder and holder.expired:
        return holder
    theirs = [
        copy for copy in copies if copy.person == (holder.person if holder else saved.person_id)
    ] or copies
    _, output = max((copy.version, copy.output or 0) for copy in theirs)
    fullest = (copy for copy in theirs if (copy.output or 0) == output)
    return min(fullest, key=lambda copy: (copy.expired, copy.rank))
