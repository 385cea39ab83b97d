"""Add a few new or changed steps to a long stored run, without loading or writing the rest of it.

The store ends as `save` would leave it. Whenever that is in doubt, nothing is done, and the caller saves.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import zstandard
from msgspec.structs import replace

from ingest import models
from ingest.formats import describe
from ingest.models.runs import STEPS_PER_PACK
from ingest.search.entries import entry_of_heading, entry_of_steps
from ingest.search.texts import work_of
from ingest.store import rows
from ingest.store.copies import count_copies_from, relatives_of
from ingest.store.correct import Portion
from ingest.store.database import batches, execute, insert, pack, select, slots, update_objects, writing
from ingest.store.load import OTHER_FIELDS, TEXT_FIELDS, load_calls, load_steps, run_of
from ingest.store.merge import joins, merge
from ingest.store.outline import Outline, version_of
from ingest.store.places import assign, bring_subagents
from ingest.store.prices import load_prices
from ingest.store.save import (
    Origin,
    add_up_others,
    asks,
    is_erased,
    portions_of,
    prepare,
    set_heading,
    set_portions,
)
from ingest.store.search import entries
from ingest.store.splicing import put_at_end, splice
from ingest.store.telemetry import note_log
from ingest.store.totals import time_of
from ingest.trace import ModelCall, Run, Sort, Step
from ingest.trace.projects import clue_of
from ingest.trace.reading import Reading, covered_by

# The outlines that are kept have at most so many steps, beside the latest. Each step takes some 200 bytes.
MOST_STEPS = 200_000
MOST_RUNS = 200
# Indexing takes 30 ms a megabyte. A larger pack is left to the pipeline until it is full, as few are.
INDEXED_BYTES = 400_000

# A change to one of these changes every step's row, or the run's project.
_FIXED = ("cwd", "repository", "service", "parent_id", "global_keys", "label")
_WRITTEN = (
    *(*TEXT_FIELDS, *OTHER_FIELDS, "portions", "file", "step_count", "ended_at"),
    *("place", "clue_name", "project", "unmerged_project"),
)


class Extended(NamedTuple):
    row: models.Run
    has_changed: bool


class End(NamedTuple):
    """Where a run's changed end begins, in one version of the stored run."""

    version: tuple[Any, ...]  # as `version_of` gave it
    step: int  # no earlier step names a model call that is new or has moved
    call: int


class Extender:
    """Keeps the outlines of the runs that it added to last. Threads may share it."""

    def __init__(self) -> None:
        self._outlines: dict[int, Outline] = {}  # by run, the latest last

    def extend(self, news: Run, origin: Origin, end: End | None = None) -> Extended | None:
        """Redact some of a copy, and merge it with the stored run. Gives None if it takes `save` to do so.

        Each new or changed step or call must come with its neighbours, and `origin.reading` must have the
        size of the whole copy. With an `end`, the news are all of the run from there on, and replace what is
        stored there.
        """
        size = len(news.steps) + len(news.calls)
        key, origin = prepare(news, origin)
        reading = origin.reading or Reading()
        while row := row_of(key, origin.person):
            if not _can_be_extended(row, news, reading):
                break
            if end and (end.version != version_of(row) or size != len(news.steps) + len(news.calls)):
                break  # the latter, if a key was there twice
            # It is taken out meanwhile, since a fault would leave it half changed.
            outline = self._outlines.pop(row.id, None)
            if not outline or outline.version != version_of(row):
                outline = Outline(row)
            try:
                extension = _Extension(row, outline, news, reading, end)
            except (_TakesAll, KeyError):  # the latter, if another writer has made the run shorter
                self._keep(row.id, outline)
                break
            with writing():
                if not extension.is_current():
                    continue  # another writer came first
                if not extension.write(origin):
                    break
            self._keep(row.id, outline)
            return Extended(row, extension.changes_run)
        return None

    def _keep(self, run: int, outline: Outline) -> None:
        steps = 0
        for count, (other, kept) in enumerate(reversed(self._outlines.copy().items()), 1):
            steps += len(kept.steps)
            if steps > MOST_STEPS or count >= MOST_RUNS:
                self._outlines.pop(other, None)
        self._outlines[run] = outline


class _TakesAll(Exception):
    """The change reaches further than the steps and model calls that it names."""


