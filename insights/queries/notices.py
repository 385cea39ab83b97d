"""How the digest and alerts are getting on, for an admin."""

from datetime import datetime

from django.db.models import QuerySet

from ingest.models import Job
from insights.accounts.access import Viewer
from insights.models import Wait
from insights.queries import visible

DELIVER = "deliver"  # the kind of job that sends a notice


def undelivered(viewer: Viewer) -> QuerySet[Job]:
    """List the deliveries that were given up or will be tried again, newest first."""
    return visible.jobs(viewer).filter(kind=DELIVER).exclude(error="").order_by("-id")


def held_back(viewer: Viewer) -> dict[str, datetime | None]:
    """Give the notices that are due and wait for arrivals to settle, and since when."""
    return dict(visible.shared(Wait, viewer).exclude(since=None).values_list("notice", "since"))
