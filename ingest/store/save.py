"""Save one run, whole or not at all."""

from enum import Enum, auto
from typing import Any, NamedTuple

import msgspec

from ingest import models
from ingest.models.runs import AGENT_CHARACTERS
from ingest.redact import redact_recurring, redact_run
from ingest.store.copies import count_after_deletion, count_copies_once, relatives_of
from ingest.store.correct import Portion, believed, combine
from ingest.store.database import execute, insert_objects, key_of, writing
from ingest.store.load import OTHER_FIELDS, TEXT_FIELDS, Stored, load
from ingest.store.owners import handed_to
from ingest.store.places import assign, bring_subagents
from ingest.store.prices import load_prices
from ingest.store.resuming import Resumed, resume
from ingest.store.rows import Rows
from ingest.store.telemetry import note_log
from ingest.store.totals import add_up, time_of
from ingest.trace import Author, Kind, Run, Step
from ingest.trace.projects import clue_of
from ingest.trace.reading import Reading
from ingest.trace.titles import OPENING_CHARACTERS

_ID_DIGITS = 10  # hexadecimal: ids rarely collide, and JavaScript still reads them exactly
_CALL_TEXTS = ("model", "provider", "tier", "request", "branch", "skill", "pull_request")


class Origin(NamedTuple):
    """Where a run came from."""

    file: str
    folder: str  # its project, if it names none
    person: int | None = None
    local: bool = False  # from this machine, so its working folder may be looked at
    # None for what no file gave: a piece then counts as read today, and a run as read by the first reader.
    reading: Reading | None = None


class Result(Enum):
    KNOWN = auto()
    ERASED = auto()


def save(run: Run, origin: Origin, replace: bool = False) -> Stored | Result:
    """Redact a run and combine it with its stored copy, or `replace` that. Gives the run if it changed."""
    former_ids = run.former_ids
    key, origin = prepare(run, origin)
    reading = origin.reading or Reading()
    if run.withdrawn:
        _withdraw(key, origin.person, reading)
        return Result.KNOWN
    for former_id in former_ids:
        _withdraw_beginning(key_of(run.agent, redact_recurring(former_id)), run, origin)
    while True:
        known = _version(key, origin.person)
        row = (
            models.Run.objects.select_related("unmerged_project").filter(id=known[0]).first()
            if known
            else None
        )
        old, old_portions = (load(row), portions_of(row)) if row else (None, [])
        merged, portions = run, [Portion(believed(reading, run))]
        resumed: Resumed | None = None
        if old and (old.row.expired or old.row.resumed_step) and not old.row.withdrawn:
            if (resumed := resume(old, old_portions, run, reading)) is None:
                return Result.KNOWN
            merged, portions = resumed.run, resumed.portions
        elif old and not (replace or old.row.withdrawn):
            merged, portions = combine(old.run, old_portions, run, reading)
        versions = {reading.versions, *(portion.reading.versions for portion in old_portions)}
        corrects = portions != old_portions and reading.versions > min(versions)
        # The run that it inherited from may have been corrected, and no longer have that history.
        must_write = old and (old.row.withdrawn or (corrects and (old.inherited or old.inherited_calls)))
        if old and merged == old.run and not must_write:
            if portions == old_portions or _note_portions(old.row, portions, known):
                return Result.KNOWN
            continue

        fallback = (row.clue_name or row.unmerged_project.name) if row else origin.folder
        clue = clue_of(merged, fallback, origin.local)
        stored = Stored(row or models.Run(key=key, person_id=origin.person), merged)
        row = stored.row
        row.resumed_step, row.resumed_call = (resumed.steps, resumed.calls) if resumed else (None, None)
        new_rows = Rows(stored, old.run if old else None, corrects, row.resumed_step or 0)
        with writing():
            if _version(key, origin.person) != known or load_prices() != new_rows.prices:
                continue  # another writer came first: start again from what it stored
            former_place = stored.row.place_id
            if is_erased(merged, origin.person) or not assign(stored.row, merged, clue):
                return Result.ERASED
            set_portions(stored.row, portions)
            _write(stored, origin, new_rows, corrects)
            bring_subagents(stored.row, former_place)
            note_log(merged)
            return stored


def prepare(run: Run, origin: Origin) -> tuple[str, Origin]:
    """Redact and tidy a run. Gives its key, and its origin with the person whose it is."""
    redact_run(run)
    _tidy(run)
    key = key_of(run.agent, run.source_id)
    if origin.person is None:
        origin = origin._replace(person=handed_to(key, key_of(run.agent, run.parent_id)))
    return key, origin


def _withdraw(key: str, person: int | None, reading: Reading) -> None:
    """Mark for deletion what an older reader stored under this key."""
    rows = models.Run.objects.filter(key=key, person=person, reader_version__lt=reading.version)
    with writing():
        rows.update(withdrawn=True)


