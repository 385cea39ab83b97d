"""Expressions that several queries share, and that work on both databases."""

from typing import Any

import msgspec
from django.db.models import Aggregate, F, TextField
from django.db.models.sql.compiler import SQLCompiler

ALL_TOKENS = F("input") + F("output") + F("cache_read") + F("cache_write")  # of a run, or its usage
CONTEXT_TOKENS = F("input") + F("cache_read") + F("cache_write_5m") + F("cache_write_1h")  # of a model call


class IdSet(Aggregate):
    """The ids in a group, as a set. Many times as fast as a row for each, and as counting distinct ones."""

    function = "JSON_GROUP_ARRAY"
    output_field = TextField()
    empty_result_set_value = frozenset[int]()  # type: ignore[assignment]

    def as_postgresql(self, compiler: SQLCompiler, connection: Any) -> tuple[str, Any]:
        return self.as_sql(compiler, connection, template="JSON_AGG(%(expressions)s)::text")

    def convert_value(self, value: str | None, *_: object) -> set[int]:
        return msgspec.json.decode(value or "[]", type=set[int])
