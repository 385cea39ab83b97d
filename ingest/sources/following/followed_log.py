"""One log of lines, read on from where it stopped."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO

from ingest import formats
from ingest.formats import readings
from ingest.formats.shared.source import Log, Source
from ingest.formats.shared.trace_file import (
    BROKEN,
    HALF_WRITTEN,
    HEAD_BYTES,
    HEAD_RECORDS,
    TraceFile,
    record_in,
)
from ingest.sources.following.growth import Growth, Seen
from ingest.sources.following.prefix import Prefix
from ingest.sources.walk import File
from ingest.trace import limits


class Rewritten(Exception):
    """The file is no longer what was read of it, with more behind."""


class FollowedLog:
    """A reader's state after the lines so far. Once `read_on` has raised, it is of no more use."""

    def __init__(self, file: File, source: Source, trace_file: TraceFile, log: Log) -> None:
        self.file, self.source = file, source
        self.growths: list[Growth] = []  # of each of its runs, by the latest `read_on`
        self.was_unchanged = False  # by its stamp, so that it was only checked
        self.is_checked = True  # all that was read was then still in the file, and all its runs were compared
        self._trace_file, self._log = trace_file, log
        self._prefix = Prefix()
        # By source id, and then by turn, since files that were joined can tell a run twice.
        self._seen: dict[str, dict[int, Seen]] = defaultdict(lambda: defaultdict(Seen))
        self._inode = 0
        self._is_recognised = False  # for good, as the file has all the records by which a format is told
        self._lacks_newline = self._is_half_written = False  # its last line, which was taken, or was not

    @classmethod
    def of(cls, file: File) -> "FollowedLog | None":
        """Prepare to read a file from its start, if it is a log of lines in UTF-8 that can be read on."""
        with file.path.open("rb") as stream:
            if not (first := stream.readline(HEAD_BYTES)).endswith(b"\n") or record_in(first) is None:
                return None
        source, trace_file = (
            formats.recognise(TraceFile(file.path, file.name)),
            TraceFile(file.path, file.name),
        )
        log = source.new_log(trace_file)
        return cls(file, source, trace_file, log) if log else None

    @property
    def notes(self) -> Counter[str]:
        return self._trace_file.notes + Counter({HALF_WRITTEN: int(self._is_half_written)})

    def forget(self, growth: Growth) -> None:
        """Have a run count as new next time, since the store may not have it."""
        self._seen.pop(growth.run.source_id, None)

    def read_on(self, file: File) -> None:
        """Take the new lines, as far as the file went when it got its stamp. Raises `Rewritten`."""
        inode = file.path.stat().st_ino
        self.was_unchanged = bool(self.growths) and file.stamp == self.file.stamp
        only_grew = file.size > self.file.size and inode == self._inode
        self.is_checked = not only_grew or self._prefix.is_short
        self.file, self._inode = file, inode
        with file.path.open("rb") as stream:
            if not (self._prefix.begins(stream, wholly=self.is_checked) and self._is_of_its_source()):
                raise Rewritten
            stream.seek(self._prefix.size)
            for entry in self._trace_file.entries_in(self._records(stream)):
                self._log.take(entry)
        self.growths = self._growths()

    def _is_of_its_source(self) -> bool:
        if self._is_recognised:
            return True
        head = TraceFile(self.file.path, self.file.name)
        self._is_recognised = len(head.head) == HEAD_RECORDS or head.size > HEAD_BYTES
        return formats.recognise(head) is self.source

    def _records(self, stream: BinaryIO) -> Iterator[Any]:
        """Give the records of the next lines. The last needs no newline, if it is a whole object or array."""
        self._is_half_written = False
        while line := stream.readline(min(max(self.file.size - self._prefix.size, 0), limits.LINE_BYTES)):
            if len(line) == limits.LINE_BYTES:
                raise limits.Unreadable("a line is too long to follow")
            if self._lacks_newline and line.strip(b" \t\r\n"):
                raise Rewritten  # what was taken for a whole line is the start of a broken one
            record, has_ended = record_in(line), line.endswith(b"\n")
            is_broken = record is None and not line.decode(errors="replace").isspace()
            if record is None and not has_ended:
                self._is_half_written = is_broken
                return
            self._prefix.add(line)
            self._lacks_newline = not has_ended
            if record is not None:
                yield record
            elif is_broken:
                self._trace_file.notes[BROKEN] += 1

    def _growths(self) -> list[Growth]:
        runs, reading = list(self._log.runs()), readings.current(self.source.name)
        main, growths, alike = readings.main_run(run for run in runs if not run.withdrawn), [], Counter[str]()
        item_bytes = self.file.size / sum(len(run.steps) + len(run.calls) for run in runs)
        for run in runs:
            times = self._trace_file.interval if run is main else []
            is_excerpt = run.source_id in self._trace_file.excerpts
            seen = self._seen[run.source_id][alike[run.source_id]]
            size = int(item_bytes * (len(run.steps) + len(run.calls)))
            growths.append(seen.growth(run, reading, None if is_excerpt else times, size, self.is_checked))
            alike[run.source_id] += 1
        return growths
