"""The files under the paths that a user names, and the account that an import gives of each."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ingest import formats
from ingest.models import Import, ImportedFile
from ingest.redact import redact_text
from ingest.store import key_of, writing
from ingest.store.database import batches

# They hold thousands of files and no traces, so each is accounted for as one.
_NOT_SEARCHED = {".git", "node_modules"}
ERASED_NAME = "(deleted)"
_ACCOUNT = ("stamp", "result", "reason", "format", "runs", "changed_runs", "notes", "latest")


class File(NamedTuple):
    path: Path
    name: str  # as it was imported
    folder: str  # the project of runs that name none
    stamp: str = ""
    size: int = 0
    problem: str | None = None  # why it cannot be opened


def walk(root: Path) -> Iterator[File]:
    """Every file at or under `root`, in order of name. Links are followed, but to no folder twice."""
    folder = (root if root.is_dir() else root.parent).resolve().name
    seen = set()
    waiting = [root]
    while waiting:
        path = waiting.pop()
        if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises where it has no permission)
            yield file_at(path, folder)
        elif path.name in _NOT_SEARCHED and path != root:
            yield File(path, path.as_posix(), folder, problem="a folder that holds no traces")
        elif (real := path.resolve()) not in seen:
            seen.add(real)
            try:
                waiting += sorted(path.iterdir(), reverse=True)
            except OSError as error:
                yield File(path, path.as_posix(), folder, problem=error.strerror)


def file_at(path: Path, folder: str) -> File:
    try:
        status = path.stat()
        # A SQLite store can change in its journal alone.
        journal = path.with_name(path.name + "-wal")
        changes = [
            (each.st_size, each.st_mtime_ns)
            for each in (status, journal.stat() if journal.exists() else status)
        ]
    except OSError as error:
        return File(path, path.as_posix(), folder, problem=error.strerror)
    stamp = key_of(os.fsencode(path.absolute()), changes, status.st_ctime_ns, formats.VERSION)
    problem = None if stat.S_ISREG(status.st_mode) else "not an ordinary file"
    return File(path, path.as_posix(), folder, stamp, status.st_size, problem)


def skipped(name: str, reason: str, stamp: str = "") -> ImportedFile:
    return ImportedFile(name=name, stamp=stamp, result=ImportedFile.Result.SKIPPED, reason=reason)


def erased_name(name: str) -> str:
    """What stands for the name of a file whose runs were all deleted."""
    return f"{ERASED_NAME} {key_of(redact_text(name))[:8]}"


def unchanged(files: Sequence[File]) -> dict[str, list[ImportedFile]]:
    """By stamp, new accounts of the files that were read before as they are now. An archive has several."""
    accounts: dict[str, dict[str, ImportedFile]] = {}
    for stamps in batches([file.stamp for file in files if file.stamp]):
        for old in ImportedFile.objects.filter(stamp__in=stamps, latest=True).order_by("id"):
            new = ImportedFile(name=old.name, **{name: getattr(old, name) for name in _ACCOUNT})
            if new.result == ImportedFile.Result.READ:
                new.result, new.changed_runs = ImportedFile.Result.KNOWN, 0
            accounts.setdefault(old.stamp, {})[old.name] = new
    return {stamp: list(by_name.values()) for stamp, by_name in accounts.items()}


def record(arrival: Import, accounts: Iterable[ImportedFile]) -> None:
    """A later account of a name replaces an earlier one."""
    by_key = {}
    for account in accounts:
        account.arrival = arrival
        account.name, account.reason = redact_text(account.name), redact_text(account.reason)
        account.name_key = key_of(account.name, arrival.person_id)
        by_key[account.name_key] = account
    for keys in batches(list(by_key)):
        with writing():
            ImportedFile.objects.filter(name_key__in=keys, latest=True).update(latest=False)
            ImportedFile.objects.bulk_create(
                [by_key[key] for key in keys],
                update_conflicts=True,
                unique_fields=["arrival", "name_key"],
                update_fields=_ACCOUNT,
            )


def stamp_members(arrival: Import, names: Sequence[str], stamp: str) -> None:
    """Once all of an archive is read, its members take its stamp, so that it is not unpacked again."""
    with writing():
        for keys in batches([key_of(redact_text(name), arrival.person_id) for name in names]):
            arrival.files.filter(name_key__in=keys).update(stamp=stamp)
