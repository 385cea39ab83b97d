"""Sum a run's profile into the rows that pages read."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from msgspec.structs import astuple

from ingest.models import Run
from ingest.store import day_of
from ingest.store.database import insert
from ingest.trace.pricing.names import usual_name
from insights.ledger.amounts import NOTHING, Amount, share_out
from insights.ledger.profile import Payment, Profile
from insights.ledger.segments import Origin
from insights.ledger.work import Work
from insights.models import CallSpend, ContextSpend

_SPEND = ("usd", "tokens", "estimated_tokens")
_CALL_FIGURES = (
    *("usd", "model_calls", "unpriced_calls", "assumed_calls", "tokens", "estimated_tokens", "billed_tokens"),
    *(f"{payment}_{unit}" for payment in Payment if payment is not Payment.FEE for unit in Amount._fields),
    *("fee_usd", "miss_usd", "opening_tokens", "opening_usd", "fresh_tokens", "fresh_usd"),
)


class Terms(NamedTuple):
    """How a model call is counted."""

    day: date | None
    priced: bool
    estimated: bool


def terms_of(row: Run, profile: Profile) -> list[Terms]:
    """Give each call's terms. One with no time counts on the run's first day, as in reports."""
    start = row.started_at.timestamp() if row.started_at else None
    return [
        Terms(day_of(call.at or start), cost.usd is not None, profile.is_estimated(index))
        for index, (call, cost) in enumerate(zip(profile.model_calls, profile.costs, strict=True))
    ]


class SpendRows:
    """The rows to write. They are made before the transaction, so that it holds the lock only to write."""

    def __init__(self, row: Run, profile: Profile, work: Sequence[Work]) -> None:
        terms = terms_of(row, profile)
        self.run_id = row.id
        self._calls = _by_work(profile, terms, work)
        self._context = _by_origin(profile, terms)

    def write(self) -> None:
        for model, columns, rows in (
            (CallSpend, ("model", *Work.__struct_fields__, *_CALL_FIGURES), self._calls),
            (ContextSpend, ("source", "part", "server", "command", "file", *_SPEND), self._context),
        ):
            dated = [(self.run_id, day and day.isoformat(), *rest) for day, *rest in rows]
            insert(model, ("run_id", "day", *columns), dated)


def _by_work(profile: Profile, terms: Sequence[Terms], work: Sequence[Work]) -> list[tuple[Any, ...]]:
    groups: dict[tuple[date | None, str, Work], list[tuple[float, ...]]] = defaultdict(list)
    for index, call in enumerate(profile.model_calls):
        if index not in profile.inherited:
            groups[terms[index].day, usual_name(call.model or ""), work[index]].append(
                _figures(profile, index)
            )
    rows = []
    for (day, model, doing), figures in groups.items():
        dollars, calls, unpriced, *others = map(sum, zip(*figures, strict=True))
        rows.append(
            (day, model, *astuple(doing), dollars if calls > unpriced else None, calls, unpriced, *others)
        )
    return rows


def _figures(profile: Profile, index: int) -> tuple[float, ...]:
    """Give the `_CALL_FIGURES` of one call."""
    billed, cost = profile.calls[index], profile.costs[index]
    tokens, read = billed.tokens.total, billed.tokens.cache_read
    first, carried, rebuilt, output, fee = profile.payments(index).values()
    opens = index == profile.opening
    return (
        *(cost.usd or 0, 1, cost.usd is None, cost.assumed, tokens),
        tokens if profile.is_estimated(index) else 0,
        tokens if profile.model_calls[index].tokens else 0,
        *(*first, *carried, *rebuilt, *output, fee.usd),
        billed.missed(read, read + billed.rebuilt).usd if billed.rebuilt else 0,
        *(billed.missed(read, tokens) if opens else NOTHING),
        *(NOTHING if opens else billed.stretch(read + billed.rebuilt)),
    )


def _by_origin(profile: Profile, terms: Sequence[Terms]) -> list[tuple[Any, ...]]:
    amounts: dict[tuple[Terms, Origin], list[float]] = defaultdict(lambda: [0, 0])
    for group, segment, sent, usd in profile.places(terms.__getitem__):
        sums = amounts[group, segment.origin]
        sums[0] += sent
        sums[1] += usd
    rows: dict[tuple[Any, ...], tuple[float | None, int, int]] = {}
    for (group, origin), (sent, usd) in amounts.items():
        files = origin.files or ("",)
        for file, tokens in zip(files, share_out(round(sent), [1] * len(files)), strict=True):
            key = group.day, origin.source.value, origin.part, origin.server, origin.command, file
            dollars, before, estimated = rows.get(key, (None, 0, 0))
            if group.priced:
                dollars = (dollars or 0) + usd / len(files)
            rows[key] = dollars, before + tokens, estimated + tokens * group.estimated
    return [(*key, *figures) for key, figures in rows.items()]
