"""Keep the readers of the few logs that are growing, so that each reads on from where it stopped."""

import gc
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ingest.sources.following.followed_log import FollowedLog, Rewritten
from ingest.sources.walk import File
from ingest.trace.limits import MB

log = logging.getLogger(__name__)

# A reader holds less than its log's size. One log alone may be of any size, as it may in an import.
MOST_BYTES = 256 * MB
MOST_LOGS = 32  # a few sessions, with their subagents
IDLE_SECONDS = 1800  # after which a log's reader is dropped: longer than most breaks
BUSY_SECONDS = 60  # for so long after a change, a log keeps its place against any other
# A log is checked wholly once it is quiet for this long, and a second more for so many bytes. Hashing is
# about a hundred times as fast.
QUIET_SECONDS, CHECKED_BYTES_A_SECOND = 2, 40 * MB
LARGE_BYTES = 2 * MB  # a smaller log is read whole in a fraction of a second
# At the start, so many of the large logs that changed so lately are read ahead of their next change.
_LIKELY_LOGS, _LIKELY_SECONDS = 2, 600


@dataclass
class _Followed:
    log: FollowedLog
    changed_at: float  # on the monotonic clock


class Following:
    def __init__(self) -> None:
        self._logs: dict[Path, _Followed] = {}
        # How many bytes of a log had to be handled whole, at its change before the last and at the last.
        self._costs: dict[Path, tuple[int, int]] = {}

    def __contains__(self, file: File) -> bool:
        return file.path in self._logs

    @contextmanager
    def reading(self, file: File) -> Iterator[FollowedLog | None]:
        """Give a log with what is new in it, or None if it must be read whole. A fault drops its reader."""
        followed = self.read_on(file)
        try:
            yield followed
        except BaseException:
            self.drop(file.path)
            raise

    def read_on(self, file: File) -> FollowedLog | None:
        """Do the same for a log whose news nobody needs, as it has been stored or sent."""
        _, last_cost = self._costs.get(file.path, (0, 0))
        try:
            if file in self:
                with suppress(Rewritten):
                    return self._take(self._logs[file.path].log, file, (last_cost, 0))
                self.drop(file.path)
            if not file.problem and (new := FollowedLog.of(file)) and self._make_room(file):
                return self._take(new, file, (last_cost, file.size))
        except Exception:  # reading it whole will say what is wrong
            log.debug("Could not read on in %s", file.name, exc_info=True)
            self.drop(file.path)
        return None

    def drop(self, path: Path) -> None:
        self._costs.pop(path, None)
        if path in self._logs and self._logs.pop(path).log.file.size > LARGE_BYTES:
            gc.collect()  # a reader's parts refer to each other

    def forget(self) -> None:
        """Have all their runs count as new when the logs are next read."""
        for each in self._logs.values():
            for growth in each.log.growths:
                each.log.forget(growth)

    def note_whole(self, path: Path, size: int) -> None:
        """Note that a log's latest change had a run of so many bytes saved or sent whole."""
        if costs := self._costs.get(path):
            self._costs[path] = costs[0], max(costs[1], size)

    def cost_of(self, file: File) -> int:
        """Tell how many bytes a change to a file is likely to have read. One dear change does not count."""
        return min(self._costs.get(file.path, [file.size]))

    def to_check(self) -> list[File]:
        """Give the logs that have gone quiet since they were last checked wholly, and drop the idle ones."""
        now, unchecked, idle = time.monotonic(), [], []
        for path, each in self._logs.items():
            quiet, file = now - each.changed_at, each.log.file
            if not each.log.is_checked and quiet > QUIET_SECONDS + file.size / CHECKED_BYTES_A_SECOND:
                unchecked.append(file)
            if quiet > IDLE_SECONDS:
                idle.append(path)
        for path in idle:
            self.drop(path)
        return unchecked

    def _take(self, followed: FollowedLog, file: File, costs: tuple[int, int]) -> FollowedLog:
        followed.read_on(file)
        self._logs[file.path] = _Followed(followed, time.monotonic())
        if not followed.was_unchanged:
            self._costs[file.path] = costs
        return followed

    def _make_room(self, file: File) -> bool:
        while self._logs:
            size = file.size + sum(each.log.file.size for each in self._logs.values())
            if size <= MOST_BYTES and len(self._logs) < MOST_LOGS:
                break
            oldest = min(self._logs, key=lambda path: self._logs[path].changed_at)
            if time.monotonic() - self._logs[oldest].changed_at < BUSY_SECONDS:
                return False
            self.drop(oldest)
        return True


def likely_to_grow(files: Iterable[File]) -> list[File]:
    """Pick the large logs that an agent may be writing now."""
    since = time.time() - _LIKELY_SECONDS
    likely = (file for file in files if file.changed_at > since and file.size > LARGE_BYTES)
    return sorted(likely, key=lambda file: -file.changed_at)[:_LIKELY_LOGS]
