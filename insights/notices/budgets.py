"""Which budgets have reached a level that the team has not been told of, and what the alert says."""

from collections import defaultdict
from datetime import date, timedelta

from django.utils import timezone

from insights.accounts.access import NOTICE_READER
from insights.models import BudgetAlert
from insights.notices.messages import Bullet, Message, link
from insights.queries.budgets import Standing, standings
from insights.queries.filters import Filter
from insights.queries.prices import prices_used
from insights.reports.budgets import BudgetLine


def untold(recent: timedelta) -> list[Standing]:
    """Look at this month and, if it ended recently, at the last, whose final runs may come late."""
    today = timezone.localdate()
    reached = standings(NOTICE_READER)
    if (earlier := (today - recent).replace(day=1)).month != today.month:
        reached += [
            each
            for each in standings(NOTICE_READER, month=earlier)
            if timezone.localdate(each.budget.set_at) <= each.last_day
        ]
    told = defaultdict(list)
    for alert in BudgetAlert.objects.filter(month__in={each.month for each in reached}):
        told[alert.project_id, alert.month].append(alert)

    def level_told(each: Standing) -> int:
        alerts = told[each.budget.project_id, each.month]
        return max((alert.level_told(each.budget.usd) for alert in alerts), default=0)

    return [each for each in reached if each.level > level_told(each)]


def note(standing: Standing) -> int:
    """Note that the team is being told. Gives the alert's id."""
    return BudgetAlert.objects.create(
        project=standing.budget.project,
        month=standing.month,
        level=standing.level,
        spent_usd=standing.spent_usd,
    ).id


def message(alert_id: int) -> Message | None:
    """Word an alert with today's figures. None if it is no longer true, or a later one takes its place."""
    if not (alert := BudgetAlert.objects.filter(id=alert_id).first()):
        return None
    if BudgetAlert.objects.filter(project=alert.project_id, month=alert.month, id__gt=alert.id).exists():
        return None
    for each in standings(NOTICE_READER, month=alert.month):
        if each.budget.project_id == alert.project_id and each.level >= alert.level:
            return _worded(BudgetLine(each), alert.level, alert.month)
    return None


def _worded(line: BudgetLine, level: int, month: date) -> Message:
    project = line.standing.budget.project
    whose = line.name if project else "the team"
    counted = Filter(month, line.standing.last_day, project.name if project else None)
    lines = [f"Spent: {line.spent}", line.forecast if line.standing.forecast else "", line.basis]
    return Message(
        f"Wheelspin: {whose} has reached {level}% of its budget for {month:%B %Y}",
        [
            [Bullet(text) for text in lines if text],
            [Bullet(prices_used(counted, NOTICE_READER).sentence, link(line.link))],
        ],
    )
