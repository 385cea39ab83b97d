"""Tell the imports that a process is reading from those whose process has died.

Such a process has a scratch folder, and holds a lock on a file in it. The system frees that however it ends.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.db import connection
from django.db.models import Q
from django.utils import timezone

from ingest.models import Import
from ingest.models.imports import INTERRUPTED, Status
from ingest.store import writing

# With PostgreSQL, a command may run on another machine, whose locks cannot be seen. None takes this long.
_LONGEST_ELSEWHERE = timedelta(days=1)
_WHAT_NEXT: dict[str, str] = {
    Import.Source.COMMAND: "import it again to read the rest",
    Import.Source.WATCH: "`serve` reads the rest when it next follows this folder",
}


def scratch_of(arrival: Import) -> Path:
    """Give the folder in which this process unpacks, while it is `running` this import."""
    return _root() / f"import-{arrival.id}-{os.getpid()}"


@contextmanager
def running(arrival: Import, shown: bool = True) -> Iterator[None]:
    """Read an import in this process. One that is `shown` is saved as running, until its caller ends that."""
    with ExitStack() as held:
        with writing():
            if shown:
                arrival.status, arrival.error = Status.RUNNING, ""
                arrival.save(update_fields=["status", "error"] if arrival.pk else None)
            folder = scratch_of(arrival)
            folder.mkdir(parents=True, exist_ok=True)
            held.callback(shutil.rmtree, folder, ignore_errors=True)
            locks.lock(held.enter_context((folder / "lock").open("wb")), locks.LOCK_EX)
        yield


def mark_interrupted() -> None:
    """Mark the imports that no process reads any more, and delete what they had unpacked."""
    if any(_abandoned()):
        with writing():  # now none is between its start and its lock
            arrivals, folders = _abandoned()
            for arrival in arrivals:
                interrupt(arrival)
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


def interrupt(arrival: Import) -> None:
    error = f"{INTERRUPTED}: {_WHAT_NEXT[arrival.source]}"
    Import.objects.filter(id=arrival.id).update(status=Status.FAILED, error=error, finished_at=timezone.now())


def _abandoned() -> tuple[list[Import], list[Path]]:
    folders = {folder: int(folder.name.split("-")[1]) for folder in _root().glob("import-[0-9]*-*")}
    dead = [folder for folder in folders if not _is_locked(folder)]
    alive = [arrival for folder, arrival in folders.items() if folder not in dead]
    found = Import.objects.filter(status=Status.RUNNING, source__in=_WHAT_NEXT).exclude(id__in=alive)
    if connection.vendor != "sqlite":
        old = Q(source=Import.Source.COMMAND, created_at__lt=timezone.now() - _LONGEST_ELSEWHERE)
        found = found.filter(Q(id__in=folders.values()) | old)
    return list(found), dead


def _is_locked(folder: Path) -> bool:
    try:
        with (folder / "lock").open("rb") as file:
            return not locks.lock(file, locks.LOCK_SH | locks.LOCK_NB)
    except FileNotFoundError:
        return False


def _root() -> Path:
    return Path(settings.DATA_FOLDER, "scratch")
