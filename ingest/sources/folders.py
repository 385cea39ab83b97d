"""The folders that are followed: those that a user names, or where agents usually keep their logs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ingest.formats import SOURCES
from ingest.sources.walk import NOT_SEARCHED, File, file_at, folder_of, walk


class Folder(NamedTuple):
    root: Path  # which may be one file, and need not exist yet
    logs: tuple[str, ...] = ("*",)  # how the path of a log ends: nothing else is opened
    shallow: bool = False  # what lies in its subfolders is not looked at

    def files(self) -> Iterator[File]:
        if self.shallow:
            return (file_at(path, self.root.name) for name in self.logs for path in self.root.glob(name))
        return self.files_at(self.root)

    def files_at(self, path: Path) -> Iterator[File]:
        """Its logs at or under a path."""
        if os.path.lexists(path) and NOT_SEARCHED.isdisjoint(path.relative_to(self.root).parts):
            name = folder_of(self.root)
            yield from (f._replace(folder=name) for f in walk(path) if any(map(f.path.match, self.logs)))


def usual_folders() -> list[Folder]:
    return [Folder(*usual) for source in SOURCES.values() for usual in source.folders()]
