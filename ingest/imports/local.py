"""Read files that are on this machine into the store, on all cores."""

import os
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path

from ingest.imports import files, intake
from ingest.imports.running import scratch_of
from ingest.jobs.processes import Children
from ingest.models import Import, ImportedFile
from ingest.sources.unpack import is_archive
from ingest.sources.walk import File, opened
from ingest.store import Stored, load_prices
from ingest.store.owners import handed_folders, owner_of
from ingest.trace.limits import MB

# Takes what is being done, and how many of how many are done.
Progress = Callable[[str, int, int], None]
OnChange = Callable[[Stored], None]
_Read = Callable[[File], ImportedFile]

POOL_BYTES = 2 * MB  # less is read sooner than processes start
_ACCOUNTS_AT_ONCE = 50
_EVENT_BYTES = 1000  # a smaller file is likely to be one event of a run


def import_files(
    arrival: Import,
    found: Sequence[File],
    on_change: OnChange,
    progress: Progress = lambda *_: None,
    apart: bool = False,
    children: Children | None = None,
) -> None:
    """Store and account for each file. `on_change` gets each run that changed, in the process that read it.

    `apart` reads them in other processes, however few they are. Give `children` to keep those for later work.
    Call it while `running`.
    """
    known = files.unchanged(found)
    files.record(arrival, [account for accounts in known.values() for account in accounts])
    # The largest go first, so that no process is left with one at the end.
    new = sorted((file for file in found if file.stamp not in known), key=lambda file: -file.size)
    files.forget_broken(arrival, (file.name for file in new))
    done, expected = len(found) - len(new), len(found)
    Import.objects.filter(id=arrival.id, files_expected__lt=expected).update(files_expected=expected)

    archives: dict[str, list[str]] = {}
    with (
        tempfile.TemporaryDirectory(dir=scratch_of(arrival)) as scratch,
        nullcontext(children) if children else Children() as readers,
    ):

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
        read = partial(_read, on_change, arrival.person_id, handed_folders())
        waiting = []
        try:
            for account in _read_apart(read, members(), readers) if worthwhile else map(read, members()):
                waiting.append(account)
                done += 1
                progress("Reading", done, expected)
                if len(waiting) == _ACCOUNTS_AT_ONCE:
                    full, waiting = waiting, []
                    files.record(arrival, full)
        finally:  # so that an interrupted import goes on from here
            files.record(arrival, waiting)
    for stamp, names in archives.items():
        files.stamp_members(arrival, names, stamp)


def _is_archive(file: File) -> bool:
    return not file.problem and os.access(file.path, os.R_OK) and is_archive(file.path)


def _read(
    on_change: OnChange, person: int | None, folders: dict[Path, int | None], file: File
) -> ImportedFile:
    account = intake.read(file, owner_of([file.path], folders) or person, not file.unpacked, on_change)
    file.discard()
    return account


def _read_apart(read: _Read, members: Iterable[File], children: Children) -> Iterator[ImportedFile]:
    """When a process dies, the files that were under way are tried one by one, to find which one kills it."""
    waiting = iter(members)
    while suspects := (yield from _read_in_pool(read, waiting, children)):
        for file in suspects:
            with Children(1) as child:
                if (yield from _read_in_pool(read, iter([file]), child)):
                    yield files.skipped(
                        file.name, "reading it killed the process, perhaps for lack of memory", file.stamp
                    )


def _read_in_pool(
    read: _Read, waiting: Iterator[File], children: Children
) -> Generator[ImportedFile, None, list[File]]:
    """Read files in child processes. If one dies, return the files that were under way."""
    load_prices().listed.load()  # once for all that fork
    under_way: dict[Future[ImportedFile], File] = {}
    unsent: list[File] = []
    pool = children.pool()
    try:
        while True:
            unsent += islice(waiting, 4 * children.count - len(under_way) - len(unsent))
            while unsent and not _waits_for_neighbours(unsent[0], under_way.values()):
                under_way[pool.submit(read, unsent[0])] = unsent[0]
                del unsent[0]
            if not under_way:
                return []
            for future in wait(under_way, return_when=FIRST_COMPLETED).done:
                yield future.result()
                del under_way[future]
    except BrokenProcessPool:
        children.end()
        finished = [future for future in under_way if future.done() and not future.exception()]
        yield from (future.result() for future in finished)
        return [file for future, file in under_way.items() if future not in finished] + unsent


def _waits_for_neighbours(file: File, under_way: Iterable[File]) -> bool:
    """Keep a folder's events in order, since a run that is made of many files names the last one read."""
    return file.size < _EVENT_BYTES and any(other.path.parent == file.path.parent for other in under_way)
