"""What people do to an insight. Only the pipeline marks one as come back."""

from datetime import datetime

from django.utils import timezone

from ingest.store import writing
from insights import pipeline
from insights.models import Event, Insight, Status
from insights.pipeline.findings import mark_stale

SETTABLE = (Status.OPEN, Status.FIXED, Status.MUTED, Status.FALSE_ALARM)
_RUNS_WHILE_WAITING = 100  # to charge again before a page answers; a job does the rest


def set_status(insight: Insight, status: Status, by: int | None = None, at: datetime | None = None) -> None:
    """Set its status, and note that in its history. `at` is when it was done, if that was not now."""
    at = at or timezone.now()
    with writing():
        insight.refresh_from_db()
        if insight.status == status:
            return
        recharge = Status.FALSE_ALARM in (insight.status, status)
        insight.status = status
        if status == Status.FIXED:
            insight.fixed_at = at
        elif status == Status.OPEN:
            insight.fixed_at = None
        insight.save(update_fields=["status", "fixed_at"])
        insight.events.create(what=status.value, by_id=by, at=at)
        mark_stale([insight.id])
        if recharge:
            insight.findings.update(charged=False)
        pipeline.settle_soon()  # for the project's plan, too
    pipeline.refresh(_RUNS_WHILE_WAITING, [insight.id])
    insight.refresh_from_db()


def set_owner(insight: Insight, owner: str, by: int | None = None) -> None:
    """Assign it. An empty name takes the owner away."""
    if owner != insight.owner:
        with writing():
            insight.owner = owner
            insight.save(update_fields=["owner"])
            insight.events.create(what=Event.What.ASSIGNED, by_id=by, note=owner)
