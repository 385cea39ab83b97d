"""`/healthz`, for whatever watches the server. Anyone may ask, so the answer holds no detail."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import Q
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from ingest.jobs import queue
from ingest.models import Job
from ingest.models.imports import Status
from insights.accounts.access import Need, needs
from insights.models import StageRecord
from insights.pipeline.refreshing import SETTLE

log = logging.getLogger(__name__)

PATIENCE = timedelta(minutes=1)  # longer than a worker takes to start again
_REDIS_SECONDS = 2


@needs(Need.PUBLIC)
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        checks = {"database": "ok", "jobs": "stalled" if _stalled() else "ok"}
        incomplete = StageRecord.objects.filter(error__gt="").exists()
    except DatabaseError as error:
        log.error("The database failed: %s", error)
        checks = {"database": "failing", "jobs": "unknown"}
        incomplete = False
    if settings.REDIS_URL:
        checks["redis"] = "ok" if _redis_answers() else "failing"
    well = set(checks.values()) == {"ok"}
    if incomplete:  # it holds up nothing else, and a restart would not mend it
        checks["analysis"] = "incomplete"
    return JsonResponse({"status": "ok" if well else "failing", **checks}, status=200 if well else 503)


def _stalled() -> bool:
    """Tell whether analysis was given up, or work is overdue while no worker is at the queue."""
    if Job.objects.filter(kind=SETTLE, status=Status.FAILED).exists():
        return True
    now, unfinished = timezone.now(), Job.objects.filter(status__in=queue.UNFINISHED)
    alive = Q(status=Status.RUNNING, due_at__gt=now) | Q(sent_at__gt=now - 2 * queue.RESEND)
    return unfinished.filter(due_at__lt=now - PATIENCE).exists() and not unfinished.filter(alive).exists()


def _redis_answers() -> bool:
    from redis import Redis, RedisError

    try:
        with Redis.from_url(
            settings.REDIS_URL, socket_timeout=_REDIS_SECONDS, socket_connect_timeout=_REDIS_SECONDS
        ) as redis:
            redis.ping()
    except RedisError as error:
        log.error("Redis failed: %s", error)
        return False
    return True
