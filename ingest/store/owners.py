"""Whose a log is that no person sent: nobody's, unless its run or its folder was handed over.

Only commands on the server's own machine ask. What a person sends is always theirs, whatever its id.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from django.db.models import QuerySet

from ingest.models import Handover, Import, Run
from ingest.store.database import execute, writing

_LOCAL = (Import.Source.COMMAND, Import.Source.WATCH)


def handed_to(key: str, parent_key: str = "") -> int | None:
    """Give the person who was handed this run or assembly. A new subagent goes with its parent."""
    found = dict(execute("SELECT key, person_id FROM ingest_handover WHERE key IN (%s, %s)", key, parent_key))
    if found and key not in found:
        with writing():  # so that its own subagents follow
            handover, _ = Handover.objects.get_or_create(key=key, defaults={"person_id": found[parent_key]})
        return handover.person_id
    return found.get(key)


def folders_of(imports: QuerySet[Import]) -> dict[Path, int | None]:
    """Give the folders of this machine that these imports read or watch, each with its first one's person."""
    owners: dict[Path, int | None] = {}
    rows = imports.filter(source__in=_LOCAL).order_by("id").values_list("name", "folders", "person")
    for name, folders, person in rows:
        for path in [name, *name.split(", ")] if folders is None else folders:
            if os.path.isabs(path) and os.path.isdir(path):  # noqa: PTH112, PTH117 (`Path` raises on a long name)
                owners.setdefault(Path(path).resolve(), person)
    return owners


def handed_folders() -> dict[Path, int | None]:
    # Most stores have none, and this is asked at every change of a followed log.
    if not execute(
        "SELECT 1 FROM ingest_import WHERE person_id IS NOT NULL AND source IN (%s, %s) LIMIT 1", *_LOCAL
    ):
        return {}
    return folders_of(Import.objects.exclude(person=None))


def owner_of(paths: Iterable[Path], folders: Mapping[Path, int | None]) -> int | None:
    """Give the one person in whose folders all these paths lie. The nearest folder counts."""
    owners = set()
    for path in paths if folders else ():
        real = Path(os.path.realpath(path))
        owners.add(next((folders[each] for each in (real, *real.parents) if each in folders), None))
    return owners.pop() if len(owners) == 1 else None


def present_id(run_id: int) -> int:
    """Give the id of the run that this one was merged into as it was handed over, or else its own."""
    merged = Handover.objects.filter(former_id=run_id).first()
    if merged is None or Run.objects.filter(id=run_id).exists():
        return run_id
    ids = Run.objects.filter(key=merged.key, person=merged.person_id).values_list("id", flat=True)
    return ids.first() or run_id
