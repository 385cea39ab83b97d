"""Conditions in SQL that choose rolled months and days, so that each day of a period is read once."""

from collections.abc import Collection
from datetime import date, timedelta

from ingest.models import UNDATED
from ingest.store.database import among
from insights.models import Span
from insights.queries.filters import Filter
from insights.text.days import last_of_month

_DAY = timedelta(days=1)
_MOST_BROKEN_MONTHS = 6  # to read by day beside the whole ones, since each adds a part to the query


def ends_of(chosen: Filter) -> tuple[date, date]:
    """Give a period's first and last day. Only all time holds what has no time."""
    if not chosen.dated:
        return UNDATED, date.max
    return max(chosen.since or UNDATED, UNDATED + _DAY), chosen.until or date.max


def spans(first: date, last: date, stale: Collection[date], by_month: bool) -> list[str]:
    """Match the rolled rows of a period but for its stale days: whole months if wanted, and other days."""
    broken = {day.replace(day=1) for day in stale}
    if first.day > 1:
        broken.add(first.replace(day=1))
    if last < last_of_month(last):
        broken.add(last.replace(day=1))
    if not by_month or len(broken) > _MOST_BROKEN_MONTHS:
        return [_but(Span.DAY, first, last, stale)]
    days = (
        _but(Span.DAY, max(first, each), min(last, last_of_month(each)), stale) for each in sorted(broken)
    )
    return [_but(Span.MONTH, first, last, broken), *days]


def on(days: Collection[date]) -> str:
    """Match the runs' own rows of these days."""
    return f"({among('day', days)} OR day IS NULL)" if UNDATED in days else among("day", days)


def between(first: date, last: date) -> str:
    return f"day BETWEEN '{first}' AND '{last}'"


def _but(span: Span, first: date, last: date, left_out: Collection[date]) -> str:
    return f"span = '{span}' AND {between(first, last)} AND NOT {among('day', left_out)}"
