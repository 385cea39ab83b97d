"""Tell whether the SQLite store is damaged, and put a new file in its place."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone

from insights.disk.staging import staged

EMPTY = "the file is empty"
MIGRATION_LOCK = "migration.lock"  # in the data folder, from the first command on
_PARTS = ("-wal", "-shm", "-journal", "")  # the journals first, so that none is left beside a new file


def store_file() -> Path:
    return Path(connection.settings_dict["NAME"])


def shows_in(error: BaseException) -> bool:
    """Tell whether this is SQLite's complaint about a damaged file."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the rest tells which kind of it
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error) == "unsupported file format"


def advice(cause: object) -> str:
    return (
        f"the store {store_file()} is damaged ({cause}). `wheelspin restore --force BACKUP` sets it aside "
        "and restores a backup. Without one, move the file away, with any -wal and -shm beside it, and "
        "import the logs again"
    )


def find() -> str | None:
    """Read the whole store, unchanged, and say what is wrong. None for a sound one, and PostgreSQL."""
    if connection.vendor != "sqlite" or not store_file().exists():
        return None
    if not store_file().stat().st_size:
        return EMPTY if was_opened() else None
    try:
        with closing(sqlite3.connect(_read_only(), uri=True)) as database:
            [verdict] = database.execute("PRAGMA integrity_check(1)").fetchone()
    except UnicodeDecodeError:  # SQLite's complaint quotes the garbage
        return "its schema is malformed"
    except sqlite3.Error as error:
        if not shows_in(error):
            raise OSError(f"the store {store_file()} cannot be checked: {error}") from error
        return str(error)
    return None if verdict == "ok" else "it fails SQLite's integrity check"


def was_opened() -> bool:
    """Tell whether the store has been in use. An empty file, which SQLite takes for new, is then damage."""
    return (Path(settings.DATA_FOLDER) / MIGRATION_LOCK).exists()


def _read_only() -> str:
    """Give the address by which to read the store. With no journal, it is opened so as to make none."""
    path = store_file().absolute()
    has_journal = path.stat().st_size and Path(f"{path}-wal").exists()
    return f"{path.as_uri()}?{'mode=ro' if has_journal else 'immutable=1'}"


@contextmanager
def _using(**changes: Any) -> Iterator[None]:
    usual = {name: connection.settings_dict[name] for name in changes}
    connection.close()
    connection.settings_dict.update(changes)
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict.update(usual)


@contextmanager
def salvaging() -> Iterator[None]:
    """Have queries read what they can of the damaged store, and change nothing."""
    # With this pragma, SQLite opens a file that is shorter than its header says.
    with _using(NAME=_read_only(), OPTIONS={"init_command": "PRAGMA writable_schema=ON"}):
        yield


@contextmanager
def replacement() -> Iterator[Path]:
    """Have a new file be the store. Unless that raises, it then takes the place of the damaged one.

    Gives the path at which the damaged one will be.
    """
    path = store_file().resolve()
    aside = Path(f"{path}.damaged-{timezone.now():%Y%m%d-%H%M%S}")
    while aside.exists():
        aside = Path(f"{aside}-2")
    with staged(path, lambda file: file.write(_new_store())) as draft:
        with _using(NAME=draft):
            yield aside
        for part in _PARTS:
            if Path(f"{path}{part}").exists():
                Path(f"{path}{part}").rename(f"{aside}{part}")
        draft.replace(path)


def _new_store() -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("VACUUM")  # which writes the header
        return database.serialize()
