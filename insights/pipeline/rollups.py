"""Sum the spend by origin over each day, and each month that is over, so that a long period reads few rows.

Whatever changes a day drops the rollups that hold it, and queries read the runs' own rows until they are made
again. Files are most of the rows, so they have rollups of their own, by month alone.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import groupby

from django.utils import timezone

from ingest.store import writing
from ingest.store.database import execute
from insights.models import CallSpend, Rollup
from insights.text.days import last_of_month

_FIND = "SELECT id FROM insights_rollup WHERE first = %s AND last = %s AND has_files = %s"
_KEYS = "project_id, agent, source, part, server, command"
_SUM = f"""
    INSERT INTO insights_rolledspend (rollup_id, {_KEYS}, file, usd, tokens, estimated_tokens)
    SELECT %s, {_KEYS}, {{file}}, SUM(usd), SUM(tokens), SUM(estimated_tokens)
    FROM insights_contextspend spend JOIN ingest_run run ON run.id = run_id
    WHERE day BETWEEN %s AND %s GROUP BY {_KEYS} {{by_file}}
"""
_SUMS = {
    True: _SUM.format(file="spend.file", by_file=", spend.file"),
    False: _SUM.format(file="''", by_file=""),
}


def roll_up() -> None:
    """Make the rollups that are missing, a month in each transaction."""
    days = CallSpend.objects.exclude(day=None).order_by("day").values_list("day", flat=True).distinct()
    made = set(Rollup.objects.values_list("first", "last", "has_files"))
    for month, of_month in groupby(filter(None, days), lambda day: day.replace(day=1)):
        wanted = [(day, day, False) for day in of_month]
        if (last := last_of_month(month)) < timezone.localdate():
            wanted += [(month, last, False), (month, last, True)]
        if missing := [each for each in wanted if each not in made]:
            with writing():
                for each in missing:
                    _make(*each)


def _make(first: date, last: date, has_files: bool) -> None:
    if not execute(_FIND, first, last, has_files):  # another worker may have come first
        rollup = Rollup.objects.create(first=first, last=last, has_files=has_files)
        execute(_SUMS[has_files], rollup.id, first, last)


def forget(days: Iterable[date | None]) -> None:
    """Drop the rollups that hold these days. Call it while `writing`."""
    for day in filter(None, days):
        if held := execute("SELECT id FROM insights_rollup WHERE last >= %s AND first <= %s", day, day):
            Rollup.objects.filter(id__in=[each for (each,) in held]).delete()


def forget_runs(ids: Sequence[int]) -> None:
    forget(CallSpend.objects.filter(run__in=ids).values_list("day", flat=True).distinct())
