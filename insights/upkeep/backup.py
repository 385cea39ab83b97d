"""The whole store as one file, which either database and any later release can open.

The file is JSON lines, compressed with Zstandard: a `_Header`, then each `_Table` followed by its rows as
arrays, then `_End`. The header names the migrations that had been applied. A restore takes the schema back to
those, loads the rows, and migrates forward as an upgrade would.
"""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec
import zstandard
from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from ingest.jobs.queue import UNFINISHED
from ingest.models import Import, Project, Run
from ingest.models.imports import Status
from ingest.store import writing
from ingest.store.database import insert, update_statistics
from ingest.trace.limits import MB
from insights.upkeep import revocations
from insights.upkeep.migrating import check_foreign_keys
from insights.upkeep.told import keeping_what_was_told

VERSION = 1
# Work under way, uploads that are not yet redacted, and who is signed in.
_LEFT_OUT = {
    "ingest.job",
    "insights.chunk",
    "insights.pace",
    "insights.passwordtries",
    "insights.wait",
    "sessions.session",
}
_BYTES_AT_ONCE = 4 * MB
_ROWS_AT_ONCE = 200  # a row of text can be a megabyte
_HEADER_BYTES = MB  # so that some other huge file is refused at once
# Their values are the same in JSON as in the database.
_PLAIN = (models.IntegerField, models.FloatField, models.BooleanField, models.CharField, models.TextField)

Migration = tuple[str, str]


class Unrestorable(Exception):
    """A backup cannot be restored, for the reason given. The store is as it was."""


class _Header(msgspec.Struct):
    wheelspin_backup: int
    migrations: list[Migration] = []
    issued: dict[str, int] = {}  # see `revocations.issued`


class _Table(msgspec.Struct, tag="table"):
    model: str
    fields: list[str]


class _End(msgspec.Struct, tag="end"):
    rows: int


def back_up(output: IO[bytes]) -> None:
    """Write the store as it is at one moment, without holding up a server that is writing."""
    with zstandard.ZstdCompressor(write_checksum=True).stream_writer(output, closefd=False) as packed:
        for record in _records():
            packed.write(msgspec.json.encode(record) + b"\n")


def _records() -> Iterator[object]:
    with _snapshot():
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())
        yield _Header(VERSION, applied, revocations.issued())
        rows = 0
        for label, model in _models(loader.project_state(applied).apps).items():
            fields = [field.attname for field in model._meta.fields]
            yield _Table(label, fields)
            for row in model._base_manager.values_list(*fields).iterator(_ROWS_AT_ONCE):
                rows += 1
                yield row
        yield _End(rows)


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the writer's lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _models(apps: Apps) -> dict[str, type[models.Model]]:
    every = {model._meta.label_lower: model for model in apps.get_models(include_auto_created=True)}
    return {label: every[label] for label in sorted(every) if label not in _LEFT_OUT}


def holds_data() -> bool:
    return any(model._default_manager.exists() for model in (Run, Project, User))


def restore(source: IO[bytes], known: revocations.Known | None = None) -> revocations.Outcome:
    """Replace the store, in one transaction, and keep the revocations that it knows. Raises `Unrestorable`.

    `known` is what a damaged store knew, in whose place this one is.
    """
    lines = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(source))
    header = _read_header(lines)
    # SQLite changes a schema only with foreign keys off, and switches them only between transactions.
    with connection.constraint_checks_disabled(), writing(), keeping_what_was_told():
        known = known or revocations.read()
        _empty(current_apps)
        apps = _migrate_back(header.migrations)
        _empty(apps)
        try:
            _load(lines, _models(apps))
        except (zstandard.ZstdError, msgspec.DecodeError, LookupError, ValueError) as error:
            raise Unrestorable("the backup is damaged or cut short") from error
        connection.check_constraints()
        _execute(connection.ops.sequence_reset_sql(no_style(), list(_models(apps).values())))
        _migrate_forward()
        Import.objects.filter(status__in=UNFINISHED).update(
            status=Status.FAILED,
            error="it was under way when the backup was made: send it again",
            finished_at=timezone.now(),
        )
        outcome = revocations.keep(known, header.issued)
    update_statistics()
    return outcome


def _read_header(lines: IO[bytes]) -> _Header:
    try:
        header = msgspec.json.decode(lines.readline(_HEADER_BYTES), type=_Header)
    except (zstandard.ZstdError, msgspec.DecodeError) as error:
        raise Unrestorable("it is not a whole Wheelspin backup") from error
    known = MigrationLoader(connection).graph.nodes
    if header.wheelspin_backup > VERSION or not all(name in known for name in header.migrations):
        raise Unrestorable("it was made by a newer Wheelspin: upgrade to restore it")
    return header


def _empty(apps: Apps) -> None:
    tables = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
    _execute(connection.ops.sql_flush(no_style(), tables))


def _execute(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _migrate_back(migrations: list[Migration]) -> Apps:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    # In the order of an upgrade, so that undoing them from the end respects what depends on what.
    every = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    later = [each for each, _ in every if (each.app_label, each.name) not in migrations]
    if later:
        executor.migrate([], [(each, True) for each in reversed(later)])
    return executor.loader.project_state(migrations).apps


def _migrate_forward() -> None:
    executor = MigrationExecutor(connection, check_foreign_keys)
    executor.migrate(executor.loader.graph.leaf_nodes())


def _load(lines: Iterable[bytes], known: dict[str, type[models.Model]]) -> None:
    decode = msgspec.json.Decoder(_Table | _End | list[Any]).decode
    table: _Table | None = None
    rows: list[list[Any]] = []
    size = loaded = 0
    end = None
    # To the very end, where the checksum is.
    for line in lines:
        record = decode(line)
        if isinstance(record, list):
            rows.append(record)
            size += len(line)
        if table and (size > _BYTES_AT_ONCE or not isinstance(record, list)):
            _insert(known[table.model], table.fields, rows)
            rows, size, loaded = [], 0, loaded + len(rows)
        table = record if isinstance(record, _Table) else table
        end = record if isinstance(record, _End) else None
    if end != _End(loaded):
        raise ValueError("rows are missing")


def _insert(model: type[models.Model], names: list[str], rows: list[list[Any]]) -> None:
    by_name = {field.attname: field for field in model._meta.fields}
    fields = [by_name[name] for name in names]
    for place, field in enumerate(fields):
        if not (field.is_relation or isinstance(field, _PLAIN)):
            for row in rows:
                if row[place] is not None:
                    value = field.to_python(row[place])
                    binary = isinstance(field, models.BinaryField)
                    row[place] = bytes(value) if binary else field.get_db_prep_save(value, connection)
    insert(model, [str(field.column) for field in fields], rows)
