"""Find insights, with their history and how sure their figures are."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from insights.accounts.access import Viewer
from insights.models import Event, Insight, Status
from insights.queries import visible
from insights.queries.filters import Filter


def find_insight(insight_id: str, viewer: Viewer) -> Insight | None:
    """Find the listed insight with this id, or the one that took its place."""
    return Insight.find(insight_id) if viewer.may_read else None


def seen_since(moment: datetime, severities: Collection[str], viewer: Viewer) -> list[Insight]:
    """List the insights with a later finding that came back, or that are open and of these severities."""
    # By day first, which has an index.
    recent = visible.findings(Filter(since=timezone.localdate(moment)), viewer).filter(at__gt=moment)
    pressing = Q(status=Status.OPEN, severity__in=severities) | Q(status=Status.REGRESSED)
    return list(visible.shared(Insight, viewer).filter(pressing, id__in=recent.values("insight")))


def history(insight: Insight, viewer: Viewer) -> list[Event]:
    """List what happened to it, oldest first."""
    events = visible.shared(Event, viewer).filter(insight=insight)
    return list(events.select_related("by").order_by("at", "id"))


def linked(insight: Insight, viewer: Viewer) -> list[Insight]:
    """List a routine's repeated ask, or a repeated ask's routines."""
    related = Q(ask=insight) | Q(id=insight.ask_id or "")
    return list(visible.shared(Insight, viewer).filter(related, listed=True).order_by("id"))


def owners(viewer: Viewer) -> list[str]:
    """List the names that insights have been assigned to."""
    return list(visible.shared(Insight, viewer).exclude(owner="").values_list("owner", flat=True).distinct())


def any_estimated(chosen: Filter, viewer: Viewer) -> bool:
    return visible.findings(chosen, viewer).filter(estimated=True).exists()


def any_unpriced(chosen: Filter, viewer: Viewer) -> bool:
    return visible.findings(chosen, viewer).filter(waste_usd=None).exists()
