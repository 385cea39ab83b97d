"""What the pipeline has set aside, so that no figure is incomplete in silence."""

from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from ingest.models import Run
from insights.accounts.access import Viewer
from insights.models import StageRecord
from insights.queries import visible
from insights.queries.filters import Filter

_FAILED = Q(error__gt="")


class SetAside(NamedTuple):
    id: int  # of its record
    stage: str
    subject: str  # "run", "project", "insight" or "trace"
    name: str  # empty where the viewer may not read it, as is the next
    address: str
    error: str


def count_set_aside(viewer: Viewer) -> int:
    """Count all that was set aside. Whoever sees the figures may know how much that is."""
    return visible.to_count(StageRecord, viewer).filter(_FAILED).count()


def to_mend(viewer: Viewer) -> QuerySet[StageRecord]:
    """Find those that the viewer may try again, newest first: their own or, for an admin, all."""
    return visible.stage_records(viewer).filter(_FAILED).order_by("-id")


def set_aside(viewer: Viewer, most: int) -> list[SetAside]:
    """Describe the newest of those that the viewer may try again."""
    records = to_mend(viewer).select_related("run", "project", "assembly", "insight")[:most]
    return [_described(record, viewer) for record in records]


def _described(record: StageRecord, viewer: Viewer) -> SetAside:
    if run := record.run:
        subject, name, address, readable = "run", str(run), f"/runs/{run.id}/", viewer.may_open(run)
    elif trace := record.assembly:
        subject, name, address = "trace", trace.source_id, ""
        readable = viewer.may_open(Run(person_id=trace.person_id))
    elif insight := record.insight:
        subject, name, readable = "insight", insight.title or insight.id, True
        address = insight.get_absolute_url() if insight.listed else ""
    else:
        subject, name, address, readable = "project", str(record.project), "", True
    if readable:
        return SetAside(record.id, record.stage, subject, name, address, record.error)
    # An error's message can quote the transcript.
    return SetAside(record.id, record.stage, subject, "", "", record.error if record.killed else "")


def failures_of(run: Run, viewer: Viewer) -> list[StageRecord]:
    """List the stages that failed on a run."""
    return list(to_mend(viewer).filter(run=run)) if viewer.may_open(run) else []


def failed_files(viewer: Viewer) -> dict[str, int]:
    """Count the runs that were set aside, by the file that they came in."""
    runs = visible.transcripts(Filter(), viewer).filter(id__in=to_mend(viewer).values("run"))
    return dict(runs.values_list("file").annotate(Count("id")))
