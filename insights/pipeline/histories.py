"""Load the bills of a period's runs, to replay them."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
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
_DRAWS = 1 << 20  # a run's id is a hash, so its last bits are a draw that is the same every time


def history_of(runs: QuerySet[Run], since: date | None = None, until: date | None = None) -> History:
    """Load these runs, or a sample of them. Those that are still to be profiled are left out."""
    in_order = runs.filter(cost_usd__gt=0).order_by(F("started_at").asc(nulls_first=True), "key", "id")
    chances = _sample(
        [(run, calls, usd or 0) for run, calls, usd in in_order.values_list("id", "model_calls", "cost_usd")]
    )
    stored: dict[int, bytes | memoryview] = {}
    for batch in batches(list(chances)):
        stored.update(StoredLayout.objects.filter(run__in=batch).values_list("run", "bill"))
    return History(
        {run: bill for run in chances if run in stored and (bill := decoded(stored[run], Bill))},
        load_prices(),
        start=_midnight(since) if since else -inf,
        end=_midnight(until + timedelta(days=1)) if until and until < date.max else inf,
        weights={run: 1 / chance for run, chance in chances.items() if chance < 1},
    )


def _midnight(day: date) -> float:
    return datetime.combine(day, time(), timezone.get_default_timezone()).timestamp()


def _sample(runs: Sequence[tuple[int, int, float]]) -> dict[int, float]:
    """Draw runs with a chance in proportion to their cost, and give that chance for each that is drawn."""
    if sum(calls for _, calls, _ in runs) <= MOST_CALLS:
        return {run: 1 for run, _, _ in runs}
    per_dollar = MOST_CALLS / sum(calls * usd for _, calls, usd in runs)
    chances = ((run, min(usd * per_dollar, 1)) for run, _, usd in runs)
    return {run: chance for run, chance in chances if run % _DRAWS < chance * _DRAWS}
