"""A bill as it is stored. A replay reads tens of thousands of lines, and they decode quicker as columns."""

from itertools import groupby
from operator import attrgetter
from types import GenericAlias
from typing import Any

from msgspec import Struct, defstruct
from msgspec.structs import astuple, fields, replace

from ingest.store.database import pack
from insights.pipeline.signals import decoded
from insights.replay.bills import Bill, Line

# A list for each field of some lines. A field that is the same in all of them has one value.
_Columns: Any = defstruct(
    "_Columns", [(each.name, GenericAlias(list, each.type)) for each in fields(Line)], array_like=True
)


class _Stored(Struct, array_like=True):
    bill: Bill  # without its lines
    groups: list[tuple[int, _Columns]]  # neighbouring lines of one model and price, after their number


def pack_bill(bill: Bill) -> bytes:
    groups = []
    for _, lines in groupby(bill.lines, attrgetter("model", "rates")):
        columns = list(zip(*map(astuple, lines), strict=True))
        count = len(columns[0])
        shortened = (each[:1] if each.count(each[0]) == count else each for each in columns)
        groups.append((count, _Columns(*shortened)))
    return pack(_Stored(replace(bill, lines=[]), groups))


def unpack_bill(data: bytes) -> Bill | None:
    """Give the bill, or None if it is damaged or of an older version."""
    if (stored := decoded(data, _Stored)) is None:
        return None
    for count, columns in stored.groups:
        whole = (each * count if len(each) == 1 else each for each in astuple(columns))
        stored.bill.lines += map(Line, *whole)
    return stored.bill
