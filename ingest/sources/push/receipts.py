"""What a server has accepted from each file of this machine. It holds hashes and names, and no step."""

import hashlib
import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from ingest.formats.readings import versions_for
from ingest.sources.push.delta import Marks


class SentRun(Struct, frozen=True, array_like=True):
    """A run, and the file that it was sent from."""

    mark: str
    source_id: str
    file: str  # as the server knows it
    path: bytes
    key: str  # in `Receipt.runs`; empty for a run in pieces

    @property
    def place(self) -> Path:
        return Path(os.fsdecode(self.path))


class Upload(Struct):
    """An upload of which it is not yet known whether its runs were stored."""

    runs: list[SentRun]
    arrival: int = 0  # the id of its import on the server
    failure: str = ""  # why the server did not take it


class Receipt(Struct):
    stamp: str = ""  # of the file, and of the projects that were excluded
    skipped: list[tuple[str, str]] = []  # names and reasons; an archive can have several
    runs: dict[str, Marks] = {}
    pieces: set[int] = set()
    # The projects that its runs in pieces belong to, which their other files may not tell.
    projects: dict[str, str] = {}
    # By the name of each source that read it, and "" if any of it was skipped: `readings.versions_for` then.
    versions: dict[str, str] = {}
    deleted: list[SentRun] = []  # on the server. They are sent again only when the file changes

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
        self.database.execute("CREATE TABLE IF NOT EXISTS uploads (id INTEGER PRIMARY KEY, upload BLOB)")

    def of(self, path: Path) -> Receipt:
        row = self.database.execute("SELECT receipt FROM receipts WHERE path = ?", [_key(path)]).fetchone()
        return msgspec.msgpack.decode(row[0], type=Receipt) if row else Receipt()

    def keep(self, receipts: Mapping[Path, Receipt], upload: Upload | None) -> None:
        with self.database:
            self._write(receipts)
            if upload:
                self.database.execute(
                    "INSERT INTO uploads VALUES (NULL, ?)", [msgspec.msgpack.encode(upload)]
                )

    def unconfirmed(self) -> list[tuple[int, Upload]]:
        rows = self.database.execute("SELECT id, upload FROM uploads ORDER BY id")
        return [(number, msgspec.msgpack.decode(data, type=Upload)) for number, data in rows]

    def settle(self, upload: int, refused: Mapping[SentRun, bool]) -> None:
        """Forget an upload, and that these of its runs were sent. Each comes with whether it was deleted."""
        receipts = {place: self.of(place) for place in {run.place for run in refused}}
        for run, is_deleted in refused.items():
            receipt = receipts[run.place]
            receipt.runs.pop(run.key, None)
            if not run.key:
                receipt.pieces.clear()
            if is_deleted:
                receipt.deleted.append(run)
            else:
                receipt.stamp = ""
        with self.database:
            self._write(receipts)
            self.database.execute("DELETE FROM uploads WHERE id = ?", [upload])

    def _write(self, receipts: Mapping[Path, Receipt]) -> None:
        rows = [(_key(path), msgspec.msgpack.encode(receipt)) for path, receipt in receipts.items()]
        self.database.executemany("REPLACE INTO receipts VALUES (?, ?)", rows)

    def close(self) -> None:
        self.database.close()


def _key(path: Path) -> bytes:
    return bytes(path.absolute())
