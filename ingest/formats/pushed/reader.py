"""Read what `wheelspin push` sent. Nothing in it is trusted."""

import math
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from ingest.formats import SOURCES
from ingest.formats.pushed.records import MARK, Record, refusal
from ingest.formats.shared.draft import INCOMPLETE_RECORD
from ingest.formats.shared.plausible import make_plausible
from ingest.formats.shared.trace_file import Relayed, TraceFile
from ingest.formats.shared.values import mapping, string
from ingest.trace import Piece, Run
from ingest.trace.limits import NAME_LENGTH, Unreadable
from ingest.trace.reading import Reading

_READER = re.compile(r"[a-z0-9-]{1,32}")
_MOST_VERSION = 100_000


def recognises(file: TraceFile) -> bool:
    return any(MARK in entry for entry in file.first_entries[:1])


def read(file: TraceFile) -> Iterator[Run | Piece]:
    for entry in file.entries():
        if MARK in entry:
            if why := refusal(str(entry[MARK])):
                raise Unreadable(why)
            continue
        try:
            record = msgspec.convert(entry, Record)
        except (msgspec.ValidationError, OverflowError):
            _pass_over(entry, file)
            continue
        file.relayed = Relayed(
            record.file[-NAME_LENGTH:], record.folder[:NAME_LENGTH], _believed(record.reading)
        )
        if (run := record.run) and run.agent and run.source_id:
            yield make_plausible(run)
        elif (piece := record.piece) and _can_be_assembled(piece):
            yield piece
        else:
            _pass_over(entry, file)


def _pass_over(entry: dict[str, Any], file: TraceFile) -> None:
    file.notes[INCOMPLETE_RECORD] += 1
    item = mapping(entry.get("run") or entry.get("piece"))
    if source_id := string(item.get("source_id")):
        file.malformed.append((string(item.get("agent") or item.get("format")) or "", source_id))


def _believed(reading: Reading) -> Reading:
    """Check what a sender says of its reading. One that cannot be true counts as the oldest."""
    covers = reading.covers or ()
    is_possible = (
        _READER.fullmatch(reading.reader)
        and all(1 <= version <= _MOST_VERSION for version in reading.versions)
        and len(covers) <= 1
        and all(0 < start < end < math.inf for start, end in covers)
    )
    return reading if is_possible else Reading()


def _can_be_assembled(piece: Piece) -> bool:
    source = SOURCES.get(piece.format)
    return bool(source and source.assemble) and abs(piece.revision) < float("inf")
