"""A file as readers see it: a stream of JSON values, however it was saved."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TextIO

import msgspec

from ingest.formats.shared.lenient_json import LENIENT, decode, whole_emoji
from ingest.formats.shared.values import moment
from ingest.trace import limits
from ingest.trace.reading import Reading

# Logs can open with many lines of bookkeeping, so a format is not judged by the first.
HEAD_RECORDS = 200
HEAD_BYTES = 8 * limits.MB
BROKEN, HALF_WRITTEN = "broken lines", "half-written last line"  # reasons in `TraceFile.notes`

_EXPORT_BANNER = re.compile(r"\AExporting session: [\w ]*")
_BLANK = re.compile(r"\s*")
_OPENING = re.compile(r"\s*[{\[]")
# How a trace's JSON begins, or as much of that as there is: with an object's first key, perhaps in arrays.
# Markdown, TOML, templates and logs also begin with brackets, but go on otherwise.
_RECORD_OPENING = re.compile(r'[\s\[]*+(?:\Z|\{\s*+(?:\Z|"[^"\n]*+(?:\Z|"\s*+(?:\Z|:))))')
_OPENING_CHARACTERS = 1000  # far more than comes before the first value of any trace
# Each costs a pass over the text before it, to find its line.
_MOST_BROKEN_RECORDS = 1000
_BUFFER_BYTES = 1 << 18  # many lines are longer than the default
_LINE_ENDS = (b"\n", "\n")
_decode_strictly = msgspec.json.Decoder().decode


def record_in(line: bytes | str) -> dict[str, Any] | list[Any] | None:
    """Decode the object or array on a line of a log, if it holds one. Bytes are UTF-8, perhaps broken."""
    try:
        value = _decode_strictly(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        # Joining files with `cat` leaves a byte order mark in the middle, and a crash leaves NULs.
        text = _as_text(line).lstrip("\ufeff\0")
        try:
            value = decode(text) if _OPENING.match(text) else None
        except ValueError:
            return None
    return value if isinstance(value, (dict, list)) else None


def _as_text(line: bytes | str) -> str:
    return line if isinstance(line, str) else line.decode(errors="replace")


def _entries(records: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for record in records:
        if isinstance(record, dict):
            yield record
            continue
        for entry in record if isinstance(record, list) else [record]:
            # An empty object takes the place of anything else, so that readers count it as unknown.
            yield entry if isinstance(entry, dict) else {}


class Relayed(NamedTuple):
    """Where, and by what, a pushed run or piece was first read."""

    name: str
    folder: str
    reading: Reading


class TraceFile:
    """A file being read. `path` is where the file is now, and `name` its path as it was imported."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or path.name
        self.size = path.stat().st_size
        # What was passed over, counted by reason. The imports page shows it.
        self.notes: Counter[str] = Counter()
        # Why the file is not JSON, if that is so.
        self.fault: str | None = None
        # For a push: the origin of the run or piece that is now being given.
        self.relayed: Relayed | None = None
        # For a push: the agent or format, and the source id, of each record that is no run or piece.
        self.malformed: list[tuple[str, str]] = []
        # The source ids of runs of which it holds only some steps, with gaps between them.
        self.excerpts: set[str] = set()
        # The times of its earliest and latest entries, once all have been read.
        self.interval: list[float] = []
        self._dates = "~", ""  # which sort after and before any date
        self._read = 0
        self._values = self._stream()

    @cached_property
    def magic(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(512)

    @cached_property
    def head(self) -> list[Any]:
        """The first records, to recognise a format by."""
        head = []
        for value in self._values:
            head.append(value)
            if len(head) == HEAD_RECORDS or self._read > HEAD_BYTES:
                break
        return head

    def records(self) -> Iterator[Any]:
        """Each top-level object or array: one for a document, one a line for a log. Good for one pass."""
        return chain(self.head, self._values)

    @cached_property
    def first_entries(self) -> list[dict[str, Any]]:
        return list(islice(_entries(self.head), HEAD_RECORDS))

    def entries(self) -> Iterator[dict[str, Any]]:
        """Give the objects of a log, also one that was saved as an array. Good for one pass."""
        return self.entries_in(self.records())

    def entries_in(self, records: Iterable[Any]) -> Iterator[dict[str, Any]]:
        """Give the objects in the next records of this log, and note their times."""
        earliest, latest = self._dates
        for entry in _entries(records):
            if type(at := entry.get("timestamp")) is str and at:
                earliest, latest = at if at < earliest else earliest, at if at > latest else latest
            yield entry
        self._dates = earliest, latest
        self.interval = [at for at in (moment(earliest), moment(latest)) if at]

    @property
    def is_database(self) -> bool:
        return self.magic.startswith(b"SQLite format 3\0")

    @property
    def _encoding(self) -> str:
        # NULs that a crash left at the start are no sign of UTF-32.
        return "utf-8" if self.magic.startswith(bytes(4)) else json.detect_encoding(self.magic)

    def text(self) -> TextIO:
        return self.path.open(encoding=self._encoding, errors="replace", newline="\n")

    def _stream(self) -> Iterator[Any]:
        # UTF-8 is decoded straight from its bytes, which takes half the time.
        with self.path.open("rb", _BUFFER_BYTES) if self._encoding == "utf-8" else self.text() as stream:
            found = False
            while line := stream.readline(limits.LINE_BYTES):
                self._read += len(line)
                if len(line) == limits.LINE_BYTES and line[-1:] not in _LINE_ENDS:
                    self._pass_over_line(stream)
                elif (value := record_in(line)) is not None:
                    found = True
                    yield value
                elif _as_text(line).isspace():
                    continue
                elif not found and self.fault is None and (documents := self._documents()):
                    yield from documents
                    return
                else:
                    self.notes[BROKEN if line[-1:] in _LINE_ENDS else HALF_WRITTEN] += 1

    def _pass_over_line(self, stream: IO[Any]) -> None:
        while (rest := stream.readline(limits.MB)) and rest[-1:] not in _LINE_ENDS:
            pass
        self.fault = f"a line is longer than the limit of {limits.LINE_BYTES // limits.MB} MB"
        self.notes["lines over the length limit"] += 1

    def _documents(self) -> list[Any]:
        """The file as values that span lines, back to back. Empty if it is rather a log with a bad start."""
        if self.size > limits.DOCUMENT_BYTES:
            self.fault = f"not a log of lines, and over {limits.DOCUMENT_BYTES // limits.MB} MB"
            return []
        with self.text() as stream:
            # Some versions of `opencode export` print a line before the document.
            text = _EXPORT_BANNER.sub("", stream.read(), count=1)
        self.fault = "not a known trace format"
        if not _OPENING.match(text):
            return []
        try:
            return [msgspec.json.decode(text)]
        except (msgspec.DecodeError, RecursionError):
            text = whole_emoji(text)
        values, position = [], 0
        while (blank := _BLANK.match(text, position)) and blank.end() < len(text):
            try:
                value, position = LENIENT.raw_decode(text, blank.end())
                values.append(value)
            except (ValueError, RecursionError) as error:
                if _RECORD_OPENING.match(text, blank.end(), blank.end() + _OPENING_CHARACTERS):
                    why = "nested too deeply" if isinstance(error, RecursionError) else error
                    self.fault = f"broken JSON: {why}"
                if not values:
                    break
                self.notes["broken records"] += 1
                if self.notes["broken records"] > _MOST_BROKEN_RECORDS:
                    raise limits.Unreadable(
                        f"over {_MOST_BROKEN_RECORDS:,} of its records are broken JSON"
                    ) from None
                if (position := text.find("\n{", blank.end() + 1)) < 0:
                    break
        return values
