"""A run's figures, summed from its rows: for the run, and for each day and model."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime

from django.utils import timezone

from ingest.models import ModelCall, Run, Usage
from ingest.store.database import execute, insert, writing
from ingest.store.load import load_calls
from ingest.store.prices import load_prices
from ingest.trace import Outcome
from ingest.trace.pricing import cost_of
from ingest.trace.pricing.names import usual_name

_TOKENS = ("input", "output", "cache_read", "cache_write")
COUNTS = ("tool_calls", "model_calls", "unpriced_calls", "assumed_calls", *_TOKENS)
_TOOLS = """
    SELECT at, outcome, result_tokens FROM ingest_step WHERE run_id = %s AND kind = 'tool' AND NOT inherited
"""
_CALLS = """
    SELECT at, model, cost_usd, assumed, input, output, cache_read, cache_write_5m + cache_write_1h
    FROM ingest_modelcall WHERE run_id = %s AND NOT inherited ORDER BY number
"""


def time_of(at: float | None) -> datetime | None:
    return None if at is None else datetime.fromtimestamp(at, UTC)


def day_of(at: float | None) -> date | None:
    return None if at is None else datetime.fromtimestamp(at, timezone.get_default_timezone()).date()


def add_up(run_id: int, started: datetime | None, changed: bool = True) -> None:
    """Sum a run's rows, and raise its revision if it `changed`. What has no time counts on its first day."""
    start = started.timestamp() if started else None
    sums: dict[tuple[date | None, str], dict[str, float]] = defaultdict(lambda: defaultdict(int))
    whole: Counter[str] = Counter(failed_calls=0, calls_without_result=0, calls_without_usage=0)
    models: Counter[str] = Counter()

    for at, outcome, result_tokens in execute(_TOOLS, run_id):
        sums[day_of(at or start), ""]["tool_calls"] += 1
        whole["failed_calls"] += outcome == Outcome.ERROR
        whole["calls_without_result"] += result_tokens is None

    for at, spelling, cost, assumed, *tokens in execute(_CALLS, run_id):
        model = usual_name(spelling)
        row = sums[day_of(at or start), model]
        row["model_calls"] += 1
        row["unpriced_calls"] += cost is None
        row["assumed_calls"] += assumed
        row["cost_usd"] += cost or 0
        for name, count in zip(_TOKENS, tokens, strict=True):
            row[name] += count or 0
        whole["calls_without_usage"] += tokens[0] is None
        models[model] += bool(model)

    rows = dict(sums) or {(day_of(start), ""): defaultdict(int)}
    execute("DELETE FROM ingest_usage WHERE run_id = %s", run_id)
    insert(
        Usage,
        ("run_id", "day", "model", *COUNTS, "cost_usd"),
        [(run_id, day and day.isoformat(), model, *_figures(row)) for (day, model), row in rows.items()],
    )
    total = {name: sum(row[name] for row in rows.values()) for name in (*COUNTS, "cost_usd")}
    columns = ", ".join(f"{name} = %s" for name in (*total, *whole, "model"))
    execute(
        f"UPDATE ingest_run SET {columns}, revision = revision + {int(changed)} WHERE id = %s",
        *_figures(total),
        *whole.values(),
        max(models, key=models.__getitem__, default=""),
        run_id,
    )


def _figures(row: dict[str, float]) -> list[float | None]:
    return [
        *(row[name] for name in COUNTS),
        row["cost_usd"] if row["model_calls"] > row["unpriced_calls"] else None,
    ]


def reprice(run_id: int) -> None:
    """Price a stored run by today's prices, and sum it under today's usual names."""
    with writing():
        prices = load_prices()
        if run := Run.objects.filter(id=run_id).only("started_at").first():
            rows = run.modelcalls.order_by("number").values_list("id", "cost_usd", "assumed")
            costs = (cost_of(call, prices) for call in load_calls(run_id))
            changed = [
                ModelCall(id=row, cost_usd=cost.usd, assumed=cost.assumed)
                for (row, usd, assumed), cost in zip(rows, costs, strict=True)
                if (usd, assumed) != (cost.usd, cost.assumed)
            ]
            ModelCall.objects.bulk_update(changed, ["cost_usd", "assumed"], batch_size=200)
            add_up(run_id, run.started_at, changed=False)
