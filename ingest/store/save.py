"""Save one run, whole or not at all."""

from enum import Enum, auto
from typing import NamedTuple

import msgspec

from ingest import models
from ingest.models.runs import AGENT_CHARACTERS
from ingest.redact import redact_run
from ingest.store.copies import count_copies_once
from ingest.store.database import execute, key_of, writing
from ingest.store.load import OTHER_FIELDS, TEXT_FIELDS, Stored, load, load_prices
from ingest.store.merge import merge
from ingest.store.places import assign, bring_subagents
from ingest.store.rows import Rows
from ingest.store.totals import add_up, time_of
from ingest.trace import Author, Kind, Run
from ingest.trace.projects import clue_of

OPENING_CHARACTERS = 200
_ID_DIGITS = 10  # hexadecimal: ids rarely collide, and JavaScript still reads them exactly


class Origin(NamedTuple):
    """Where a run came from."""

    file: str
    folder: str  # its project, if it names none
    person: int | None = None
    local: bool = False  # from this machine, so its working folder may be looked at


class Result(Enum):
    KNOWN = auto()
    ERASED = auto()


def save(run: Run, origin: Origin, replace: bool = False) -> Stored | Result:
    """Redact a run and merge it into its stored copy, or `replace` that. Gives the run if it changed."""
    redact_run(run)
    _tidy(run)
    key = key_of(run.agent, run.source_id)
    while True:
        known = _version(key, origin.person)
        row = (
            models.Run.objects.select_related("unmerged_project").filter(id=known[0]).first()
            if known
            else None
        )
        before = load(row).run if row else None
        merged = run if before is None or replace else merge(before, run)
        if row and before and (merged == before or (row.expired and len(merged.steps) <= len(before.steps))):
            return Result.KNOWN

        fallback = (row.clue_name or row.unmerged_project.name) if row else origin.folder
        clue = clue_of(merged, fallback, origin.local)
        stored = Stored(row or models.Run(key=key, person_id=origin.person), merged)
        new_rows = Rows(merged, stored.acts, before)
        with writing():
            if _version(key, origin.person) != known or load_prices() != new_rows.prices:
                continue  # another writer came first: start again from what it stored
            former_place = stored.row.place_id
            if _is_erased(merged, origin.person) or not assign(stored.row, merged, clue):
                return Result.ERASED
            _write(stored, origin, new_rows)
            bring_subagents(stored.row, former_place)
            return stored


def _version(key: str, person: int | None) -> tuple[int, int] | None:
    """The id and revision of the stored copy."""
    rows = execute("SELECT id, revision, person_id FROM ingest_run WHERE key = %s", key)
    return next(((run, revision) for run, revision, owner in rows if owner == person), None)


def _is_erased(run: Run, person: int | None) -> bool:
    family = (key_of(run.agent, each) for each in (run.source_id, run.parent_id))
    return (person,) in execute("SELECT person_id FROM ingest_erasedrun WHERE key IN (%s, %s)", *family)


def _tidy(run: Run) -> None:
    """Make a run equal to what `load` would give back, so that a second import sees no change."""
    run.agent = run.agent[:AGENT_CHARACTERS]
    for name in TEXT_FIELDS:
        setattr(run, name, getattr(run, name) or None)
    run.steps = list({step.key: step for step in run.steps}.values())
    run.calls = [
        msgspec.structs.replace(call, model=call.model or None, provider=call.provider or None)
        for call in {call.key: call for call in run.calls}.values()
    ]


def _write(stored: Stored, origin: Origin, rows: Rows) -> None:
    row, run = stored.row, stored.run
    for name in TEXT_FIELDS:
        setattr(row, name, getattr(run, name) or "")
    for name in OTHER_FIELDS:
        setattr(row, name, getattr(run, name))
    times = [step.at for step in run.steps if step.at] + [call.at for call in run.calls if call.at]
    prompts = (
        step.text for step in run.steps if step.kind is Kind.PROMPT and step.author is not Author.HARNESS
    )
    row.started_at, row.ended_at = time_of(min(times, default=None)), time_of(max(times, default=None))
    row.opening = " ".join(next(prompts, "")[:OPENING_CHARACTERS].split())
    row.parent_key = key_of(run.agent, run.parent_id) if run.parent_id else ""
    row.file, row.step_count, row.expired = origin.file, len(run.steps), False
    if is_new := row.pk is None:
        row.id = int(row.key[:_ID_DIGITS], 16)
        while execute("SELECT 1 FROM ingest_run WHERE id = %s", row.id):
            row.id += 1
    row.save(force_insert=is_new)

    rows.write(row.id)
    changed = count_copies_once(row)
    add_up(row.id, row.started_at)
    row.revision += 1
    if others := changed - {row.id}:
        for other, started in models.Run.objects.filter(id__in=others).values_list("id", "started_at"):
            add_up(other, started)
    if changed or not is_new:
        stored.read_inherited()
