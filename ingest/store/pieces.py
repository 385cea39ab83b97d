"""Runs that arrive in pieces: late, twice or out of order."""

import logging
from collections import defaultdict
from collections.abc import Iterable

import msgspec
import zstandard
from django.db import InterfaceError, OperationalError
from django.db.models import F, QuerySet

from ingest import formats, models
from ingest.redact import redact_piece, redact_text
from ingest.store.database import batches, insert, key_of, unpack, writing
from ingest.store.load import Stored
from ingest.store.save import Origin, Result, save
from ingest.trace import Piece
from ingest.trace.limits import Unreadable

log = logging.getLogger(__name__)


def keep(pieces: Iterable[Piece], origin: Origin) -> dict[str, bool]:
    """Redact and store pieces. Gives, for each run that they belong to, whether they were news."""
    groups: dict[tuple[str, str], dict[str, tuple[float, int, bytes]]] = defaultdict(dict)
    for piece in pieces:
        clean = redact_piece(piece)
        data = msgspec.json.encode(clean)
        group, key = groups[piece.format, clean.source_id], key_of(clean.key)
        version = (piece.revision, len(data), zstandard.compress(data))
        group[key] = max(version, group.get(key, version))
    return {key_of(*run): _keep(*run, group, origin) for run, group in groups.items()}


def _keep(format: str, source_id: str, group: dict[str, tuple[float, int, bytes]], origin: Origin) -> bool:
    with writing():
        assembly, _ = models.Assembly.objects.get_or_create(
            key=key_of(format, source_id),
            person_id=origin.person,
            defaults={"format": format, "source_id": source_id, "folder": origin.folder},
        )
        for keys in batches(list(group)):
            known = assembly.pieces.filter(key__in=keys)
            for key, revision, size in known.values_list("key", "revision", "size"):
                if group[key][:2] <= (revision, size):
                    del group[key]
            known.filter(key__in=[key for key in keys if key in group]).delete()
        if group:
            columns = ("assembly_id", "key", "revision", "size", "data")
            insert(models.Piece, columns, [(assembly.id, key, *version) for key, version in group.items()])
            models.Assembly.objects.filter(id=assembly.id).update(
                stale=True, revision=F("revision") + 1, file=origin.file
            )
    return bool(group)


def assemble(assembly: models.Assembly) -> Stored | Result:
    """Build a run again from all its pieces."""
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
    pieces = [unpack(data, Piece) for data in assembly.pieces.values_list("data", flat=True)]
    run = formats.assemble(pieces) if pieces else None
    with writing():
        # The newest revision must be saved last, so the check and the save share a transaction.
        if not unchanged.update(stale=False, error="" if run else "no model or tool calls") or not run:
            return Result.KNOWN
        # Once its text has expired, its earlier pieces are gone, and late ones can only add to it.
        whole = assembly.run is None or not assembly.run.expired
        result = save(run, Origin(assembly.file, assembly.folder, assembly.person_id), replace=whole)
        if result is Result.ERASED:
            unchanged.delete()
        elif isinstance(result, Stored):
            unchanged.update(run=result.row)
    return result
