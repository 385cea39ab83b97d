"""Read one file into the store, and give an account of it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby

from django.db import InterfaceError, OperationalError

from ingest import formats, store
from ingest.formats import readings
from ingest.formats.shared.source import Source
from ingest.formats.shared.trace_file import TraceFile
from ingest.imports.files import erased_name, skipped
from ingest.models import ImportedFile
from ingest.redact import redact_text
from ingest.sources.walk import File
from ingest.store import pieces
from ingest.trace import Kind, Piece, Run
from ingest.trace.limits import Unreadable

log = logging.getLogger(__name__)

PIECES_AT_ONCE = 500  # bounds memory, however many spans a file holds
_ERASED = "runs that were deleted here, and stay out"


def read(
    file: File, person: int | None, local: bool, on_change: Callable[[store.Stored], None]
) -> ImportedFile:
    """Store a file's runs. What is wrong with it goes into its account: only a database's fault is raised."""
    if file.problem:
        return skipped(file.name, file.problem)
    account = ImportedFile(name=file.name, stamp=file.stamp)
    changed: dict[str, bool] = {}
    notes: Counter[str] = Counter()
    try:
        trace_file = TraceFile(file.path, file.name)
        notes = trace_file.notes
        source = formats.recognise(trace_file)
        account.format = source.name
        items = _with_origins(source, trace_file, file, person, local)
        for key, is_new in _save_all(items, notes, on_change):
            changed[key] = is_new or changed.get(key, False)
        if not changed:
            raise Unreadable(f"{source.label}, with no conversation in it")
    except (OperationalError, InterfaceError):
        raise
    except Unreadable as error:
        account.reason = str(error)
    except OSError as error:
        account.reason, account.stamp = error.strerror or str(error), ""  # it may open next time
    except MemoryError:
        account.reason, account.stamp = "too large to read in the memory that there is", ""
    except Exception as error:
        log.debug("Could not read %s", file.name, exc_info=True)
        account.reason = f"the reader failed with {type(error).__name__}, which is a fault in Wheelspin"

    account.runs, account.changed_runs = len(changed), sum(changed.values())
    account.first_run = next(iter(changed), "")
    account.notes = dict(notes) if account.format else {}
    if changed and notes[_ERASED] >= len(changed):
        account.name = erased_name(file.name)
    if account.reason and changed:
        account.reason += " (the runs before that were read)"
    results = ImportedFile.Result
    account.result = (
        results.SKIPPED if account.reason else results.READ if account.changed_runs else results.KNOWN
    )
    return account


def _with_origins(
    source: Source, trace_file: TraceFile, file: File, person: int | None, local: bool
) -> Iterator[tuple[Run | Piece, store.Origin]]:
    """Give each run and piece with where it was first read, which for a push is on the sender's machine."""
    clean = lru_cache(maxsize=2)(redact_text)
    for item, reading in readings.read(source, trace_file):
        first = trace_file.relayed or file
        yield item, store.Origin(clean(first.name), clean(first.folder.lower()), person, local, reading)


def _save_all(
    items: Iterator[tuple[Run | Piece, store.Origin]],
    notes: Counter[str],
    on_change: Callable[[store.Stored], None],
) -> Iterator[tuple[str, bool]]:
    for origin, group in groupby(items, key=lambda pair: pair[1]):
        yield from _save((item for item, _ in group), origin, notes, on_change)


def _save(
    items: Iterator[Run | Piece],
    origin: store.Origin,
    notes: Counter[str],
    on_change: Callable[[store.Stored], None],
) -> Iterator[tuple[str, bool]]:
    """Store runs and pieces. Gives each run's key, and whether the store learned anything of it."""
    waiting: list[Piece] = []
    try:
        for item in items:
            if isinstance(item, Piece):
                waiting.append(item)
                if len(waiting) == PIECES_AT_ONCE:
                    yield from pieces.keep(waiting, origin).items()
                    waiting = []
                continue
            notes.update(_lacking(item))
            result = store.save(item, origin)
            if not item.withdrawn:
                yield store.key_of(item.agent, item.source_id), isinstance(result, store.Stored)
            if isinstance(result, store.Stored):
                on_change(result)
            elif result is store.Result.ERASED:
                notes[_ERASED] += 1
    except Unreadable:
        yield from pieces.keep(waiting, origin).items()
        raise
    yield from pieces.keep(waiting, origin).items()


def _lacking(run: Run) -> Iterator[str]:
    """Name what detectors need and this run does not have."""
    tools = [step for step in run.steps if step.kind is Kind.TOOL]
    if run.calls and not any(call.tokens for call in run.calls):
        yield "runs without token usage"
    if len(tools) > 1 and all(step.result is None for step in tools):
        yield "runs without tool results"
    if run.steps and not any(step.at for step in run.steps):
        yield "runs without times"
