"""Keep a restore from repeating notices, or sending one before the missing runs are pushed again."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from ingest.models import Project
from insights.models import Announcement, BudgetAlert, Wait


@contextmanager
def keeping_what_was_told() -> Iterator[None]:
    """Wrap the replacing of the store. What it knew the team to have been told, it knows afterwards too."""
    announced = list(Announcement.objects.values("what", "subject", "at"))
    alerted = list(
        BudgetAlert.objects.order_by("id").values_list("project__name", "month", "level", "spent_usd")
    )
    yield
    restored = set(Announcement.objects.values_list("what", "subject"))
    latest = max(Announcement.objects.values_list("at", flat=True), default=None)
    Announcement.objects.bulk_create(
        Announcement(**each)
        for each in announced
        if (each["what"], each["subject"]) not in restored or (latest and each["at"] > latest)
    )
    projects = dict(Project.objects.values_list("name", "id"))
    for name, month, level, spent_usd in alerted:
        fields = {"project_id": projects.get(name), "month": month, "level": level, "spent_usd": spent_usd}
        if (name is None or name in projects) and not BudgetAlert.objects.filter(**fields).exists():
            BudgetAlert.objects.create(**fields)
    # A restore counts as an arrival.
    Wait.objects.bulk_create(Wait(notice=notice, changed_at=timezone.now()) for notice in Wait.Notice)
