"""What people do to an insight. Only the pipeline marks one as come back."""

from datetime import datetime
from typing import Any

import msgspec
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
_UNDONE = (*FIX_FIELDS, "offered", "levers")  # what a change of status can alter, itself or by the next plan


class Before(msgspec.Struct, frozen=True):
    """What an insight held before its status was changed, and the line of history that tells of that."""

    event: int
    status: str
    fixed_at: datetime | None
    reopened_at: datetime | None
    runs_ahead: list[int]
    promised: list[Any]
    proof: Any
    offered: list[Any]
    levers: list[Any]


def set_status(
    insight: Insight, status: Status, by: int | None = None, at: datetime | None = None
) -> Before | None:
    """Set its status, and note that in its history. `at` is when it was done, if that was not now.

    Gives what `undo` needs, or None if it had that status already.
    """
    at = at or timezone.now()
    with writing():
        insight.refresh_from_db()
        if insight.status == status:
            return None
        held = {name: getattr(insight, name) for name in ("status", *_UNDONE)}
        if status == Status.FIXED:
            _begin_proof(insight, at)
        elif status == Status.OPEN and insight.fixed_at:
            insight.reopened_at = insight.reopened_at or at
        _save(insight, status)
        event = insight.events.create(what=status.value, by_id=by, at=at)
    if status == Status.FIXED:
        prove(insight)
    pipeline.refresh(_RUNS_WHILE_WAITING, [insight.id])
    insight.refresh_from_db()
    return Before(event.id, **held)


def undo(insight_id: str, before: Before) -> bool:
    """Take a change of status back, and out of the history. False if anyone has set the status since.

    Setting the old status would not do: that begins a new proof, and cannot mark one as come back.
    """
    with writing():
        since = Event.objects.filter(insight=insight_id, insight__listed=True, id__gte=before.event)
        if list(since.filter(what__in=SETTABLE).values_list("id", flat=True)) != [before.event]:
            return False
        since.filter(what__in=Status.values).delete()  # also that it came back, which followed from it
        insight = Insight.objects.get(id=insight_id)
        if before.fixed_at:  # that proof goes on, so the note of how it ended goes
            insight.events.filter(what=Event.What.FIXED, at=before.fixed_at).update(note="")
        for name in _UNDONE:
            setattr(insight, name, getattr(before, name))
        _save(insight, Status(before.status))
    pipeline.refresh(_RUNS_WHILE_WAITING, [insight_id])
    return True


def _save(insight: Insight, status: Status) -> None:
    """Save it with this status, and have all that follows from that done again. Call it while `writing`."""
    if Status.FALSE_ALARM in (insight.status, status):
        insight.findings.update(charged=False)
    insight.status = status
    insight.save(update_fields=["status", *_UNDONE])
    mark_stale([insight.id])
    pipeline.settle_soon()  # for the project's plan, too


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
