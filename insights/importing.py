"""Import files that are on this machine, on all cores, and conclude any import."""

import multiprocessing
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from itertools import islice
from pathlib import Path

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from ingest import files, intake, jobs, pricing
from ingest.limits import MB
from ingest.models import Assembly, Import, ImportedFile, Job
from ingest.models.imports import Status
from ingest.redact import redact_text
from ingest.unpack import is_archive
from ingest.walk import File, opened, walk
from insights import analysis
from insights.site.processes import become_child

# Takes what is being done, and how many of how many are done.
Progress = Callable[[str, int, int], None]

MOST_PROCESSES = 8  # beyond these, they only queue for the database
POOL_BYTES = 2 * MB  # less is read sooner than processes start
_ACCOUNTS_AT_ONCE = 50
_ONLY_A_PIECE = "part of a run whose steps are in other files: import its whole folder"


def import_paths(paths: Sequence[Path], progress: Progress = lambda *_: None) -> Import:
    name = redact_text(", ".join(map(str, paths))[:1000])
    arrival = Import.objects.create(source=Import.Source.COMMAND, name=name, status=Status.RUNNING)
    try:
        import_files(arrival, [file for path in paths for file in walk(path)], progress)
        progress("Analysing", 0, 0)
        analysis.settle()
    except BaseException:
        with suppress(DatabaseError):
            conclude(arrival, "interrupted: import it again to read the rest")
        raise
    conclude(arrival)
    return arrival


def import_files(
    arrival: Import, found: Sequence[File], progress: Progress = lambda *_: None, apart: bool = False
) -> None:
    """Store and account for each file, and analyse each run alone. `analysis.settle` does the rest.

    `apart` reads them in other processes, however few they are.
    """
    known = files.unchanged(found)
    files.record(arrival, [account for accounts in known.values() for account in accounts])
    # The largest go first, so that no process is left with one at the end.
    new = sorted((file for file in found if file.stamp not in known), key=lambda file: -file.size)
    done, expected = len(found) - len(new), len(found)
    Import.objects.filter(id=arrival.id, files_expected__lt=expected).update(files_expected=expected)

    archives: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory(prefix="wheelspin-") as scratch:

        def members() -> Iterator[File]:
            nonlocal expected
            for file in new:
                expected -= 1
                for member in opened(file, Path(scratch)):
                    expected += 1
                    if member.stamp != file.stamp:
                        archives.setdefault(file.stamp, []).append(member.name)
                    yield member

        worthwhile = apart or (
            sum(file.size for file in new) > POOL_BYTES if len(new) > 1 else any(map(_is_archive, new))
        )
        read = _read_on_all_cores(members()) if worthwhile else map(_read, members())
        waiting = []
        for account in read:
            waiting.append(account)
            done += 1
            progress("Reading", done, expected)
            if len(waiting) == _ACCOUNTS_AT_ONCE:
                files.record(arrival, waiting)
                waiting = []
        files.record(arrival, waiting)
    for stamp, names in archives.items():
        files.stamp_members(arrival, names, stamp)


def _is_archive(file: File) -> bool:
    return not file.problem and os.access(file.path, os.R_OK) and is_archive(file.path)


def _read(file: File) -> ImportedFile:
    account = intake.read(file, None, not file.unpacked, analysis.analyse)
    file.discard()
    return account


def _read_on_all_cores(members: Iterable[File]) -> Iterator[ImportedFile]:
    """When a process dies, the files that were under way are tried one by one, to find which one kills it."""
    waiting = iter(members)
    processes = min(os.cpu_count() or 1, MOST_PROCESSES)
    while suspects := (yield from _read_in_pool(waiting, processes)):
        for file in suspects:
            if (yield from _read_in_pool(iter([file]), 1)):
                yield files.skipped(
                    file.name, "reading it killed the process, perhaps for lack of memory", file.stamp
                )


def _read_in_pool(waiting: Iterator[File], processes: int) -> Generator[ImportedFile, None, list[File]]:
    """Returns the files that were under way if a process died."""
    connection.close()  # a child must not share it
    pricing.load()  # once for all that fork
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context(_start_method()), become_child)
    under_way: dict[Future[ImportedFile], File] = {}
    unsent: list[File] = []
    try:
        while True:
            unsent = list(islice(waiting, 4 * processes - len(under_way)))
            while unsent:
                under_way[pool.submit(_read, unsent[0])] = unsent[0]
                del unsent[0]
            if not under_way:
                return []
            for future in wait(under_way, return_when=FIRST_COMPLETED).done:
                yield future.result()
                del under_way[future]
    except BrokenProcessPool:
        finished = [future for future in under_way if future.done() and not future.exception()]
        yield from (future.result() for future in finished)
        return [file for future, file in under_way.items() if future not in finished] + unsent
    except BaseException:
        for child in multiprocessing.active_children():
            child.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_method() -> str:
    """A fork starts at once, but is safe only on Linux, and with no other thread."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


def awaiting_analysis() -> QuerySet[Import]:
    """The uploads whose files have all been read."""
    unfinished = Job.objects.filter(arrival=OuterRef("id"), status__in=jobs.UNFINISHED)
    return Import.objects.filter(~Exists(unfinished), source=Import.Source.UPLOAD, status=Status.RUNNING)


def conclude(arrival: Import, error: str = "") -> None:
    read = arrival.files.filter(runs__gt=0)
    if arrival.source == Import.Source.COMMAND:
        read = read.exclude(runs=1, first_run__in=Assembly.objects.exclude(error="").values("key"))
    if not error and not read.exists():
        first = arrival.files.order_by("name").first()
        others = arrival.files.count() - 1
        why = f"{first.name}: {first.reason or _ONLY_A_PIECE}" if first else "there are no files"
        error = f"nothing could be read ({why}{f', and {others:,} more' if others > 0 else ''})"
    arrival.status, arrival.error = Status.FAILED if error else Status.DONE, error
    arrival.files_expected, arrival.finished_at = arrival.files.count(), timezone.now()
    arrival.save()
