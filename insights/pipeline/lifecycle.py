"""What people do to an insight. Only the pipeline marks one as come back."""

from datetime import datetime

from django.utils import timezone

from ingest.models import Run
from ingest.store import writing
from insights import pipeline
from insights.models import Event, Insight, Status
from insights.models.inbox import FIX_FIELDS
from insights.pipeline.findings import mark_stale
from insights.pipeline.proofs import in_short, judged
from insights.pipeline.proving import prove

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
        if status == Status.FIXED:
            _begin_proof(insight, at)
        elif status == Status.OPEN and insight.fixed_at:
            insight.reopened_at = insight.reopened_at or at
        insight.status = status
        insight.save(update_fields=["status", "offered", *FIX_FIELDS])
        insight.events.create(what=status.value, by_id=by, at=at)
        mark_stale([insight.id])
        if recharge:
            insight.findings.update(charged=False)
        pipeline.settle_soon()  # for the project's plan, too
    if status == Status.FIXED:
        prove(insight)
    pipeline.refresh(_RUNS_WHILE_WAITING, [insight.id])
    insight.refresh_from_db()


def _begin_proof(insight: Insight, at: datetime) -> None:
    """Note in its history what became of the fix before, and keep what this one is to be judged by."""
    if earlier := judged(insight):
        insight.events.filter(what=Event.What.FIXED, at=earlier.fixed_at).update(note=in_short(earlier))
    ahead = Run.objects.filter(project=insight.project_id, started_at__gt=max(at, timezone.now()))
    insight.runs_ahead = list(ahead.values_list("id", flat=True))
    insight.promised, insight.offered = insight.offered or insight.promised, []
    insight.fixed_at, insight.reopened_at, insight.proof = at, None, None


def set_owner(insight: Insight, owner: str, by: int | None = None) -> None:
    """Assign it. An empty name takes the owner away."""
    if owner != insight.owner:
        with writing():
            insight.owner = owner
            insight.save(update_fields=["owner"])
            insight.events.create(what=Event.What.ASSIGNED, by_id=by, note=owner)
