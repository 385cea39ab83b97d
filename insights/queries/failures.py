"""What the pipeline has set aside, so that no figure is incomplete in silence."""

from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from ingest.models import Run
from insights.accounts.access import Need, Viewer
from insights.models import StageRecord


class SetAside(NamedTuple):
    id: int  # of its record
    stage: str
    subject: str  # "run", "project", "insight" or "trace"
    name: str  # empty where the viewer may not read it, as is the next
    address: str
    error: str


def failures(viewer: Viewer) -> QuerySet[StageRecord]:
    """Find all that was set aside. Whoever sees the figures may know how much that is."""
    failed = StageRecord.objects.filter(error__gt="").order_by("-id")
    return failed if Need.READ in viewer.may else failed.none()


def to_mend(viewer: Viewer) -> QuerySet[StageRecord]:
    """Find those that the viewer may try again: their own runs and traces or, for an admin, all."""
    if viewer.is_admin:
        return failures(viewer)
    own = Q(run__in=viewer.transcripts(Run.objects.all()))
    return failures(viewer).filter(own | Q(assembly__person__in=[viewer.person] if viewer.person else []))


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
    return list(failures(viewer).filter(run=run)) if viewer.may_open(run) else []


def failed_files(viewer: Viewer) -> dict[str, int]:
    """Count the runs that were set aside, by the file that they came in."""
    runs = viewer.transcripts(Run.objects.filter(id__in=failures(viewer).values("run")))
    return dict(runs.values_list("file").annotate(Count("id")))
