"""Redact the text in any table. Tables and columns are found by looking, so a new one is covered."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
import zstandard
from django.apps import apps
from django.db import IntegrityError, models, transaction
from django.db.models import QuerySet

from ingest.models import (
    Assembly,
    DownloadedList,
    GramFilter,
    ImportedFile,
    PairFilter,
    Piece,
    Price,
    Run,
    SearchEntry,
    StepPack,
)
from ingest.store.database import batches, in_pages, key_of, writing
from insights.models import CallCounts, Chunk, Invitation, PasswordTries, Token
from insights.pipeline.excerpts import with_text_as

Table = type[models.Model]
Row = dict[str, Any]
Hide = Callable[[str], str]

# Nothing in them is from a trace, but for an upload, which is redacted as it is read and then deleted.
_LEFT_ALONE = {Chunk, DownloadedList, Invitation, PasswordTries, Price, Token}
_WITH_OWN_CODE = {GramFilter, PairFilter, Piece, SearchEntry, StepPack}
_TEXT = (models.CharField, models.TextField, models.JSONField, models.BinaryField)
_NUMBERS = {(CallCounts, "rows")}  # compressed bytes that are not JSON
_STRING = re.compile(rb'"(?>[^"\\]++|\\.)*+"')
_ROWS_AT_ONCE = 200


def _tables() -> list[Table]:
    ours = [model for app in ("ingest", "insights") for model in apps.get_app_config(app).get_models()]
    return [model for model in ours if _columns(model) and model not in _LEFT_ALONE | _WITH_OWN_CODE]


@cache
def tables_of_runs() -> dict[Table, str]:
    """List the tables whose rows each belong to one run, with the field that names it."""
    owners = (
        each for each in Run._meta.get_fields(include_hidden=True) if isinstance(each, models.ManyToOneRel)
    )
    fields = {each.field.model: each.field.name for each in owners if not each.field.null}
    return {Run: "id"} | {model: fields[model] for model in _tables() if model in fields}


def tables_apart_from_runs() -> list[Table]:
    return [model for model in _tables() if model not in tables_of_runs()]


def _columns(model: Table) -> dict[str, "models.Field[Any, Any]"]:
    return {
        each.name: each
        for each in model._meta.fields
        if isinstance(each, _TEXT) and not each.primary_key and (model, each.name) not in _NUMBERS
    }


def changes_in(rows: QuerySet[Any], hide: Hide) -> Iterator[tuple[Any, Row]]:
    """Give the id and the new values of each row with something to hide."""
    columns = _columns(rows.model)
    for row_id, *values in in_pages(rows.values_list("pk", *columns), _ROWS_AT_ONCE):
        changed = {
            field.name: new
            for field, old in zip(columns.values(), values, strict=True)
            if old and (new := _redacted(field, old, hide)) is not None
        }
        if changed:
            yield row_id, changed


def redact_rows(rows: QuerySet[Any], hide: Hide) -> None:
    """Redact rows, holding the lock only for those that change."""
    ids = [row_id for row_id, _ in changes_in(rows, hide)]
    for batch in batches(ids, _ROWS_AT_ONCE):
        with writing():
            table = rows.model._base_manager
            for row_id, values in list(changes_in(table.filter(pk__in=batch), hide)):
                _update(table.filter(pk=row_id), values)


def _redacted(field: "models.Field[Any, Any]", old: Any, hide: Hide) -> Any:
    """Give a column's new value, or None if it stays. Bytes are packed JSON, or else hold no text."""
    if isinstance(field, models.JSONField):
        return _if_changed(old, with_text_as(hide, old))
    if isinstance(field, models.BinaryField):
        with suppress(zstandard.ZstdError, msgspec.DecodeError):
            return (data := _redacted_json(zstandard.decompress(old), hide)) and zstandard.compress(data)
        return None
    if old.startswith(('{"', '[{"')) and not field.max_length:
        with suppress(msgspec.DecodeError, RecursionError):
            msgspec.json.decode(old, type=msgspec.Raw)  # a title may only begin like JSON
            return (data := _redacted_json(old.encode(), hide)) and data.decode()
    return _if_changed(old, hide(old)[: field.max_length])


def _redacted_json(data: bytes, hide: Hide) -> bytes | None:
    # Most of it is numbers and repeated names, so the strings are first looked at alone.
    texts = msgspec.json.decode(b"[%b]" % b",".join(set(_STRING.findall(data))), type=list[str])
    if not any(text.startswith("-") or hide(text) != text for text in texts):
        return None
    old = msgspec.json.decode(data)
    return None if (new := with_text_as(hide, old)) == old else msgspec.json.encode(new)


def _if_changed(old: Any, new: Any) -> Any:
    return None if new == old else new


def _update(row: QuerySet[Any], values: Row) -> None:
    try:
        with transaction.atomic():
            row.update(**values)
            _rekey(row.get(), values)
    except IntegrityError:  # two names that must differ have become one
        mark, columns = f" ({row.get().pk})", _columns(row.model)
        apart = {name: most for name in values if (most := columns[name].max_length)}
        row.update(**values | {name: values[name][: most - len(mark)] + mark for name, most in apart.items()})


def _rekey(row: models.Model, changed: Row) -> None:
    """Hash again what a row is found by, so that the next import of the same log finds it."""
    if isinstance(row, ImportedFile) and "name" in changed:
        row.name_key = key_of(row.name, row.arrival.person_id)
        row.save(update_fields=["name_key"])
    elif isinstance(row, Assembly) and "source_id" in changed:
        row.key = key_of(row.format, row.source_id)
        if not Assembly.objects.filter(key=row.key, person=row.person_id).exists():
            row.save(update_fields=["key"])
    elif isinstance(row, Run) and changed.keys() & {"agent", "source_id", "parent_id"}:
        key = key_of(row.agent, row.source_id)
        if Run.objects.filter(key=key, person=row.person_id).exclude(id=row.id).exists():
            row.withdrawn = True  # it has arrived again under its new name
        else:
            row.key = key
        row.parent_key = key_of(row.agent, row.parent_id) if row.parent_id else ""
        row.save(update_fields=["key", "parent_key", "withdrawn"])
