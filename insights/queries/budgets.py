"""Each budget against its month: the spend so far, and a forecast."""

from collections import Counter, defaultdict
from datetime import date
from typing import NamedTuple

from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.models import Budget
from insights.models.budgets import level_reached
from insights.pipeline import rolled
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.forecast import LOOK_BACK, Forecast, still_to_come
from insights.queries.sums import sums
from insights.text.days import last_of_month


class Standing(NamedTuple):
    """A budget in one month. The forecast is of the whole month, and None with too little history."""

    budget: Budget
    month: date  # its first day
    last_day: date  # that is counted
    spent_usd: float
    unpriced_calls: int
    forecast: Forecast | None

    @property
    def level(self) -> int:
        return level_reached(self.spent_usd, self.budget.usd)


def standings(viewer: Viewer, project: str | None = None, month: date | None = None) -> list[Standing]:
    """List the budgets in force, the team's first: all, or the team's and those of the projects named.

    The month is this one unless given. Runs that are dated after today count when their day comes.
    """
    in_force = visible.shared(Budget, viewer).filter(project__merged_into=None).select_related("project")
    if project:
        in_force = in_force.filter(Q(project=None) | visible.of_project(project, viewer))
    budgets = list(in_force.order_by(Lower("project__name").asc(nulls_first=True), "id"))
    if not budgets:
        return []
    now = timezone.localtime()
    today, day_left = now.date(), 1 - (60 * now.hour + now.minute) / (24 * 60)
    month = month or today.replace(day=1)
    end = last_of_month(month)
    last_day = min(today, end)

    spend: dict[int | None, dict[date, float]] = defaultdict(lambda: defaultdict(float))
    unpriced: Counter[int | None] = Counter()
    days = Filter(min(month, today - LOOK_BACK), last_day)
    for day, project_id, dollars, calls in sums(
        rolled.USAGE, ("day", "project"), ("cost_usd", "unpriced_calls"), days, viewer
    ):
        for whose in (None, project_id):
            spend[whose][day] += dollars or 0
            unpriced[whose] += calls if day >= month else 0

    def standing(budget: Budget) -> Standing:
        days = spend[budget.project_id]
        spent = usd(sum(dollars for day, dollars in days.items() if day >= month)) or 0.0
        rest = still_to_come(days, today, end, day_left) if today <= end else None
        whole = rest and rest._replace(
            usd=spent + rest.usd, low_usd=spent + rest.low_usd, high_usd=spent + rest.high_usd
        )
        return Standing(budget, month, last_day, spent, unpriced[budget.project_id], whole)

    return list(map(standing, budgets))


def paused(viewer: Viewer) -> list[Budget]:
    """List the budgets of projects that are merged into another. Unmerging puts them in force again."""
    merged = visible.shared(Budget, viewer).filter(project__merged_into__isnull=False)
    return list(merged.select_related("project__merged_into").order_by("project__name"))


def budget_of(project_id: int | None, viewer: Viewer) -> Budget | None:
    return visible.shared(Budget, viewer).filter(project=project_id).first()
