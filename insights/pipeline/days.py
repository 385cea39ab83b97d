"""The stage that puts a run's figures and findings on their days again, in a new time zone."""

from django.conf import settings

from ingest.models import Run
from ingest.store import day_of, key_of, stale_days, writing
from ingest.store.totals import add_up
from insights.models import Finding
from insights.pipeline.profiles import sum_again
from insights.pipeline.stage import Attempt, Stage, unrecorded


def _version() -> str:
    return key_of(settings.TIME_ZONE)


def _count_days(attempt: Attempt) -> None:
    with writing(), stale_days.changing([attempt.id]):
        for started in Run.objects.filter(id=attempt.id).values_list("started_at", flat=True):
            add_up(attempt.id, started, changed=False)
            sum_again(attempt.id)
        for row, at, was in Finding.objects.filter(run=attempt.id).values_list("id", "at", "day"):
            if at and (day := day_of(at.timestamp())) != was:
                Finding.objects.filter(id=row).update(day=day)
        attempt.finish()


DAYS = Stage("days", Run, _version, _count_days, unrecorded)