def _withdraw_beginning(key: str, run: Run, origin: Origin) -> None:
    """Mark for deletion what the run's own file told under this key, unless that has more than the run."""
    rows = models.Run.objects.filter(key=key, person=origin.person, file=origin.file, withdrawn=False)
    if (row := rows.first()) and _keys(load(row).run) <= _keys(run):
        with writing():
            rows.filter(revision=row.revision).update(withdrawn=True)


def _keys(run: Run) -> set[str]:
    return {step.key for step in run.steps} | {call.key for call in run.calls}


def portions_of(row: models.Run) -> list[Portion]:
    """Give what a stored run has from each reading, the newest first."""
    return msgspec.json.decode(row.portions, type=list[Portion]) if row.portions else [Portion(Reading())]


def set_portions(row: models.Run, portions: list[Portion]) -> None:
    row.portions = msgspec.json.encode(portions).decode()
    row.reader_version, row.redaction_version = portions[0].reading.versions


def _note_portions(row: models.Run, portions: list[Portion], known: tuple[Any, ...] | None) -> bool:
    """Record a reading that left the run as it was. Gives False if another writer came first."""
    with writing():
        if _version(row.key, row.person_id) != known:
            return False
        set_portions(row, portions)
        row.save(update_fields=["portions", "reader_version", "redaction_version"])
        return True


def _version(key: str, person: int | None) -> tuple[Any, ...] | None:
    """Give the id of the stored copy, and then the columns by which any change to it shows."""
    rows = execute("SELECT person_id, id, revision, portions FROM ingest_run WHERE key = %s", key)
    return next((row[1:] for row in rows if row[0] == person), None)


def _count_copies_again(row: models.Run, relatives: set[int]) -> None:
    """Let the runs that inherited from a corrected run count what it no longer has.

    One that an older version read is left alone, since it may hold the very mistakes that were corrected.
    """
    others = models.Run.objects.filter(id__in=relatives, reader_version__gte=row.reader_version)
    count_after_deletion(list(others.values_list("id", flat=True)))
    row.refresh_from_db(fields=["revision"])


def is_erased(run: Run, person: int | None) -> bool:
    """Tell whether this person deleted the run, or its parent."""
    family = (key_of(run.agent, each) for each in (run.source_id, run.parent_id))
    return (person,) in execute("SELECT person_id FROM ingest_erasedrun WHERE key IN (%s, %s)", *family)


def _tidy(run: Run) -> None:
    """Make a run equal to what `load` would give back, so that a second import sees no change."""
    run.agent, run.label_is_unique, run.former_ids = run.agent[:AGENT_CHARACTERS], False, ()
    for name in TEXT_FIELDS:
        setattr(run, name, getattr(run, name) or None)
    run.steps = list({step.key: step for step in run.steps}.values())
    run.calls = [
        msgspec.structs.replace(call, **{name: None for name in _CALL_TEXTS if getattr(call, name) == ""})
        for call in {call.key: call for call in run.calls}.values()
    ]


def opening_of(run: Run) -> str:
    """Give the start of a run's first prompt, on one line."""
    return " ".join(next((step.text for step in run.steps if asks(step)), "")[:OPENING_CHARACTERS].split())


def asks(step: Step) -> bool:
    return step.kind is Kind.PROMPT and step.author is not Author.HARNESS and bool(step.text)


def set_heading(row: models.Run, run: Run) -> None:
    for name in TEXT_FIELDS:
        setattr(row, name, getattr(run, name) or "")
    for name in OTHER_FIELDS:
        setattr(row, name, getattr(run, name))


def add_up_others(row: models.Run, changed: set[int]) -> None:
    """Sum again the runs that now count more or less of the history that they share with this one."""
    if others := changed - {row.id}:
        for other, started in models.Run.objects.filter(id__in=others).values_list("id", "started_at"):
            add_up(other, started)


def _write(stored: Stored, origin: Origin, rows: Rows, corrects: bool) -> None:
    row, run = stored.row, stored.run
    set_heading(row, run)
    times = [step.at for step in run.steps if step.at] + [call.at for call in run.calls if call.at]
    row.started_at, row.ended_at = time_of(min(times, default=None)), time_of(max(times, default=None))
    row.opening = opening_of(run)
    row.parent_key = key_of(run.agent, run.parent_id) if run.parent_id else ""
    row.file, row.step_count, row.expired, row.withdrawn = origin.file, len(run.steps), False, False
    if is_new := row.pk is None:
        row.id = int(row.key[:_ID_DIGITS], 16)
        while execute("SELECT 1 FROM ingest_run WHERE id = %s", row.id):
            row.id += 1
        insert_objects([row])
    else:
        row.save()

    relatives = relatives_of(row.id) if corrects else set()
    rows.write(row.id)
    changed = count_copies_once(row)
    add_up(row.id, row.started_at)
    row.revision += 1
    add_up_others(row, changed)
    if relatives:
        _count_copies_again(row, relatives)
    if changed or not is_new:
        stored.read_inherited()
