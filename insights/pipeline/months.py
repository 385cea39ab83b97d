"""Sum the context's spend over each month that is over, so that a long period reads few rows.

Whatever changes a month drops its sums, and queries read the runs' own rows until they are made again.
"""

from collections.abc import Iterable, Sequence
from datetime import date

from django.db.models import Min
from django.utils import timezone

from ingest.store import writing
from ingest.store.database import execute
from insights.models import ContextSpend, MonthSpend
from insights.text.days import month_after

_KEYS = "project_id, agent, source, part, server, command, spend.file"
_SUM = f"""
    INSERT INTO insights_monthspend (month, project_id, agent, source, part, server, command, file,
        usd, tokens, estimated_tokens)
    SELECT %s, {_KEYS}, SUM(usd), SUM(tokens), SUM(estimated_tokens)
    FROM insights_contextspend spend JOIN ingest_run run ON run.id = run_id
    WHERE day >= %s AND day < %s GROUP BY {_KEYS}
"""


def sum_months() -> None:
    """Sum the months that lack their sums."""
    this_month, start = timezone.localdate().replace(day=1), date.min
    while day := ContextSpend.objects.filter(day__gte=start, day__lt=this_month).aggregate(Min("day"))[
        "day__min"
    ]:
        month, start = day.replace(day=1), month_after(day)
        summed = MonthSpend.objects.filter(month=month)
        if not summed.exists():
            with writing():
                if not summed.exists():
                    execute(_SUM, month, month, start)


def forget(days: Iterable[date | None]) -> None:
    """Drop the sums of these days' months. Call it while `writing`."""
    for month in {day.replace(day=1) for day in days if day}:
        execute("DELETE FROM insights_monthspend WHERE month = %s", month)


def forget_runs(ids: Sequence[int]) -> None:
    forget(ContextSpend.objects.filter(run__in=ids).values_list("day", flat=True).distinct())
