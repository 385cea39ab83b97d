"""Store the pieces of runs, which may arrive late, twice or out of order, and build the runs from them."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import zstandard
from django.db import InterfaceError, OperationalError
from django.db.models import F, QuerySet

from ingest import formats, models
from ingest.formats import readings
from ingest.redact import redact_piece, redact_text
from ingest.store import telemetry
from ingest.store.correct import Portion, combine
from ingest.store.database import batches, insert, key_of, unpack, writing
from ingest.store.load import Stored
from ingest.store.owners import handed_to
from ingest.store.save import Origin, Result, is_erased, save
from ingest.trace import Piece, Run
from ingest.trace.limits import Unreadable
from ingest.trace.reading import Reading

log = logging.getLogger(__name__)

NO_CALLS = "no model or tool calls"  # the error of an assembly that more pieces may mend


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


def keep(pieces: Iterable[Piece], origin: Origin) -> dict[str, bool]:
    """Redact and store pieces. Gives, for each run that they belong to, whether they were news."""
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
        for assembly in models.Assembly.objects.filter(key__in=keys):
            if assembly.person_id != (person or handed_to(assembly.key)):
                continue
            with writing():
                for batch in batches(moved[assembly.key]):
                    assembly.pieces.filter(key__in=batch).delete()
                changed = models.Assembly.objects.filter(id=assembly.id)
                changed.update(stale=True, revision=F("revision") + 1)


def _keep(format: str, source_id: str, group: dict[str, _Copy], origin: Origin) -> bool:
    with writing():
        assembly, _ = models.Assembly.objects.get_or_create(
            key=key_of(format, source_id),
            person_id=origin.person or handed_to(key_of(format, source_id)),
            defaults={"format": format, "source_id": source_id, "folder": origin.folder},
        )
        for keys in batches(list(group)):
            rows = assembly.pieces.filter(key__in=keys).values_list("id", "key", *_Copy._fields[:-1])
            known = [(row, key, _Copy(*columns)) for row, key, *columns in rows]
            for key in {key for _, key, copy in known if copy.outdoes(group[key])}:
                del group[key]
            for ids in batches(
                [row for row, key, copy in known if key in group and group[key].outdoes(copy)]
            ):
                models.Piece.objects.filter(id__in=ids).delete()
        if group:
            columns = ("assembly_id", "key", *_Copy._fields)
            insert(models.Piece, columns, [(assembly.id, key, *copy) for key, copy in group.items()])
            models.Assembly.objects.filter(id=assembly.id).update(
                stale=True, revision=F("revision") + 1, file=origin.file
            )
    return bool(group)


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


def assemble(assembly: models.Assembly) -> Stored | Result:
    """Build a run again from all its pieces."""
    if assembly.run and assembly.run.expired and not assembly.stale:
        return Result.KNOWN  # its pieces went with its text
    unchanged = models.Assembly.objects.filter(id=assembly.id, revision=assembly.revision)
    try:
        return _assemble(assembly, unchanged)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:  # one bad trace must not hold up the others
        if not isinstance(error, Unreadable):
            log.exception("Could not assemble the run %s", assembly.source_id)
        unchanged.update(stale=False, error=redact_text(str(error)))
        return Result.KNOWN


def _assemble(assembly: models.Assembly, unchanged: QuerySet[models.Assembly]) -> Stored | Result:
    whole, session = _built(assembly), telemetry.session_of(assembly)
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
        reading = readings.of_whole(assembly.format, run)
        origin = Origin(assembly.file, assembly.folder, assembly.person_id, reading=reading)
        result = save(run, origin, replace=not (expired or assembly.lost_pieces))
        if result is Result.ERASED:
            unchanged.delete()
        elif isinstance(result, Stored):
            unchanged.update(run=result.row, lost_pieces=expired or assembly.lost_pieces)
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
