"""Decide what the team should be told, once, and when."""

from datetime import date, datetime, time, timedelta

from django.db.models import Count, Sum
from django.utils import timezone

from ingest.models import Run, Usage
from ingest.store import writing
from ingest.store.database import batches
from insights.accounts.access import NOTICE_READER
from insights.models import Announcement, Insight, Severity, Status
from insights.notices import budgets, channels, waiting
from insights.notices.delivery import send_soon
from insights.pipeline.charge import CHARGE
from insights.pipeline.detect import DETECT
from insights.pipeline.refreshing import settle_soon
from insights.queries.filters import Filter
from insights.queries.insight import seen_since
from insights.queries.runs import any_runs
from insights.text.days import monday_of, sunday_of

DIGEST_HOUR = 8  # on Monday, in the server's time zone
SEVERE = (Severity.HIGH, Severity.CRITICAL)
RECENT = timedelta(days=3)  # covers a laptop that was shut for a weekend; anything older is history
QUIET = timedelta(minutes=15)  # after an alert: what turns up meanwhile goes into one more
LATE = timedelta(hours=1)  # a run that first arrives this long after it began is part of a backlog

What = Announcement.What


def announce() -> None:
    if not channels.configured():
        return
    # What is noted and the jobs that send it are written together or not at all.
    with writing():
        _announce_week()
        _announce_alerts()


def last_week() -> date:
    """Give the Monday of the latest week whose digest is due."""
    return monday_of((timezone.localtime() - timedelta(hours=DIGEST_HOUR)).date()) - timedelta(weeks=1)


def _announce_week() -> None:
    """Watch a week from its end, so that by the digest's hour it is known whether its runs have settled."""
    monday = monday_of(timezone.localdate()) - timedelta(weeks=1)
    sunday, subject = sunday_of(monday), monday.isoformat()
    if Announcement.objects.filter(what=What.DIGEST, subject=subject).exists():
        return
    has_runs = any_runs(Filter(monday, sunday), NOTICE_READER)
    # Earlier weeks count too, since the digest compares with them.
    sums = map(Sum, ("model_calls", "tool_calls", "input", "output"))
    figures = has_runs and Usage.objects.filter(day__lte=sunday).aggregate(Count("run"), *sums)
    is_due = has_runs and monday == last_week()
    if waiting.may_go(waiting.DIGEST, is_due, lambda _: str(figures), lambda: _is_analysed(sunday)):
        Announcement.objects.create(what=What.DIGEST, subject=subject)
        send_soon(week=subject)


def _is_analysed(sunday: date) -> bool:
    """Say whether the runs that ended by then are analysed, and if not see to it: their import was killed."""
    ended = Run.objects.filter(ended_at__lte=timezone.make_aware(datetime.combine(sunday, time.max)))
    due = [run for stage in (DETECT, CHARGE) for run in stage.due()]
    if any(ended.filter(id__in=ids).exists() for ids in batches(due)):
        settle_soon()
        return False
    return True


def _announce_alerts() -> None:
    """Alert new insights, and each budget's highest new level. Only a backlog of runs holds them up."""
    news, reached = _untold_insights(), budgets.untold(RECENT)
    if not waiting.may_go(waiting.ALERTS, bool(news or reached), _count_earlier_runs):
        return
    if news:
        Announcement.objects.bulk_create(news)
        send_soon(insights=[each.subject for each in news])
    for standing in reached:
        send_soon(budget=budgets.note(standing))


def _count_earlier_runs(moment: datetime) -> str:
    return str(Run.objects.filter(started_at__lt=moment - LATE).count())


def _untold_insights() -> list[Announcement]:
    now = timezone.now()
    if Announcement.objects.exclude(what=What.DIGEST).filter(at__gt=now - QUIET).exists():
        return []
    return [
        Announcement(what=What.REGRESSED if each.status == Status.REGRESSED else What.SEVERE, subject=each.id)
        for each in seen_since(now - RECENT, SEVERE, NOTICE_READER)
        if not each.experimental and not _was_told(each)
    ]


def _was_told(insight: Insight) -> bool:
    """Say whether it was announced, under this id or an earlier one. Coming back is news after each fix."""
    told = Announcement.objects.filter(subject__in={insight.id, *insight.former_ids()})
    if insight.status == Status.REGRESSED:
        told = told.filter(what=What.REGRESSED, at__gt=insight.fixed_at)
    return told.exists()
