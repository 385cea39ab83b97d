"""Sum a run's profile into the rows that pages read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from msgspec.structs import astuple

from ingest.models import Run
from ingest.store import day_of
from ingest.store.database import insert
from ingest.trace.pricing.names import usual_name
from insights.ledger.amounts import Amount, share_out
from insights.ledger.profile import Payment, Profile
from insights.ledger.segments import Origin
from insights.ledger.work import Work
from insights.models import CallSpend, ContextSpend

_SPEND = ("usd", "tokens", "estimated_tokens")
_CALL_FIGURES = (
    *("tokens", "estimated_tokens", "billed_tokens", "model_calls", "unpriced_calls", "assumed_calls"),
    *(f"{payment}_usd" for payment in Payment),
    *(f"{payment}_tokens" for payment in Payment if payment is not Payment.FEE),
    "miss_usd",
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
        self.days = {each.day for each in terms}
        self._calls = _by_work(profile, terms, work)
        self._context = _by_origin(profile, terms)

    def write(self) -> None:
        for model, columns, rows in (
            (CallSpend, ("model", *Work.__struct_fields__, "usd", *_CALL_FIGURES), self._calls),
            (ContextSpend, ("source", "part", "server", "command", "file", *_SPEND), self._context),
        ):
            dated = [(self.run_id, day and day.isoformat(), *rest) for day, *rest in rows]
            insert(model, ("run_id", "day", *columns), dated)


def _by_work(profile: Profile, terms: Sequence[Terms], work: Sequence[Work]) -> list[tuple[Any, ...]]:
    groups: dict[tuple[date | None, str, Work], Counter[str]] = defaultdict(Counter)
    for index, (call, billed, cost) in enumerate(
        zip(profile.model_calls, profile.calls, profile.costs, strict=True)
    ):
        if index in profile.inherited:
            continue
        sums: dict[str, Any] = groups[terms[index].day, usual_name(call.model or ""), work[index]]
        tokens, read = billed.tokens.total, billed.tokens.cache_read
        sums["model_calls"] += 1
        sums["unpriced_calls"] += cost.usd is None
        sums["assumed_calls"] += cost.assumed
        sums["usd"] += cost.usd or 0
        sums["tokens"] += tokens
        sums["estimated_tokens"] += tokens if terms[index].estimated else 0
        sums["billed_tokens"] += tokens if call.tokens else 0
        if billed.rebuilt:
            sums["miss_usd"] += billed.missed(read, read + billed.rebuilt).usd
        for payment, amount in profile.payments(index).items():
            sums[f"{payment}_tokens"] += amount.tokens
            sums[f"{payment}_usd"] += amount.usd
    return [
        (
            *(day, model, *astuple(doing)),
            sums["usd"] if sums["model_calls"] > sums["unpriced_calls"] else None,
            *(sums[name] for name in _CALL_FIGURES),
        )
        for (day, model, doing), sums in groups.items()
    ]


def _by_origin(profile: Profile, terms: Sequence[Terms]) -> list[tuple[Any, ...]]:
    amounts: dict[tuple[Terms, Origin], Amount] = defaultdict(Amount)
    for group, segment, amount in profile.places(terms.__getitem__):
        amounts[group, segment.origin] = amounts[group, segment.origin].plus(amount)
    rows: dict[tuple[Any, ...], tuple[float | None, int, int]] = {}
    for (group, origin), amount in amounts.items():
        files = origin.files or ("",)
        for file, tokens in zip(files, share_out(round(amount.tokens), [1] * len(files)), strict=True):
            key = group.day, origin.source.value, origin.part, origin.server, origin.command, file
            dollars, before, estimated = rows.get(key, (None, 0, 0))
            if group.priced:
                dollars = (dollars or 0) + amount.usd / len(files)
            rows[key] = dollars, before + tokens, estimated + tokens * group.estimated
    return [(*key, *figures) for key, figures in rows.items()]
