"""What a server has accepted from each file of this machine. It holds hashes, and no text of a trace."""

import hashlib
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from ingest.formats.readings import versions_for
from ingest.sources.push.delta import Marks


class Receipt(Struct):
    stamp: str = ""  # of the file, and of the projects that were excluded
    skipped: list[tuple[str, str]] = []  # names and reasons; an archive can have several
    runs: dict[str, Marks] = {}
    pieces: set[int] = set()
    # The projects that its runs in pieces belong to, which their other files may not tell.
    projects: dict[str, str] = {}
    # By the name of each source that read it, and "" if any of it was skipped: `readings.versions_for` then.
    versions: dict[str, str] = {}

    def is_for(self, stamp: str) -> bool:
        """Tell whether the file was read as it is now, by the readers that there are now."""
        is_current = all(versions_for(name) == versions for name, versions in self.versions.items())
        return self.stamp == stamp and bool(self.versions) and is_current


class Receipts:
    def __init__(self, folder: Path, server: str, token: str) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        name = hashlib.sha256(f"{server} {token}".encode()).hexdigest()[:32]
        self.database = sqlite3.connect(folder / f"{name}.sqlite3", timeout=60)
        self.database.execute("CREATE TABLE IF NOT EXISTS receipts (path BLOB PRIMARY KEY, receipt BLOB)")

    def of(self, path: Path) -> Receipt:
        row = self.database.execute("SELECT receipt FROM receipts WHERE path = ?", [_key(path)]).fetchone()
        return msgspec.msgpack.decode(row[0], type=Receipt) if row else Receipt()

    def keep(self, receipts: Mapping[Path, Receipt]) -> None:
        rows = [(_key(path), msgspec.msgpack.encode(receipt)) for path, receipt in receipts.items()]
        with self.database:
            self.database.executemany("REPLACE INTO receipts VALUES (?, ?)", rows)

    def forget(self, paths: Iterable[Path]) -> None:
        self.keep(dict.fromkeys(paths, Receipt()))

    def close(self) -> None:
        self.database.close()


def _key(path: Path) -> bytes:
    return bytes(path.absolute())
