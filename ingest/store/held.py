"""Hold in memory the assemblies that grew lately, so that a batch of pieces costs only what it adds."""

from threading import Lock

from msgspec.structs import replace

from ingest import formats, models
from ingest.formats import readings
from ingest.formats.shared.plausible import make_plausible
from ingest.formats.shared.source import Assembler
from ingest.store.amending import Amender
from ingest.store.database import execute, unpack
from ingest.trace import Piece, Run
from ingest.trace.comparing import common_start, copy_from
from ingest.trace.limits import MB

MOST_BYTES = 100 * MB  # of all together, which leaves a worker room to analyse the largest
MOST_ASSEMBLIES = 200  # more than are likely to grow at once
_BYTES_A_PIECE = 3000  # beyond its text: its span, its steps, and what lets an assembler go back

_NEW = "SELECT id, key, size, data FROM ingest_piece WHERE assembly_id = %s AND id > %s ORDER BY id"
_KNOWN = "SELECT COUNT(*), COALESCE(SUM(id), 0) FROM ingest_piece WHERE assembly_id = %s AND id <= %s"


class Held:
    """What was made of an assembly's pieces, up to one of their rows. A later row has a higher id."""

    def __init__(self, assembler: Assembler, reader: str) -> None:
        self.amender = Amender(reader)
        self.run: Run | None = (
            None  # it shares its steps and calls with the next, so they must not be altered
        )
        self.size = 0  # about the bytes that it takes
        self._assembler = assembler
        self._built: Run | None = None  # as the assembler gave it, before it was made plausible
        self._rows: dict[str, int] = {}  # the id of each piece's, by its key
        self._last = self._sum = 0  # of those ids

    def catch_up(self, assembly: int) -> bool:
        """Add the new pieces. Gives False, and is of no more use, if one has gone or is stored twice."""
        rows = execute(_NEW, assembly, self._last)
        for row, key, size, _ in rows:
            self.size += 0 if key in self._rows else size + _BYTES_A_PIECE
            self._sum += row - self._rows.get(key, 0)
            self._rows[key] = self._last = row
        if execute(_KNOWN, assembly, self._last) != [(len(self._rows), self._sum)]:
            return False
        if rows:
            built = self._assembler.add([unpack(data, Piece) for *_, data in rows])
            self.run, self._built = built and self._plausible(built), built
        return True

    def _plausible(self, built: Run) -> Run:
        if not (self.run and self._built):
            return make_plausible(copy_from(built))
        step, call = (
            common_start(built.steps, self._built.steps),
            common_start(built.calls, self._built.calls),
        )
        end = make_plausible(copy_from(built, step, call))
        return replace(end, steps=self.run.steps[:step] + end.steps, calls=self.run.calls[:call] + end.calls)


_held: dict[object, Held] = {}  # the one that was used last is the last
_lock = Lock()


def take(assembly: models.Assembly) -> Held | None:
    """Give an assembly as its pieces now are, if they can be added one by one. `put_back` holds it again."""
    with _lock:
        held = _held.pop(_key(assembly), None)
    if held and held.catch_up(assembly.id):
        return held
    begin = formats.SOURCES[assembly.format].assembler
    held = Held(begin(assembly.source_id), assembly.format) if begin else None
    return held if held and held.catch_up(assembly.id) else None


def put_back(assembly: models.Assembly, held: Held) -> None:
    """Hold an assembly, and let go of those that were used longest ago until all fit."""
    with _lock:
        if held.size <= MOST_BYTES:
            _held[_key(assembly)] = held
        size = sum(each.size for each in _held.values())
        while size > MOST_BYTES or len(_held) > MOST_ASSEMBLIES:
            size -= _held.pop(next(iter(_held))).size


def _key(assembly: models.Assembly) -> object:
    """A restored store can use an id again, and new rules redact the pieces where they lie."""
    return assembly.id, assembly.created_at, assembly.source_id, readings.current(assembly.format)
