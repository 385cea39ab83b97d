"""Make a process ready to use the store."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from insights.disk.home import data_path

_MIGRATION_LOCK = 0x6D696772


def open_store() -> None:
    """Set Django up, migrate, and take the store's time zone. Processes that start together take turns."""
    import django

    django.setup()
    from django.conf import settings
    from django.core.files import locks
    from django.db import OperationalError, connection

    from ingest.imports.running import mark_interrupted
    from insights.upkeep import damage, time_zone
    from insights.upkeep.migrating import migrate

    was_opened = damage.was_opened()
    with (settings.DATA_FOLDER / damage.MIGRATION_LOCK).open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        if connection.vendor == "sqlite":
            if not (path := damage.store_file()).exists():
                path.touch(mode=0o600)
            elif was_opened and not path.stat().st_size:
                raise OperationalError(damage.advice(damage.EMPTY))
        with _alone():
            time_zone.adopt(is_new=migrate())
        mark_interrupted()
        connection.close()


@contextmanager
def _alone() -> Iterator[None]:
    """Keep other machines from migrating meanwhile, or on SQLite put the file in the mode that we need.

    The lock is a transaction's, since behind a pooler such as PgBouncer a session is not ours to lock.
    """
    from django.db import connection, transaction

    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA journal_mode=WAL")
            cursor.fetchall()  # SQLite commits nothing while a statement has rows left
            yield
        else:
            with transaction.atomic():
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
                yield


@contextmanager
def throwaway_store() -> Iterator[Path]:
    """Open an empty store in place of the user's, and delete it afterwards. Gives its folder.

    Of the user's store, it has only the price list that they downloaded.
    """
    users_folder = data_path()
    with tempfile.TemporaryDirectory(prefix="wheelspin-store-", ignore_cleanup_errors=True) as home:
        os.environ["WHEELSPIN_HOME"] = home
        os.environ.pop("WHEELSPIN_DATABASE_URL", None)
        open_store()
        from django.db import connection

        from insights.upkeep import price_copy

        try:
            price_copy.take_from(users_folder)
            yield Path(home)
        finally:
            connection.close()
