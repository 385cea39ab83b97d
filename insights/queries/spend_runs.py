"""The runs, and then the steps, that a part of the spend comes from."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from operator import itemgetter
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.db.models import BigIntegerField, F, Q, QuerySet, Sum, Value
from django.db.models.functions import Cast

from ingest.models import Run
from ingest.store.database import rows_of
from insights.accounts.access import Viewer
from insights.ledger.profile import Payment
from insights.ledger.segments import Origin, Segment, Source
from insights.pipeline import rolled
from insights.pipeline.spend_rows import terms_of
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.profiles import profile_of
from insights.queries.spend import OF_CALL, OF_RESULT, Key, PlainSums, Sums, keys_for, unplaced
from insights.queries.spend_places import Place, dearest_first, summed
from insights.queries.sums import sums

_FIGURES = {"dollars": Sum("usd"), "sent": Sum("tokens"), "estimated": Sum("estimated_tokens")}
_OF_RUN = {Key.PROJECT: "project__name", Key.PERSON: "person__username", Key.AGENT: "agent"}


class RunSums(NamedTuple):
    ids: list[int]  # of the runs that the viewer may open, the dearest first
    own: list[PlainSums]  # one for each of those
    closed_runs: int
    closed: Sums


class StepSums(NamedTuple):
    """What a step brought in. What no step did, such as the prefix, has the call that first sent it."""

    step: int | None
    call: int | None
    origin: Origin
    size: int  # its tokens, counted once
    sums: Sums


class _Start(NamedTuple):
    step: int | None
    call: int | None = None
    part: str = ""


def runs_of_place(place: Place, chosen: Filter, viewer: Viewer) -> RunSums:
    columns = place.columns
    for rollup in (rolled.RUNS_BY_SOURCE, rolled.RUNS_BY_PART):
        if columns.keys() <= {*rollup.keys}:
            return _by_viewer(sums(rollup, ["run"], Sums._fields, chosen, viewer, Q(**columns)), viewer)
    # The database uses the index of a command, a file or a server only if it is told that they are named.
    named = {f"{name}__gt": "" for name in ("command", "file", "server") if columns.get(name)}
    return _by_run(visible.context_spend(chosen, viewer).filter(**columns, **named), _FIGURES, viewer)


def runs_of_row(by: Key, key: str, chosen: Filter, viewer: Viewer) -> RunSums:
    """Divide a row of the spend by any key but the source. The row with no key is ""."""
    if by not in keys_for(viewer):
        raise PermissionDenied("Figures by person are only for those who may see people.")
    if by in OF_RESULT and key:
        return runs_of_place(Place(Source.RESULT, **{OF_RESULT[by]: key}), chosen, viewer)
    if by in OF_RESULT:
        return _by_viewer(
            sums(rolled.RUNS_WITHOUT[OF_RESULT[by]], ["run"], Sums._fields, chosen, viewer), viewer
        )
    rows = visible.call_spend(chosen, viewer)
    if by is Key.PAYMENT:
        return _by_run(rows, _of_payment(Payment(key)), viewer)
    value = (key or None) if by in (Key.PERSON, Key.DAY) else key
    if by in _OF_RUN:  # a join would read each run's whole row, where this reads an index
        named = visible.runs(Filter(), viewer).filter(**{_OF_RUN[by]: value})
        return _by_run(rows.filter(run__in=named), _FIGURES, viewer)
    return _by_run(rows.filter(**{OF_CALL[by]: value}), _FIGURES, viewer)


def _of_payment(payment: Payment) -> dict[str, Sum]:
    """Sum one payment. Its tokens are estimates where all those of its row of calls are."""
    tokens = Value(0) if payment is Payment.FEE else F(f"{payment}_tokens")
    return {
        "dollars": Sum(f"{payment}_usd", filter=Q(usd__isnull=False)),
        "sent": Sum(tokens),
        "estimated": Sum(tokens, filter=Q(estimated_tokens=F("tokens")), default=0),
    }


def _by_run(rows: QuerySet[Any], figures: dict[str, Sum], viewer: Viewer) -> RunSums:
    whole = {name: Cast(figures[name], BigIntegerField()) for name in ("sent", "estimated")}
    by_run = rows.values("run").annotate(**figures | whole)
    return _by_viewer(rows_of(by_run.values_list("run", *figures)), viewer)


def _by_viewer(rows: Iterable[tuple[Any, ...]], viewer: Viewer) -> RunSums:
    """Order rows of a run and its `Sums`, and keep apart those of the runs that the viewer may not open."""
    spent = [row for row in rows if row[1] or row[2]]
    # Three stable sorts by a number are several times as quick as one by a tuple.
    spent.sort(key=itemgetter(0))
    spent.sort(key=itemgetter(2), reverse=True)
    spent.sort(key=lambda row: row[1] or 0.0, reverse=True)
    closed = []
    if not viewer.sees_people:
        openable = set(visible.transcripts(Filter(), viewer).values_list("id", flat=True))
        closed = [row[1:] for row in spent if row[0] not in openable]
        spent = [row for row in spent if row[0] in openable]
    return RunSums([row[0] for row in spent], [row[1:] for row in spent], len(closed), summed(closed))


def named_runs(ids: Iterable[int], viewer: Viewer) -> dict[int, Run]:
    """Load those of these runs that the viewer may open, with their projects."""
    return visible.transcripts(Filter(), viewer).select_related("project").in_bulk(list(ids))


def steps_of_place(run: Run, place: Place, chosen: Filter, viewer: Viewer) -> list[StepSums]:
    """Divide what a place cost in one run and period among the run's steps, the dearest first."""
    if (profile := profile_of(run, viewer)) is None:
        return []
    paid: dict[_Start, list[Sums]] = defaultdict(list)
    sizes: dict[_Start, dict[int, float]] = defaultdict(dict)
    origins: dict[_Start, Origin] = {}
    for terms, segment, sent, usd in profile.places(terms_of(run, profile).__getitem__):
        if _is_within(terms.day, chosen) and (share := _share_in(place, segment.origin)):
            start, tokens = _start_of(segment), round(sent * share)
            dollars = usd * share if terms.priced else None
            paid[start].append(Sums(dollars, tokens, tokens * terms.estimated))
            sizes[start][id(segment)] = segment.tokens * share
            origins.setdefault(start, segment.origin)
    steps = [
        StepSums(start.step, start.call, origins[start], round(sum(sizes[start].values())), summed(each))
        for start, each in paid.items()
    ]
    return sorted(steps, key=lambda each: (dearest_first(each.sums), each.step or 0, each.call or 0))


def _start_of(segment: Segment) -> _Start:
    return _Start(None, segment.first, segment.origin.part) if segment.step is None else _Start(segment.step)


def _is_within(day: date | None, chosen: Filter) -> bool:
    if day is None:
        return not chosen.dated
    return (chosen.since or day) <= day <= (chosen.until or day)


def _share_in(place: Place, origin: Origin) -> float:
    """Give the part of an origin's cost that is in a place. Its files share it evenly."""
    if any(getattr(origin, name) != value for name, value in place.columns.items() if name != "file"):
        return 0
    files = origin.files or ("",)
    return 1 if place.file is None else files.count(place.file) / len(files)


def still_to_profile(total: float | None, chosen: Filter, viewer: Viewer) -> float:
    """Give the dollars of this total that no profile holds yet."""
    [(dollars,)] = sums(rolled.CALLS, (), ["usd"], chosen, viewer)
    return unplaced(total, [Sums(dollars)])
