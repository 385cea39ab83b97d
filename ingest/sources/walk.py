"""The files under the paths that a user names, and inside the archives among them."""

import os
import re
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ingest import formats
from ingest.formats.shared.values import hash_of
from ingest.sources.unpack import is_archive, unpack
from ingest.sources.unpack.tree import placed

# They hold thousands of files and no traces, so each is accounted for as one.
NOT_SEARCHED = {".git", "node_modules"}
_ARCHIVE_SUFFIXES = re.compile(r"(\.(zip|tar|t?gz|t?xz|tzst|zstd?|t?bz2|jsonl?))+$", re.IGNORECASE)
_SOURCES = formats.SOURCES.values()
_LOGINS = {name for source in _SOURCES for name in source.logins}
# A log of lines is read alone, unless its source says otherwise. Any other file may need those near it.
_NEEDING = "|".join(source.needs_neighbours for source in _SOURCES if source.needs_neighbours)
_NEEDS_NEIGHBOURS = re.compile(rf"(?:^|/)(?:{_NEEDING})|(?<!\.jsonl)(?<!\.zst)(?<!\.gz)\Z")
_STAMP_FORM = 2  # part of every stamp in stores and push receipts, so another would have all read again
_NO_TRACES = "a folder that holds no traces"
_LOGIN = "an agent's login, which is never opened"


class File(NamedTuple):
    path: Path
    name: str  # as it was imported
    folder: str  # the project of runs that name none
    stamp: str = ""
    size: int = 0
    problem: str | None = None  # why it cannot be opened
    changed_at: float = 0
    unpacked: bool = False
    in_company: bool = False  # unpacked beside its neighbours, whose readers may need it
    damage: str | None = None  # why only its beginning could be unpacked

    def damage_told(self, was_read: bool) -> str:
        """Say why it is not whole, and whether its beginning was of use."""
        kept = "its beginning was read" if was_read else "nothing of it could be read"
        return f"{self.damage}, within this file; {kept}"

    def discard(self) -> None:
        """Free the disk of an unpacked file that has been read."""
        if self.unpacked and not self.in_company:
            self.path.unlink()


def folder_of(root: Path) -> str:
    return (root if root.is_dir() else root.parent).resolve().name


def walk(root: Path) -> Iterator[File]:
    """List every file at or under `root`, by name. Links are followed, but to no folder twice."""
    folder = folder_of(root)
    seen = set()
    waiting = [root]
    for source in _SOURCES:
        if (name := source.brings.get(root.name)) and root.with_name(name).exists():
            waiting.append(root.with_name(name))
    while waiting:
        path = waiting.pop()
        if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises where it has no permission)
            yield _counted_once(file_at(path, folder), root)
        elif path.name in NOT_SEARCHED and path != root:
            yield File(path, path.as_posix(), folder, problem=_NO_TRACES)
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
    stamp = hash_of(os.fsencode(path.absolute()), changes, status.st_ctime_ns, _STAMP_FORM)
    problem = None if stat.S_ISREG(status.st_mode) else "not an ordinary file"
    if path.name in _LOGINS:
        problem = _LOGIN
    return File(path, path.as_posix(), folder, stamp, status.st_size, problem, status.st_mtime)


def opened(file: File, scratch: Path) -> Iterator[File]:
    """The file itself or, for an archive, its members in `scratch`. Those in company come last."""
    try:
        packed = not file.problem and is_archive(file.path)
    except OSError as error:
        packed, file = False, file._replace(problem=error.strerror)
    if not packed:
        yield file
        return
    empty = True
    for member in _members(file, scratch):
        empty = False
        yield member
    if empty:
        yield file._replace(problem="empty archive")


def _members(archive: File, scratch: Path) -> Iterator[File]:
    folder = _ARCHIVE_SUFFIXES.sub("", archive.name.rpartition("/")[2]) or archive.folder
    root = Path(tempfile.mkdtemp(dir=scratch))
    company: list[File] = []
    unsearched: set[str] = set()
    for path, name, problem in unpack(archive.path, archive.name, scratch):
        inside = name[len(archive.name) + 1 :]
        parts = inside.split("/")
        if not path:
            company.append(File(archive.path, name, folder, problem=problem))
        elif depth := next((n for n, part in enumerate(parts[:-1], 1) if part in NOT_SEARCHED), 0):
            path.unlink()
            unsearched.add("/".join([archive.name, *parts[:depth]]))
        elif parts[-1] in _LOGINS:
            path.unlink()
            company.append(File(archive.path, name, folder, problem=_LOGIN))
        else:
            member = File(path, name, folder, size=path.stat().st_size, unpacked=True, damage=problem)
            if inside and _NEEDS_NEIGHBOURS.search(inside):
                company.append(member._replace(path=placed(path, inside, root), in_company=True))
            else:
                yield member
    for member in sorted(company, key=lambda member: (not member.in_company, member.name)):
        yield _counted_once(member, root)
    yield from (File(archive.path, name, folder, problem=_NO_TRACES) for name in sorted(unsearched))


def _counted_once(file: File, root: Path) -> File:
    """Skip a file whose run another file under `root` tells."""
    for source in _SOURCES:
        if not file.problem and source.told_elsewhere and (reason := source.told_elsewhere(file.path, root)):
            return file._replace(stamp="", problem=reason)
    return file
