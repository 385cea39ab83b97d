"""Lists, a page at a time: `{results, next}`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from django.db.models import QuerySet
from drf_spectacular.plumbing import resolve_type_hint
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from insights.api.filters import Input

T = TypeVar("T")

PAGE_ROWS = 50
MAX_PAGE_ROWS = 1000
_MAX_OFFSET = 10**9  # past any list, and within every database's integers


class PageQuery(Input):
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_ROWS, default=PAGE_ROWS)
    offset = serializers.IntegerField(min_value=0, max_value=_MAX_OFFSET, default=0)


def page(
    request: Request, rows: Sequence[T] | QuerySet[Any, T], records: Callable[[list[T]], Iterable[object]]
) -> Response:
    """Answer with one page of rows. `records` describes them together, so that queries stay few."""
    query = PageQuery.read(request.query_params)
    limit, end = query["limit"], query["offset"] + query["limit"]
    found = list(rows[query["offset"] : end + 1])
    following = replace_query_param(request.build_absolute_uri(), "offset", end) if found[limit:] else None
    return Response({"results": list(records(found[:limit])), "next": following})


def page_of(record: type, **optional: object) -> dict[int, dict[str, Any]]:
    """Describe a list of this `TypedDict`, as `responses` for the schema, with any `optional` fields."""
    fields = {
        "results": {"type": "array", "items": resolve_type_hint(record)},
        "next": {"type": ["string", "null"], "description": "The address of the next page."},
    }
    return {200: {"type": "object", "properties": fields | optional, "required": list(fields)}}
