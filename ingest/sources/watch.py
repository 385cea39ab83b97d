"""Follow folders as their logs grow."""

import logging
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import watchfiles

from ingest.sources.folders import Folder
from ingest.sources.following import Following
from ingest.sources.walk import File
from ingest.trace.limits import MB

log = logging.getLogger(__name__)

_TICK_MILLISECONDS = 250
# Network drives and linked folders announce no changes.
RESCAN_SECONDS = 60
_RESCANNED_FILES_A_SECOND = 40  # so that more than a few thousand take no more of a core
_LOOK_SECONDS = 0.9  # between looks at the folders that cannot be watched, such as those that do not exist
# A file that cannot be read on is read from its start. It then rests for its size, which stands for the work
# of other processes, or for the processor time that it took here: so that comes to 5% of a core.
REST_BYTES_A_SECOND = 5 * MB
REST_FOR_A_SECOND = 20
_SHORTEST_REST_SECONDS = 0.5


class _Given(NamedTuple):
    folder: Folder
    stamp: str
    at: float  # from when it rests
    seconds: float = 0  # of processor time, that reading it whole then took


class Pace:
    """Which files have changed, and have rested long enough to be read again.

    `cost_of` tells how many bytes of a file a change has read.
    """

    def __init__(self, cost_of: Callable[[File], int] = lambda file: file.size) -> None:
        self.cost_of = cost_of
        self.given: dict[Path, _Given] = {}
        self.waiting: dict[Path, tuple[Folder, File]] = {}

    def notice(self, folder: Folder, files: Iterable[File]) -> None:
        for file in files:
            if file.path not in self.given or self.given[file.path].stamp != file.stamp:
                self.waiting[file.path] = folder, file

    def again(self, file: File) -> None:
        """Have a file given once more, if it is still there."""
        if file.path in self.given and os.path.exists(file.path):  # noqa: PTH110 (it never raises)
            self.waiting.setdefault(file.path, (self.given[file.path].folder, file))

    def due(self, now: float) -> dict[Folder, list[File]]:
        """Give the files that may be read now, newest first. A file's first change does not wait."""
        due = defaultdict(list)
        for path, (folder, file) in sorted(self.waiting.items(), key=lambda each: -each[1][1].changed_at):
            before = self.given.get(path)
            if not before or before.at + self._rest(file, before) <= now:
                self.given[path] = _Given(folder, file.stamp, now if before else -math.inf)
                del self.waiting[path]
                due[folder].append(file)
        return due

    def charge(self, files: Sequence[File], seconds: float) -> None:
        """Share the processor time that these files took among those that were read whole, by size."""
        sizes = {file.path: size for file in files if (size := self.cost_of(file))}
        total = sum(sizes.values())
        for path, size in sizes.items():
            self.given[path] = self.given[path]._replace(seconds=seconds * size / total)

    def _rest(self, file: File, before: _Given) -> float:
        for_size = self.cost_of(file) / REST_BYTES_A_SECOND
        return max(for_size, REST_FOR_A_SECOND * before.seconds, _SHORTEST_REST_SECONDS)


def follow(
    folders: Sequence[Folder],
    ours: Path,
    logs: Following | None = None,
    until: Callable[[], bool] = lambda: False,
    meanwhile: Callable[[], object] = lambda: None,
) -> Generator[dict[Folder, list[File]], None, None]:
    """Give all that the folders hold, and then what changes, `until` told to stop. None is under `ours`.

    Those of the `logs` that are being read on rest less, and are given again when they are to be checked.
    `meanwhile` is called a few times a second, whether or not anything changes.
    """
    logs = logs or Following()
    pace, ours = Pace(logs.cost_of), ours.resolve()
    for turn, found in enumerate(_sightings(folders)):
        if until():
            return
        for folder, files in found:
            pace.notice(folder, _outside(ours, folder, list(files)))
        for file in logs.to_check():
            pace.again(file)
        if (due := pace.due(time.monotonic())) or turn == 0:
            started = time.process_time()
            yield due
            pace.charge([file for files in due.values() for file in files], time.process_time() - started)
        meanwhile()


def _outside(ours: Path, folder: Folder, files: list[File]) -> list[File]:
    if files and ours.is_relative_to(folder.root.resolve()):
        return [file for file in files if not file.path.resolve().is_relative_to(ours)]
    return files


def _sightings(folders: Sequence[Folder]) -> Iterator[Sequence[tuple[Folder, Iterable[File]]]]:
    """A few times a second, the files that may have changed."""
    polling = False
    while True:
        watched = _watchable(folders)
        roots = {folder.root.resolve() for folder in watched}
        try:
            with closing(_changes(roots, polling)) as changes:
                next(changes)  # the watch begins before the scan, so that no change falls between them
                scanned = {folder: list(folder.files()) for folder in folders}
                rest = max(RESCAN_SECONDS, sum(map(len, scanned.values())) / _RESCANNED_FILES_A_SECOND)
                yield [(folder, scanned.pop(folder, [])) for folder in folders]
                until, look_at = time.monotonic() + rest, 0.0
                for paths in changes:
                    if (now := time.monotonic()) > until or paths & roots:
                        break
                    found = [(folder, _logs_among(folder, paths)) for folder in watched if paths]
                    if now >= look_at:
                        if _watchable(folders) != watched:
                            break
                        found += [(folder, folder.files()) for folder in folders if folder not in watched]
                        look_at = now + _LOOK_SECONDS
                    yield found
        except (OSError, RuntimeError) as error:  # such as the system's limit on watches
            if not polling:
                log.warning("Cannot be told of changes, so looking for them instead: %s", error)
            polling = True
            time.sleep(1)


def _watchable(folders: Sequence[Folder]) -> dict[Folder, int]:
    """List the folders that exist, with their inodes: a watch does not pass to a replacement."""
    inodes = {}
    for folder in folders:
        try:
            if not folder.shallow and folder.root.is_dir():
                inodes[folder] = folder.root.stat().st_ino
        except OSError:
            continue
    return inodes


def _changes(roots: set[Path], polling: bool) -> Generator[set[Path], None, None]:
    for changes in watchfiles.watch(
        *roots,
        watch_filter=None,
        debounce=_TICK_MILLISECONDS,
        rust_timeout=_TICK_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
        force_polling=polling or None,
        poll_delay_ms=2000,
    ):
        yield {
            Path(path.removesuffix("-wal"))
            for change, path in changes
            if change is not watchfiles.Change.modified or not os.path.isdir(path)  # noqa: PTH112 (it never raises)
        }


def _logs_among(folder: Folder, paths: set[Path]) -> Iterator[File]:
    real = folder.root.resolve()
    for path in paths:
        if path.is_relative_to(real):
            yield from folder.files_at(folder.root / path.relative_to(real))
