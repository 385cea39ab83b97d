"""The one filter, and what it lets through."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from django.db.models import BigIntegerField, Q, QuerySet
from django.db.models.functions import Coalesce

from ingest.models import Project, Run, Usage
from ingest.store.projects import named
from insights.models import Finding


@dataclass(frozen=True)
class Filter:
    """Both days are included. A period leaves out runs that have no times.

    Kinds, severities and statuses narrow findings, and leave spend as it is.
    """

    since: date | None = None
    until: date | None = None
    project: str | None = None
    agent: str | None = None
    kinds: tuple[str, ...] = ()
    severities: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()

    @property
    def dated(self) -> bool:
        return bool(self.since or self.until)

    def usage(self) -> QuerySet[Usage]:
        return Usage.objects.filter(self._days(), self._runs("run__"))

    def runs(self) -> QuerySet[Run]:
        """Those that were at work in the period."""
        runs = Run.objects.filter(self._runs(""))
        return runs.filter(id__in=Usage.objects.filter(self._days()).values("run")) if self.dated else runs

    def spend(self) -> tuple[QuerySet[Any], str]:
        """The fewest rows that hold its totals, and the path from them to their runs."""
        return (self.usage(), "run__") if self.dated else (self.runs(), "")

    def findings(self) -> QuerySet[Finding]:
        wanted = {"kind": self.kinds, "severity": self.severities, "status": self.statuses}
        insights = {f"insight__{name}__in": values for name, values in wanted.items() if values}
        return Finding.objects.counted().filter(self._days(), self._runs("run__"), **insights)

    def previous(self) -> "Filter | None":
        """The period of the same length just before, if this one has both ends."""
        if not (self.since and self.until) or self.since.toordinal() <= (self.until - self.since).days + 1:
            return None
        length = self.until - self.since + timedelta(days=1)
        return replace(self, since=self.since - length, until=self.until - length)

    def _days(self) -> Q:
        return Q(**{name: day for name, day in (("day__gte", self.since), ("day__lte", self.until)) if day})

    def _runs(self, path: str) -> Q:
        wanted = Q(**{f"{path}agent": self.agent}) if self.agent else Q()
        if self.project:
            wanted &= Q(**{f"{path}project__in": projects_named(self.project)})
        return wanted


def projects_named(name: str) -> QuerySet[Project, Any]:
    """Give the ids of the projects that a name means, or of those that they were merged into."""
    current = Coalesce("merged_into", "id", output_field=BigIntegerField())
    return named(name).values(current=current)
