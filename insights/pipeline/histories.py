"""Load the bills of a period's runs, to replay them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from math import inf

import xxhash
from django.db.models import F, QuerySet
from django.utils import timezone

from ingest.models import Run
from ingest.store import key_of, load_prices
from ingest.store.database import among, execute, rows_of
from ingest.store.prices import download_in_use
from ingest.trace.pricing import Prices
from insights.pipeline.stored_bills import unpack_bill
from insights.replay.bills import Bill
from insights.replay.history import History

MOST_CALLS = 60_000  # to replay. A larger history is sampled, so that no replay takes much over a second


@dataclass
class PackedHistory:
    """A `History` whose bills are still as they are stored."""

    bills: Mapping[int, bytes]
    prices: Prices
    start: float
    end: float
    weights: Mapping[int, float]

    @cached_property
    def key(self) -> str:
        """A hash of all that a replay of it depends on."""
        bills = [(run, xxhash.xxh3_128_hexdigest(data)) for run, data in self.bills.items()]
        return key_of(bills, self.prices.own, download_in_use(), self.start, self.end, self.weights)

    @cached_property
    def unpacked(self) -> History:
        return History(_unpacked(self.bills), self.prices, self.start, self.end, self.weights)


def history_of(runs: QuerySet[Run], since: date | None = None, until: date | None = None) -> History:
    return packed_history(runs, since, until).unpacked


def packed_history(runs: QuerySet[Run], since: date | None, until: date | None) -> PackedHistory:
    """Load these runs, or a sample of them. Those that are still to be profiled are left out."""
    in_order = runs.filter(cost_usd__gt=0).order_by(F("started_at").asc(nulls_first=True), "key", "id")
    weights = _sample(rows_of(in_order.values_list("id", "model_calls", "cost_usd")))
    return PackedHistory(
        _packed_bills(list(weights)),
        load_prices(),
        start=_midnight(since) if since else -inf,
        end=_midnight(until + timedelta(days=1)) if until and until < date.max else inf,
        weights={run: weight for run, weight in weights.items() if weight > 1},
    )


def bills_of(runs: Sequence[int]) -> dict[int, Bill]:
    """Read these runs' bills, in their order. One that is missing or damaged is left out."""
    return _unpacked(_packed_bills(runs))


def _packed_bills(runs: Sequence[int]) -> dict[int, bytes]:
    stored = dict(execute(f"SELECT run_id, bill FROM insights_storedlayout WHERE {among('run_id', runs)}"))
    return {run: stored[run] for run in runs if run in stored}


def _unpacked(bills: Mapping[int, bytes]) -> dict[int, Bill]:
    return {run: bill for run, data in bills.items() if (bill := unpack_bill(data))}


def _midnight(day: date) -> float:
    return datetime.combine(day, time(), timezone.get_default_timezone()).timestamp()


def _sample(runs: Sequence[tuple[int, int, float]]) -> dict[int, float]:
    """Draw runs with a chance in proportion to their cost, and give how many runs each stands for."""
    if sum(calls for _, calls, _ in runs) <= MOST_CALLS:
        return {run: 1 for run, _, _ in runs}
    per_dollar = MOST_CALLS / sum(calls * usd for _, calls, usd in runs)
    # One run is drawn at each whole number of the summed chances, so the sample is spread evenly over time.
    weights, summed, next_draw = {}, 0.5, 1
    for run, _, usd in runs:
        chance = usd * per_dollar if usd * per_dollar < 1 else 1
        summed += chance
        if summed >= next_draw:
            weights[run], next_draw = 1 / chance, int(summed) + 1
    return weights
