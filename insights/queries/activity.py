"""What is going on behind the Insights page, so that it can say why it is empty or may still change."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Min, Q, Sum
from django.utils import timezone

from ingest.jobs.queue import UNFINISHED
from ingest.models import Import, ImportedFile, Job
from ingest.models.imports import Status
from insights.accounts.access import Viewer
from insights.pipeline.replay import REPLAY
from insights.queries import visible
from insights.queries.failures import count_set_aside
from insights.queries.notices import DELIVER

# A worker takes a job within a second, so one that waits this long while none runs has no worker.
_UNTAKEN = timedelta(minutes=2)


@dataclass(frozen=True)
class Activity:
    importing: bool
    files_read: int
    files_expected: int
    busy: bool  # importing or analysing
    no_worker: bool
    failed_jobs: int
    undelivered: int  # notices that were given up, which only an admin is told of
    set_aside: int
    last_import: Import | None  # the viewer's own


def activity_for(viewer: Viewer) -> Activity:
    now = timezone.now()
    under_way = visible.to_count(Import, viewer).filter(status__in=UNFINISHED)
    imports = under_way.aggregate(count=Count("id"), files=Sum("files_expected"))
    running, waiting = Q(status=Status.RUNNING, due_at__gt=now), Q(status__in=UNFINISHED, due_at__lte=now)
    jobs = visible.to_count(Job, viewer).aggregate(
        running=Count("id", filter=running),
        waiting_since=Min("due_at", filter=waiting),
        # A replay changes only the Guard page, which says so itself.
        analysing=Count("id", filter=(running | waiting) & ~Q(kind=REPLAY.name)),
        failed=Count("id", filter=Q(status=Status.FAILED, arrival=None) & ~Q(kind=DELIVER)),
        undelivered=Count("id", filter=Q(status=Status.FAILED, kind=DELIVER)),
    )
    return Activity(
        importing=bool(imports["count"]),
        files_read=visible.to_count(ImportedFile, viewer).filter(arrival__in=under_way).count(),
        files_expected=imports["files"] or 0,
        busy=bool(imports["count"] or jobs["analysing"]),
        no_worker=not jobs["running"] and (jobs["waiting_since"] or now) < now - _UNTAKEN,
        failed_jobs=jobs["failed"],
        undelivered=jobs["undelivered"] if viewer.is_admin else 0,
        set_aside=count_set_aside(viewer),
        last_import=viewer.shared(visible.imports(viewer)).order_by("id").last(),
    )
