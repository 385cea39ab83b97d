"""Store the pieces of runs, which may arrive late, twice or out of order, and build the runs from them."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import msgspec
import zstandard
from django.db import InterfaceError, OperationalError
from django.db.models import F, QuerySet

from ingest import formats, models
from ingest.formats import readings
from ingest.redact import redact_piece, redact_text
from ingest.store import held, telemetry
from ingest.store.amending import Amender
from ingest.store.correct import Portion, combine
from ingest.store.database import batches, execute, insert, key_of, select, slots, unpack, writing
from ingest.store.extending import Extended
from ingest.store.load import Stored
from ingest.store.owners import handed_to
from ingest.store.save import Origin, Result, is_erased, save
from ingest.trace import Piece, Run
from ingest.trace.comparing import copy_from
from ingest.trace.limits import Unreadable
from ingest.trace.reading import Reading

log = logging.getLogger(__name__)

NO_CALLS = "no model or tool calls"  # the error of an assembly that more pieces may mend


class News(IntEnum):
    """What pieces told the store. It is false if they told nothing."""

    NONE = 0
    PIECES = 1
    RUN = 2  # the first of their run


class _Copy(NamedTuple):
    """The columns of a stored piece. Of one version's copies, the one that sorts last is the best."""

    revision: float
    reader_version: int
    redaction_version: int
    size: int
    data: bytes = b""

    @property
    def versions(self) -> tuple[int, int]:
        return self.reader_version, self.redaction_version

    def outdoes(self, other: "_Copy") -> bool:
        """Tell whether `other` has nothing to add. An older reading of a later revision has."""
        return self.versions >= other.versions and self[:-1] >= other[:-1]


_COPIES = f"SELECT id, key, {', '.join(_Copy._fields[:-1])} FROM ingest_piece WHERE assembly_id = %s"
_CHANGED = "UPDATE ingest_assembly SET stale = %s, revision = revision + 1, file = %s WHERE id = %s"


def keep(pieces: Iterable[Piece], origin: Origin) -> dict[str, News]:
    """Redact and store pieces. Gives their news, by the key of each assembly that they belong to."""
    groups: dict[tuple[str, str], dict[str, _Copy]] = defaultdict(dict)
    moved: dict[str, list[str]] = defaultdict(list)
    for piece in pieces:
        clean = redacted(piece)
        data = msgspec.json.encode(clean)
        group, key = groups[piece.format, clean.source_id], key_of(clean.key)
        reading = origin.reading or readings.current(piece.format)
        copy = _Copy(piece.revision, *reading.versions, len(data), zstandard.compress(data))
        group[key] = max(copy, group.get(key, copy))
        if piece.formerly and piece.formerly != (piece.format, clean.source_id):
            moved[key_of(*piece.formerly)].append(key)
    news = {key_of(*run): _keep(*run, group, origin) for run, group in groups.items()}
    _forget(moved, origin.person)
    return news


def redacted(piece: Piece) -> Piece:
    """Give a piece as it is stored."""
    formerly = piece.formerly and (piece.formerly[0], redact_text(piece.formerly[1]))
    return msgspec.structs.replace(redact_piece(piece), formerly=formerly)


def _forget(moved: dict[str, list[str]], person: int | None) -> None:
    """Take pieces from the assemblies, given by key, where an older reader had put them."""
    for keys in batches(list(moved)):
        for assembly in select(models.Assembly, f"key IN {slots(keys)}", *keys):
            if assembly.person_id != (person or handed_to(assembly.key)):
                continue
            with writing():
                for batch in batches(moved[assembly.key]):
                    assembly.pieces.filter(key__in=batch).delete()
                changed = models.Assembly.objects.filter(id=assembly.id)
                changed.update(stale=True, revision=F("revision") + 1)


def _keep(format: str, source_id: str, group: dict[str, _Copy], origin: Origin) -> News:
    """Store one run's pieces. It is plain SQL, as a batch may bring a piece each for hundreds of runs."""
    key = key_of(format, source_id)
    with writing():
        person = origin.person or handed_to(key)
        ids = dict(execute("SELECT person_id, id FROM ingest_assembly WHERE key = %s", key))
        about = {"format": format, "source_id": source_id, "folder": origin.folder}
        assembly = ids.get(person) or models.Assembly.objects.create(key=key, person_id=person, **about).id
        for keys in batches(list(group)):
            rows = execute(f"{_COPIES} AND key IN {slots(keys)}", assembly, *keys)
            known = [(row, piece, _Copy(*columns)) for row, piece, *columns in rows]
            for piece in {piece for _, piece, copy in known if copy.outdoes(group[piece])}:
                del group[piece]
            outdone = [row for row, piece, copy in known if piece in group and group[piece].outdoes(copy)]
            for batch in batches(outdone):
                models.Piece.objects.filter(id__in=batch).delete()
        if not group:
            return News.NONE
        columns = ("assembly_id", "key", *_Copy._fields)
        insert(models.Piece, columns, [(assembly, piece, *copy) for piece, copy in group.items()])
        execute(_CHANGED, True, origin.file, assembly)
    return News.PIECES if person in ids else News.RUN


