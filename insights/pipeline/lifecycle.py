"""What people do to an insight. That it came back is for analysis to say."""

from datetime import datetime

from django.utils import timezone

from ingest.store import writing
from insights import pipeline
from insights.models import Event, Insight, Status
from insights.pipeline.charge import charge_due
from insights.pipeline.findings import mark_stale
from insights.pipeline.publish import publish_due

SETTABLE = (Status.OPEN, Status.FIXED, Status.MUTED, Status.FALSE_ALARM)
_RUNS_WHILE_WAITING = 100  # to charge again before a page answers; a job does the rest


def set_status(insight: Insight, status: Status, by: int | None = None, at: datetime | None = None) -> None:
    """`at` is when it was done, if that was not now."""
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
            pipeline.settle_soon()
    charge_due(_RUNS_WHILE_WAITING)
    publish_due([insight.id])
    insight.refresh_from_db()


def set_owner(insight: Insight, owner: str, by: int | None = None) -> None:
    """An empty name takes the owner away."""
    if owner != insight.owner:
        with writing():
            insight.owner = owner
            insight.save(update_fields=["owner"])
            insight.events.create(what=Event.What.ASSIGNED, by_id=by, note=owner)
