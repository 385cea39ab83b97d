"""What `wheelspin push` sends: a header line, then a line for each run, part of a run, or piece."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from ingest.formats import atif, langfuse, openhands, otlp
from ingest.formats.draft import INCOMPLETE_RECORD
from ingest.formats.plausible import make_plausible
from ingest.formats.source import Format, Source
from ingest.trace import Piece, Run
from ingest.trace.limits import NAME_LENGTH, Unreadable

# Raise it when an older server would misread what is sent. It passes over fields that it does not know.
VERSION = 1
VERSION_HEADER = "Wheelspin-Push"  # by which a server refuses a newer one before it accepts the upload
_MARK = "wheelspin_push"
HEADER = msgspec.json.encode({_MARK: VERSION})
_IN_PIECES = {module.FORMAT.name for module in (atif, langfuse, openhands, otlp)}


class Record(Struct, omit_defaults=True):
    """A run or a piece, and where the sender read it."""

    file: str
    folder: str
    run: Run | None = None
    piece: Piece | None = None


def _recognises(source: Source) -> bool:
    return any(_MARK in entry for entry in source.first_entries[:1])


def _read(source: Source) -> Iterator[Run | Piece]:
    for entry in source.entries():
        if _MARK in entry:
            if why := refusal(str(entry[_MARK])):
                raise Unreadable(why)
            continue
        try:
            record = msgspec.convert(entry, Record)
        except (msgspec.ValidationError, OverflowError):
            source.notes[INCOMPLETE_RECORD] += 1
            continue
        source.relays = record.file[-NAME_LENGTH:], record.folder[:NAME_LENGTH]
        if (run := record.run) and run.agent and run.source_id:
            yield make_plausible(run)
        elif (piece := record.piece) and piece.format in _IN_PIECES and abs(piece.revision) < float("inf"):
            yield piece
        else:
            source.notes[INCOMPLETE_RECORD] += 1


def refusal(version: str) -> str | None:
    """Why a push in this version of the format cannot be read, if it cannot."""
    if version in map(str, range(1, VERSION + 1)):
        return None
    return "pushed by a newer Wheelspin: upgrade the server to read it"


FORMAT = Format("pushed", "A push", _recognises, _read)
