"""The files under the paths that a user names, and inside the archives among them."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ingest import formats
from ingest.formats.values import digest
from ingest.unpack import is_archive, unpack

# They hold thousands of files and no traces, so each is accounted for as one.
NOT_SEARCHED = {".git", "node_modules"}
_ARCHIVE_SUFFIXES = re.compile(r"(\.(zip|tar|t?gz|t?xz|tzst|zstd?|t?bz2|jsonl?))+$", re.IGNORECASE)
_LOGINS = {"auth.json", "mcp-auth.json", ".credentials.json", "oauth_creds.json", "mcp-oauth-tokens.json"}


class File(NamedTuple):
    path: Path
    name: str  # as it was imported
    folder: str  # the project of runs that name none
    stamp: str = ""
    size: int = 0
    problem: str | None = None  # why it cannot be opened
    changed_at: float = 0


def folder_of(root: Path) -> str:
    return (root if root.is_dir() else root.parent).resolve().name


def walk(root: Path) -> Iterator[File]:
    """Every file at or under `root`, in order of name. Links are followed, but to no folder twice."""
    folder = folder_of(root)
    seen = set()
    waiting = [root]
    while waiting:
        path = waiting.pop()
        if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises where it has no permission)
            yield file_at(path, folder)
        elif path.name in NOT_SEARCHED and path != root:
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
    stamp = digest(os.fsencode(path.absolute()), changes, status.st_ctime_ns, formats.VERSION)
    problem = None if stat.S_ISREG(status.st_mode) else "not an ordinary file"
    if path.name in _LOGINS:
        problem = "an agent's login, which is never opened"
    return File(path, path.as_posix(), folder, stamp, status.st_size, problem, status.st_mtime)


def opened(file: File, scratch: Path) -> Iterator[File]:
    """The file itself or, for an archive, its members, written to `scratch` one by one."""
    try:
        packed = not file.problem and is_archive(file.path)
    except OSError as error:
        packed, file = False, file._replace(problem=error.strerror)
    if not packed:
        yield file
        return
    folder = _ARCHIVE_SUFFIXES.sub("", file.name.rpartition("/")[2]) or file.folder
    empty = True
    for path, name, problem in unpack(file.path, file.name, scratch):
        empty = False
        yield File(path or file.path, name, folder, size=path.stat().st_size if path else 0, problem=problem)
    if empty:
        yield file._replace(problem="empty archive")