class _Extension:
    """What to write. It is made before the transaction, so that it holds the lock only to write."""

    def __init__(
        self, row: models.Run, outline: Outline, news: Run, reading: Reading, end: End | None
    ) -> None:
        self.row, self.outline = row, outline
        stored, told = run_of(row, [], []), replace(news, steps=[], calls=[])
        self._stored_steps: dict[int, Step] = {}
        if end:
            self.heading = told
            steps = put_at_end(news.steps, end.step, outline.steps, self._load_packs)
            calls = put_at_end(news.calls, end.call, outline.calls, partial(_load_calls, row.id))
        else:
            is_longer = reading.size >= len(outline.steps) + len(outline.calls)
            self.heading = merge(stored, told) if is_longer else merge(told, stored)
            join_steps, join_calls = joins(second_is_longer=is_longer)
            steps = splice(news.steps, outline.steps, self._load_packs, join_steps)
            calls = splice(news.calls, outline.calls, partial(_load_calls, row.id), join_calls)
        if not (steps and calls) or any(
            getattr(self.heading, name) != getattr(stored, name) for name in _FIXED
        ):
            raise _TakesAll
        self.steps, self.calls, self.ended_at = steps, calls, row.ended_at
        if (not end and self._reaches_other_calls(news)) or self._changes_opening() or self._changes_span():
            raise _TakesAll

        self.changes_heading = self.heading != stored
        self.changes_run = bool(steps.after or calls.after) or self.changes_heading
        self.step_count = len(outline.steps) + len(steps.after) - len(steps.before)
        self.call_count = len(outline.calls) + len(calls.after) - len(calls.before)
        [portion] = portions_of(row)
        covering = [reading] if self.step_count + self.call_count >= reading.size else []
        covers = reading.covers if end else covered_by([*covering, portion.reading])
        self.portions = [Portion(replace(portion.reading, covers=covers))]
        self._make_rows()

    def _load_packs(self, numbers: Iterable[int]) -> dict[int, Step]:
        """Load the packs that hold these steps, unless that is done. Gives all steps so far, by number."""
        packs = {number // STEPS_PER_PACK for number in numbers if number not in self._stored_steps}
        self._stored_steps |= load_steps(self.row.id, chain.from_iterable(map(_inside, packs)))
        return self._stored_steps

    def _reaches_other_calls(self, news: Run) -> bool:
        outline, calls = self.outline, self.calls
        has_sums = outline.has_sums or any(call.is_sum for call in news.calls)
        return (
            (has_sums and news.agent == "claude-code")  # which `merge` may leave out
            or any(call.key != calls.after[number].key for number, call in calls.before.items())
            or any(call.key in outline.lacking for call in calls.after.values())
            # Only a copy that has a run's first step is believed about what came before it.
            or any(
                _history(call) != _history(calls.before.get(number)) for number, call in calls.after.items()
            )
        )

    def _changes_opening(self) -> bool:
        if self.outline.opening is None:
            return any(map(asks, self.steps.after.values()))
        return any(number <= self.outline.opening for number in self.steps.after)

    def _changes_span(self) -> bool:
        """Tell whether the run may now begin at another time, or end earlier."""
        before = _times([*self.steps.before.values(), *self.calls.before.values()])
        after = _times([*self.steps.after.values(), *self.calls.after.values()])
        started, ended = self.row.started_at, self.row.ended_at
        if started is None or ended is None:
            return bool(after)
        self.ended_at = max([ended, *after])
        ends_earlier = ended in before and all(at < ended for at in after)
        return ends_earlier or started in before - after or any(at < started for at in after)

    def _make_rows(self) -> None:
        run, steps, calls = self.heading, self.steps.after, self.calls.after
        new_calls = {call.key: number for number, call in calls.items()}
        self.prices = load_prices()
        self.call_rows = [rows.call_row(run, number, call, self.prices) for number, call in calls.items()]
        acts = {number: describe(step, run.cwd) for number, step in steps.items()}
        self.step_rows = [
            rows.step_row(run, number, step, acts[number], new_calls.get(key, self.outline.calls.get(key)))
            for number, step in steps.items()
            for key in [step.call or ""]
        ]
        self.packs, self.entries, known = [], [], self._stored_steps | steps
        for number in sorted({number // STEPS_PER_PACK for number in steps}):
            packed = [known[each] for each in _inside(number) if each < self.step_count]
            self.packs.append((number, data := pack(packed)))
            if len(packed) == STEPS_PER_PACK or zstandard.frame_content_size(data) <= INDEXED_BYTES:
                targets = entries.stored_targets(self.row.id, number, len(packed))
                targets |= {each: rows.target_of(acts[each]) for each in targets if each in acts}
                self.entries.append(entry_of_steps(number, packed, targets.values()))

    def is_current(self) -> bool:
        row = self.row
        now = execute(
            "SELECT revision, portions, person_id FROM ingest_run WHERE id = %s AND NOT withdrawn", row.id
        )
        return now == [(row.revision, row.portions, row.person_id)] and load_prices() == self.prices

    def write(self, origin: Origin) -> bool:
        """Call it while `writing`. Gives False, and writes nothing, if the run was deleted."""
        row, run = self.row, self.heading
        covers_more = self.portions != portions_of(row)
        set_portions(row, self.portions)
        if not self.changes_run:
            update_objects([row] if covers_more else [], ["portions"])
            return True
        former_place = row.place_id
        clue = clue_of(run, row.clue_name or row.unmerged_project.name, origin.local)
        if is_erased(run, origin.person) or not assign(row, run, clue):
            return False
        set_heading(row, run)
        row.file, row.step_count, row.ended_at = origin.file, self.step_count, self.ended_at
        update_objects([row], _WRITTEN)
        _replace(models.Step, row.id, rows.STEP_COLUMNS, self.step_rows)
        _replace(models.ModelCall, row.id, rows.CALL_COLUMNS, self.call_rows)
        _replace(models.StepPack, row.id, ("number", "data"), self.packs)
        self._index()
        self._add_up()
        bring_subagents(row, former_place)
        note_log(run)

        row.revision += 1
        self.outline.version = version_of(row)
        self.outline.forget(self.steps.before.values(), self.calls.before.values())
        self.outline.note_calls(self.calls.after)
        self.outline.note_steps(self.steps.after.items())
        return True

    def _index(self) -> None:
        before, after = (work_of(calls.values()) for calls in self.calls)
        if self.changes_heading or after - self.outline.work or before - after:
            self.entries.append(entry_of_heading(entries.stored_heading(self.row)))
        entries.replace(self.row.id, self.entries)
        for block in {number for number, _ in self.packs} - {entry.block for entry in self.entries}:
            entries.make_again(self.row.id, block)

    def _add_up(self) -> None:
        row, outline = self.row, self.outline
        first_step = min(self.steps.after, default=self.step_count)
        first_call = min(self.calls.after, default=self.call_count)
        # A fork that was stored meanwhile can have the new steps only if it has the call before them.
        if row.global_keys and (found := relatives_of(row.id, first_call - 1) - outline.relatives):
            outline.relatives |= found
            first_step = first_call = 0
        add_up_others(row, count_copies_from(row, outline.relatives, first_step, first_call))
        outline.sums.add_up(range(first_step, self.step_count), range(first_call, self.call_count))


def row_of(key: str, person: int | None) -> models.Run | None:
    return next((row for row in select(models.Run, "key = %s", key) if row.person_id == person), None)


def _can_be_extended(row: models.Run, news: Run, reading: Reading) -> bool:
    if row.expired or row.resumed_step or row.withdrawn or news.withdrawn or news.label:
        return False
    readers = [(each.reading.reader, each.reading.versions) for each in portions_of(row)]
    return readers == [(reading.reader, reading.versions)]


def _times(items: Iterable[Step | ModelCall]) -> set[datetime]:
    return {at for item in items if (at := time_of(item.at or None))}


def _inside(pack_number: int) -> range:
    return range(pack_number * STEPS_PER_PACK, (pack_number + 1) * STEPS_PER_PACK)


def _load_calls(run: int, numbers: Iterable[int]) -> dict[int, ModelCall]:
    first = min(numbers, default=None)
    return {} if first is None else dict(enumerate(load_calls(run, first), first))


def _history(call: ModelCall | None) -> list[object]:
    return [each for each in call.added if each.sort is Sort.HISTORY] if call else []


def _replace(model: type[Any], run: int, columns: Sequence[str], numbered: Sequence[tuple[Any, ...]]) -> None:
    """Put rows, each of which begins with its number, in the place of those with the same."""
    for numbers in batches([number for number, *_ in numbered]):
        execute(
            f"DELETE FROM {model._meta.db_table} WHERE run_id = %s AND number IN {slots(numbers)}",
            run,
            *numbers,
        )
    insert(model, ("run_id", *columns), [(run, *row) for row in numbered])
