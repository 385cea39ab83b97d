"""The folders that are followed: those that a user names, or where agents usually keep their logs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ingest.formats import SOURCES
from ingest.sources.walk import NOT_SEARCHED, File, file_at, folder_of, walk


class Folder(NamedTuple):
    root: Path  # which may be one file, and need not exist yet
    logs: tuple[str, ...] = ("*",)  # how the path of a log ends: nothing else is opened
    shallow: bool = False  # what lies in its subfolders is not looked at

    def files(self) -> Iterator[File]:
        return self._own_files() if self.shallow else self.files_at(self.root)

    def _own_files(self) -> Iterator[File]:
        with suppress(OSError):  # such as a folder above it that may not be entered
            for path in (path for name in self.logs for path in self.root.glob(name)):
                # A database's journal lies beside the file that a link leads to.
                yield file_at(Path(os.path.realpath(path)) if path.is_symlink() else path, self.root.name)

    def files_at(self, path: Path) -> Iterator[File]:
        """Its logs at or under a path."""
        if os.path.lexists(path) and NOT_SEARCHED.isdisjoint(path.relative_to(self.root).parts):
            name = folder_of(self.root)
            yield from (f._replace(folder=name) for f in walk(path) if any(map(f.path.match, self.logs)))


def usual_folders() -> list[Folder]:
    """List each once, since a variable may name the default folder."""
    return list(dict.fromkeys(Folder(*usual) for source in SOURCES.values() for usual in source.folders()))
