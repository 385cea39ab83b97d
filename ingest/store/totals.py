"""A run's figures, summed from its rows: for the run, and for each day and model."""

from collections import Counter, defaultdict
from copy import deepcopy
from datetime import UTC, date, datetime

from django.utils import timezone

from ingest.models import ModelCall, Run, Usage
from ingest.store import stale_days
from ingest.store.database import execute, insert, writing
from ingest.store.load import load_calls
from ingest.store.prices import load_prices
from ingest.trace import Outcome
from ingest.trace.pricing import cost_of
from ingest.trace.pricing.names import usual_name

_TOKENS = ("input", "output", "cache_read", "cache_write")
COUNTS = ("tool_calls", "model_calls", "unpriced_calls", "assumed_calls", "recorded_calls", *_TOKENS)
_BETWEEN = "run_id = %s AND number >= %s AND number < %s AND NOT inherited"
_TOOLS = f"SELECT at, outcome, result_tokens FROM ingest_step WHERE {_BETWEEN} AND kind = 'tool'"
_CALLS = f"""
    SELECT at, model, cost_usd, assumed, recorded_cost,
        input, output, cache_read, cache_write_5m + cache_write_1h
    FROM ingest_modelcall WHERE {_BETWEEN} ORDER BY number
"""
_USAGE = f"SELECT day, model, {', '.join(COUNTS)}, cost_usd FROM ingest_usage WHERE run_id = %s"
_ALL = 2**31 - 1  # no step or model call has a higher number
_UNSETTLED = 100  # of a growing run's latest steps and model calls, which may yet gain a result or usage


def time_of(at: float | None) -> datetime | None:
    return None if at is None else datetime.fromtimestamp(at, UTC)


def day_of(at: float | None) -> date | None:
    return None if at is None else datetime.fromtimestamp(at, timezone.get_default_timezone()).date()


def add_up(run_id: int, started: datetime | None, changed: bool = True) -> None:
    """Sum a run's rows, and raise its revision if it `changed`. What has no time counts on its first day."""
    _Sums(run_id, started).up_to(_ALL, _ALL).write(changed)


class RunningSums:
    """Does the same for a growing run, and keeps the sums of its earlier rows for the next time."""

    def __init__(self, run_id: int, started: datetime | None, steps: int, calls: int) -> None:
        """Begin with a stored run that has so many steps and model calls."""
        self._run_id, self._started = run_id, started
        self._written = set(execute(_USAGE, run_id))
        self._settled = _Sums(run_id, started).up_to(steps - _UNSETTLED, calls - _UNSETTLED)

    def add_up(self, steps: range, calls: range) -> None:
        """Sum the run, whose rows have changed from the start of these ranges to its end."""
        # New prices, or another time zone, change the sums and not the run's revision.
        was_summed_again = set(execute(_USAGE, self._run_id)) != self._written
        if was_summed_again or steps.start < self._settled.steps or calls.start < self._settled.calls:
            self._settled = _Sums(self._run_id, self._started)
        self._settled.up_to(steps.stop - _UNSETTLED, calls.stop - _UNSETTLED)
        deepcopy(self._settled).up_to(_ALL, _ALL).write(changed=True)
        self._written = set(execute(_USAGE, self._run_id))


class _Sums:
    """The sums of a run's first rows. Costs are added in the order of the calls, however many at a time."""

    def __init__(self, run_id: int, started: datetime | None) -> None:
        self.run_id, self.start = run_id, started.timestamp() if started else None
        self.steps = self.calls = 0  # how many are summed
        self.tools: Counter[date | None] = Counter()
        self.by_model: dict[tuple[date | None, str], dict[str, float]] = defaultdict(lambda: defaultdict(int))
        self.whole: Counter[str] = Counter(failed_calls=0, calls_without_result=0, calls_without_usage=0)
        self.models: Counter[str] = Counter()

    def up_to(self, steps: int, calls: int) -> "_Sums":
        """Add the steps and model calls that come before these numbers."""
        start, whole = self.start, self.whole
        for at, outcome, result_tokens in execute(_TOOLS, self.run_id, self.steps, steps):
            self.tools[day_of(at or start)] += 1
            whole["failed_calls"] += outcome == Outcome.ERROR
            whole["calls_without_result"] += result_tokens is None

        for at, spelling, cost, assumed, recorded, *tokens in execute(_CALLS, self.run_id, self.calls, calls):
            model = usual_name(spelling)
            row = self.by_model[day_of(at or start), model]
            row["model_calls"] += 1
            row["unpriced_calls"] += cost is None
            row["assumed_calls"] += assumed
            row["recorded_calls"] += bool(recorded)
            row["cost_usd"] += cost or 0
            for name, count in zip(_TOKENS, tokens, strict=True):
                row[name] += count or 0
            whole["calls_without_usage"] += tokens[0] is None
            self.models[model] += bool(model)
        self.steps, self.calls = max(self.steps, steps), max(self.calls, calls)
        return self

    def write(self, changed: bool) -> None:
        """Store them. No rows can be added afterwards."""
        for day, count in self.tools.items():
            self.by_model[day, ""]["tool_calls"] = count
        rows = {key: self.by_model[key] for key in (*((day, "") for day in self.tools), *self.by_model)}
        rows = rows or {(day_of(self.start), ""): defaultdict(int)}
        stale_days.mark([self.run_id])
        execute("DELETE FROM ingest_usage WHERE run_id = %s", self.run_id)
        insert(
            Usage,
            ("run_id", "day", "model", *COUNTS, "cost_usd"),
            [
                (self.run_id, day and day.isoformat(), model, *_figures(row))
                for (day, model), row in rows.items()
            ],
        )
        total = {name: sum(row[name] for row in rows.values()) for name in (*COUNTS, "cost_usd")}
        columns = ", ".join(f"{name} = %s" for name in (*total, *self.whole, "model"))
        execute(
            f"UPDATE ingest_run SET {columns}, revision = revision + {int(changed)} WHERE id = %s",
            *_figures(total),
            *self.whole.values(),
            max(self.models, key=self.models.__getitem__, default=""),
            self.run_id,
        )
        stale_days.mark([self.run_id])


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
