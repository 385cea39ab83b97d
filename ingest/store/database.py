"""The few things that the store does below the ORM."""

import logging
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import xxhash
import zstandard
from django.conf import settings
from django.core.files import locks
from django.db import OperationalError, connection, connections, models, transaction

log = logging.getLogger(__name__)

T = TypeVar("T")
Model = TypeVar("Model", bound=models.Model)

_WRITER_LOCK = 0x77686565  # any number that other users of the database will not pick
_JOURNAL_BYTES = 24_000_000  # under half of the length at which the settings have SQLite copy it
_MOST_PARAMETERS = 900  # old SQLite builds allow 999
# By half of their rows or more, and by enough of them for a bad plan to matter. Changes are counted seconds
# late, so a table's size, in pages of 8 kB, is also compared with what it was when it was last studied.
_MUCH_CHANGED = """
    SELECT relid::regclass::text FROM pg_stat_user_tables AS counts JOIN pg_class ON pg_class.oid = relid
    WHERE counts.relname ~ '^(ingest|insights)_' AND pg_table_is_visible(relid) AND (
        n_mod_since_analyze > GREATEST(1000, n_live_tup / 2)
        OR pg_relation_size(relid) / 8192 > 2 * relpages + 10
    )
"""


@contextmanager
def writing() -> Iterator[None]:
    """A transaction with no other writer beside it. Keep it short: parse and analyse outside."""
    with ExitStack() as held:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            held.enter_context(_turn_to_write())
        held.enter_context(transaction.atomic())
        if connection.vendor == "postgresql":
            execute("SELECT pg_advisory_xact_lock(%s)", _WRITER_LOCK)
        yield


@contextmanager
def _turn_to_write() -> Iterator[None]:
    """SQLite's own writers sleep between tries. A file lock passes to the next at once."""
    with (settings.DATA_FOLDER / "writer.lock").open("wb") as file:
        locks.lock(file, locks.LOCK_EX)
        yield
    _copy_long_journal()


def _copy_long_journal() -> None:
    """Copy SQLite's journal into its file once it is long, while others write.

    SQLite would do that within a commit, and keep every writer waiting for the disk.
    """
    with suppress(OSError, OperationalError):  # what was committed stays in the journal
        if Path(f"{connection.settings_dict['NAME']}-wal").stat().st_size > _JOURNAL_BYTES:
            execute("PRAGMA wal_checkpoint(PASSIVE)")


def empty_journal() -> bool:
    """Empty SQLite's journal, which holds deleted text until then. Gives False if a reader is in the way."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    # On a connection that gives up soon: while this waits for a reader, every writer waits too.
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=1)) as database:
        return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def rebuild_file() -> None:
    """Write SQLite's file anew. It zeroes what is deleted, but not the copies left where rows had moved."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        try:
            with _turn_to_write():
                execute("VACUUM")
        except OperationalError as error:  # it needs room for two more copies
            log.warning("Could not rebuild the store's file, which may keep scraps of old text: %s", error)


def update_statistics() -> None:
    """Have PostgreSQL study the tables that have changed much. It would plan badly for a minute by itself.

    Only after a vacuum does it answer from an index alone, but that cannot be done in a transaction.
    """
    if connection.vendor == "postgresql":
        vacuum = "VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE FALSE)"
        for (table,) in execute(_MUCH_CHANGED):
            execute(f"{'ANALYZE (SKIP_LOCKED)' if connection.in_atomic_block else vacuum} {table}")


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Run plain SQL. It is for frequent statements, which the ORM takes longer to build than they to run."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []


def sql_of(query: models.QuerySet[Any, Any]) -> tuple[str, tuple[Any, ...]]:
    """Write a query's SQL and parameters, also if it can match nothing."""
    sql, parameters = query.query.get_compiler(connection.alias, elide_empty=False).as_sql()
    return sql, tuple(parameters)


def rows_of(query: models.QuerySet[Any, Any]) -> list[Any]:
    """Read a `values_list` of plain numbers and text. The ORM itself takes twice as long for many rows."""
    sql, parameters = sql_of(query)
    return execute(sql, *parameters)


def select(model: type[Model], condition: str, *parameters: Any) -> list[Model]:
    """Load the objects whose rows meet a condition in plain SQL, for the same reason."""
    sql = f"SELECT * FROM {model._meta.db_table} WHERE {condition}"
    return list(model._default_manager.raw(sql, parameters))


def slots(values: Collection[object]) -> str:
    """Write the list of parameters that follows IN or VALUES."""
    return f"({', '.join(['%s'] * len(values)) or 'NULL'})"


def among(column: str, values: Collection[int] | Collection[date]) -> str:
    """Match some ids or days. They are written out, as there may be more than a statement has parameters."""
    written = (f"'{each}'" if isinstance(each, date) else f"{each:d}" for each in values)
    return f"{column} IN ({', '.join(written)})" if values else "FALSE"


def insert(model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Insert rows, several times as fast as `bulk_create`. Values must be numbers, text or bytes."""
    if not rows:
        return
    table = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {table} VALUES {slots(columns)}", rows)


def insert_objects(objects: Sequence[models.Model]) -> None:
    """Insert objects of one model, without the ORM's time to build a statement. They get no ids."""
    if objects:
        fields = [field for field in objects[0]._meta.fields if not isinstance(field, models.AutoField)]
        insert(type(objects[0]), [str(field.column) for field in fields], _values(objects, fields))
        for each in objects:
            each._state.adding, each._state.db = False, "default"


def update_objects(objects: Sequence[models.Model], names: Sequence[str]) -> None:
    """Save these fields of objects of one model, likewise."""
    if objects:
        meta = objects[0]._meta
        fields = [field for field in meta.fields if field.name in names]
        changes = ", ".join(f"{connection.ops.quote_name(str(field.column))} = %s" for field in fields)
        with connection.cursor() as cursor:
            sql = f"UPDATE {meta.db_table} SET {changes} WHERE {meta.pk.column} = %s"
            cursor.executemany(sql, _values(objects, [*fields, meta.pk]))


def _values(objects: Sequence[models.Model], fields: Sequence["models.Field[Any, Any]"]) -> list[list[Any]]:
    database = connections["default"]  # each use of `connection` looks it up
    return [
        [field.get_db_prep_save(getattr(each, field.attname), database) for field in fields]
        for each in objects
    ]


def batches(items: Sequence[T], size: int = _MOST_PARAMETERS) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def in_pages(rows: models.QuerySet[Any, T], size: int) -> Iterator[T]:
    """Give a query's rows, reading about `size` at a time.

    Outside a transaction, use this and not `iterator`, whose cursor a pooler such as PgBouncer loses.
    """
    if len(few := list(rows[: size + 1])) <= size:
        yield from few
        return
    for ids in batches(list(rows.values_list("pk", flat=True)), min(size, _MOST_PARAMETERS)):
        yield from rows.filter(pk__in=ids)


def key_of(*values: object) -> str:
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(values))


def pack(value: object) -> bytes:
    # Copied, since the compressor's result keeps room for all of its input.
    return bytes(memoryview(zstandard.compress(msgspec.json.encode(value), level=1)))


def unpack(data: bytes | memoryview, kind: type[T]) -> T:
    return msgspec.json.decode(zstandard.decompress(data), type=kind)
