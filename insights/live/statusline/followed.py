"""One log that grows, and how far it has been read."""

import os
from collections.abc import Iterator
from zlib import crc32

from insights.live.logs.claude_code import Log
from insights.live.logs.context import Usage
from insights.live.logs.values import Json, mapping, record_in

_CHECKED = 4096  # bytes at each end of what was read. They hold ids and times, which no other log has there
_BUFFER = 2**18  # many lines are longer than the default


class Followed:
    def __init__(self, path: str, saved: Json | None = None) -> None:
        """Begin at a log's start, or go on from what `saved` gave."""
        self.log = Log()
        self._offset = self._check = 0
        self._inode = self._size = self._changed = 0  # as the file was when last read
        vars(self).update(mapping(saved, "place"))
        vars(self.log).update(mapping(saved, "log"))
        vars(self.log.context).update(mapping(saved, "context"))
        self._path = path

    def saved(self) -> Json:
        return {
            "place": {name: value for name, value in vars(self).items() if name not in ("log", "_path")},
            "log": {name: value for name, value in vars(self.log).items() if name != "context"},
            "context": vars(self.log.context),
        }

    def has_changed(self) -> bool:
        now = os.stat(self._path)
        return (now.st_ino, now.st_size, now.st_mtime_ns) != (self._inode, self._size, self._changed)

    def has_only_grown(self) -> bool:
        """Whether what was read still stands, so that the log was not replaced, rewritten or cut."""
        now = os.stat(self._path)
        return now.st_ino == self._inode and now.st_size > self._size and self._ends() == self._check

    def new_calls(self) -> Iterator[tuple[str, Usage]]:
        """Read on. A half-written last line is left for the next time."""
        with open(self._path, "rb", buffering=_BUFFER) as file:
            now = os.fstat(file.fileno())
            self._inode, self._size, self._changed = now.st_ino, now.st_size, now.st_mtime_ns
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n") and not record_in(line):
                    break
                self._offset += len(line)
                yield from self.log.take(line)
        self._check = self._ends()

    def _ends(self) -> int:
        size = min(self._offset, _CHECKED)
        with open(self._path, "rb") as file:
            start = file.read(size)
            file.seek(self._offset - size)
            return crc32(start + file.read(size))