def absorb(assembly: models.Assembly, other: models.Assembly) -> None:
    """Delete a second assembly of the same run, and keep its pieces in the first. Call it while `writing`."""
    by_versions: dict[tuple[int, int], dict[str, _Copy]] = defaultdict(dict)
    for key, *columns, data in other.pieces.values_list("key", *_Copy._fields):
        copy = _Copy(*columns)._replace(data=bytes(data))
        by_versions[copy.versions][key] = copy
    other.delete()
    origin = Origin(assembly.file, assembly.folder, assembly.person_id)
    for group in by_versions.values():
        _keep(assembly.format, assembly.source_id, group, origin)


def assemble(assembly: models.Assembly, may_grow: bool = False) -> Stored | Extended | Result:
    """Bring a run up to date with its pieces. One that `may_grow` is held in memory for the next time."""
    if not assembly.stale and assembly.run and assembly.run.expired:
        return Result.KNOWN  # its pieces went with its text
    try:
        if not (may_grow and (kept := held.take(assembly))):
            return _assemble(assembly, _built(assembly))
        # A first build takes long. Were the pieces that came meanwhile left out, it might never be saved.
        if newer := select(models.Assembly, "id = %s AND revision > %s", assembly.id, assembly.revision):
            [assembly] = newer
            if not kept.catch_up(assembly.id):
                return _assemble(assembly, _built(assembly))
        result = _assemble(assembly, kept.run, kept.amender)
        if result is not Result.ERASED:
            held.put_back(assembly, kept)
        return result
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:  # one bad trace must not hold up the others
        if not isinstance(error, Unreadable):
            log.exception("Could not assemble the run %s", assembly.source_id)
        _unchanged(assembly).update(stale=False, error=redact_text(str(error)))
        return Result.KNOWN


def _unchanged(assembly: models.Assembly) -> QuerySet[models.Assembly]:
    return models.Assembly.objects.filter(id=assembly.id, revision=assembly.revision)


def _assemble(
    assembly: models.Assembly, whole: Run | None, amender: Amender | None = None
) -> Stored | Extended | Result:
    unchanged, session = _unchanged(assembly), telemetry.session_of(assembly)
    untold = telemetry.untold(whole, session, assembly.person_id) if whole and session else None
    run = untold.run if untold else whole
    with writing():
        # The newest revision must be saved last, so the check and the save share a transaction.
        if not unchanged.update(stale=False, error="" if whole else NO_CALLS):
            return Result.KNOWN
        if whole and session and is_erased(Run(whole.agent, session), assembly.person_id):
            unchanged.delete()
            return Result.ERASED
        # Once its text has expired, its earlier pieces are gone, and late ones can only add to it.
        expired = unchanged.filter(run__expired=True).exists()
        if untold:
            telemetry.finish_counts(untold.outputs)
        if not run:
            if not (expired or assembly.lost_pieces):
                _withdraw(assembly, whole, untold and untold.log)
            return Result.KNOWN
        origin = Origin(assembly.file, assembly.folder, assembly.person_id)
        has_all = not (expired or assembly.lost_pieces)
        if amender and has_all:
            result = amender.save(run, origin)
        else:
            reading = readings.of_whole(assembly.format, run)
            result = save(copy_from(run), origin._replace(reading=reading), replace=has_all)
        if result is Result.ERASED:
            unchanged.delete()
        elif not isinstance(result, Result):
            unchanged.update(run=result.row, lost_pieces=not has_all)
        elif expired:
            assembly.pieces.all().delete()
    return result


def _withdraw(assembly: models.Assembly, whole: Run | None, log: models.Run | None) -> None:
    """Give up the run that the pieces once made. If a log tells it all, they expire and go with that log."""
    if whole and log:
        own = models.Run.objects.filter(key=key_of(whole.agent, whole.source_id), person=assembly.person_id)
        models.Assembly.objects.filter(id=assembly.id).update(run=log)
    else:
        own = models.Run.objects.filter(assemblies=assembly, global_keys=False)
    own.update(withdrawn=True)


def _built(assembly: models.Assembly) -> Run | None:
    """Build a run from the newest reading of each piece, and add what only their later revisions have."""
    rows = assembly.pieces.order_by("reader_version", "redaction_version").values_list("key", "data")
    pieces = [(key, unpack(data, Piece)) for key, data in rows]
    newest, latest = dict(pieces), dict(reversed(pieces))  # an older reading is kept only if it is later
    run = formats.assemble([*newest.values()]) if pieces else None
    if run and len(pieces) > len(newest) and (longer := formats.assemble([*latest.values()])):
        return combine(longer, [Portion(Reading(version=0))], run, readings.of_whole(assembly.format, run))[0]
    return run
