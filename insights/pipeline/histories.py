"""Load the bills of a period's runs, to replay them."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import accumulate, pairwise
from math import inf

from django.db.models import F, QuerySet
from django.utils import timezone

from ingest.models import Run
from ingest.store import load_prices
from ingest.store.database import batches
from insights.models import StoredLayout
from insights.pipeline.signals import decoded
from insights.replay.bills import Bill
from insights.replay.history import History

MOST_CALLS = 60_000  # to replay. A larger history is sampled, so that no replay takes much over a second


def history_of(runs: QuerySet[Run], since: date | None = None, until: date | None = None) -> History:
    """Load these runs, or a sample of them. Those that are still to be profiled are left out."""
    in_order = runs.filter(cost_usd__gt=0).order_by(F("started_at").asc(nulls_first=True), "key", "id")
    weights = _sample(
        [(run, calls, usd or 0) for run, calls, usd in in_order.values_list("id", "model_calls", "cost_usd")]
    )
    return History(
        bills_of(list(weights)),
        load_prices(),
        start=_midnight(since) if since else -inf,
        end=_midnight(until + timedelta(days=1)) if until and until < date.max else inf,
        weights={run: weight for run, weight in weights.items() if weight > 1},
    )


def bills_of(runs: Sequence[int]) -> dict[int, Bill]:
    """Read these runs' bills, in their order. One that is missing or damaged is left out."""
    stored: dict[int, bytes | memoryview] = {}
    for batch in batches(runs):
        stored.update(StoredLayout.objects.filter(run__in=batch).values_list("run", "bill"))
    return {run: bill for run in runs if run in stored and (bill := decoded(stored[run], Bill))}


def _midnight(day: date) -> float:
    return datetime.combine(day, time(), timezone.get_default_timezone()).timestamp()


def _sample(runs: Sequence[tuple[int, int, float]]) -> dict[int, float]:
    """Draw runs with a chance in proportion to their cost, and give how many runs each stands for."""
    if sum(calls for _, calls, _ in runs) <= MOST_CALLS:
        return {run: 1 for run, _, _ in runs}
    per_dollar = MOST_CALLS / sum(calls * usd for _, calls, usd in runs)
    # One run is drawn at each whole number of the summed chances, so the sample is spread evenly over time.
    chances = [min(usd * per_dollar, 1) for _, _, usd in runs]
    reached = pairwise(accumulate(chances, initial=0.5))
    return {
        run: 1 / chance
        for (run, _, _), chance, (before, after) in zip(runs, chances, reached, strict=True)
        if int(before) < int(after)
    }
