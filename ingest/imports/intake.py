"""Read one file into the store, and give an account of it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice

from django.db import InterfaceError, OperationalError

from ingest import formats, store
from ingest.formats import pushed, readings
from ingest.formats.shared.refusals import fault, mark_of
from ingest.formats.shared.source import Source
from ingest.formats.shared.trace_file import TraceFile
from ingest.imports.files import DELETED_RUNS, erased_name, skipped
from ingest.imports.saving import Saving
from ingest.models import ImportedFile
from ingest.redact import redact_text
from ingest.sources.walk import File
from ingest.trace import Piece, Run
from ingest.trace.limits import Unreadable

log = logging.getLogger(__name__)

_MOST_NAMED = 100  # runs in one file's account
_ID_CHARACTERS = 100


def read(
    file: File, person: int | None, local: bool, on_change: Callable[[store.Stored], None]
) -> ImportedFile:
    """Store a file's runs. What is wrong with it goes into its account: only a database's fault is raised."""
    if file.problem:
        return skipped(file.name, file.problem)
    return account_for(file, Saving(on_change), partial(_read_whole, file, person, local))


def _read_whole(file: File, person: int | None, local: bool, account: ImportedFile, saving: Saving) -> None:
    trace_file = TraceFile(file.path, file.name)
    source = formats.recognise(trace_file)
    account.format = source.name
    try:
        saving.save(with_origins(source, trace_file, file, person, local))
    finally:
        saving.notes = trace_file.notes + saving.notes
    for agent, source_id in trace_file.malformed:
        saving.refuse(mark_of(Run(agent, source_id)), source_id, "it does not have the shape of a run")
    if source is pushed.SOURCE:  # its sender waits to hear of each run
        saving.assemble(person)


def account_for(file: File, saving: Saving, save: Callable[[ImportedFile, Saving], None]) -> ImportedFile:
    """Say what became of a file. `save` gives its runs to `saving`, and its format to the account."""
    account = ImportedFile(name=file.name, stamp=file.stamp)
    try:
        save(account, saving)
        if not (saving.changed or saving.failed):
            raise Unreadable(f"{formats.label_of(account.format)}, with no conversation in it")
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
        account.reason = fault("the reader", error)

    changed, deleted = saving.changed, [each for each in saving.refused.values() if each["deleted"]]
    account.runs, account.changed_runs = len(changed), sum(changed.values())
    account.first_run, account.run_keys = next(iter(changed), ""), list(changed)
    account.notes = dict(saving.notes + Counter({DELETED_RUNS: len(deleted)})) if account.format else {}
    # A file that broke off names none of its failures, lest a sender take all its other runs for stored.
    account.refused = (deleted if account.reason else list(saving.refused.values())) or None
    if changed and len(deleted) >= len(changed) and not saving.failed:
        account.name = erased_name(file.name)
    if file.damage:
        account.reason = file.damage_told(was_read=bool(changed))
    elif account.reason and changed:
        account.reason += " (the runs before that were read)"
    if saving.failed:
        account.reason, account.stamp = "; ".join(filter(None, [account.reason, _naming_failed(saving)])), ""
    results = ImportedFile.Result
    account.result = (
        results.SKIPPED if account.reason else results.READ if account.changed_runs else results.KNOWN
    )
    return account


def with_origins(
    source: Source, trace_file: TraceFile, file: File, person: int | None, local: bool
) -> Iterator[tuple[Run | Piece, store.Origin]]:
    """Give each run and piece with where it was first read, which for a push is on the sender's machine."""
    clean = lru_cache(maxsize=2)(redact_text)
    for item, reading in readings.read(source, trace_file):
        first = trace_file.relayed or file
        yield item, store.Origin(clean(first.name), clean(first.folder.lower()), person, local, reading)


def _naming_failed(saving: Saving) -> str:
    failed = [
        f"{redact_text(source_id)[:_ID_CHARACTERS]} ({saving.refused[mark]['reason']})"
        for mark, source_id in islice(saving.failed.items(), _MOST_NAMED)
    ]
    others = len(saving.failed) - len(failed)
    more = f", and {others:,} more" if others else ""
    rest = "; its other runs were read" if saving.changed else ""
    return f"could not store the run{'s' if len(failed) > 1 else ''} {', '.join(failed)}{more}{rest}"
