"""Decide what the team should be told, once, and keep trying until each channel has taken it."""

import logging
from datetime import date, timedelta
from typing import Any

from django.utils import timezone

from ingest.jobs import queue
from ingest.models import Import, Job
from ingest.store import writing
from insights.accounts.access import NOTICE_READER
from insights.models import Announcement, Insight, Severity, Status
from insights.notices import budgets, channels, messages
from insights.queries.filters import Filter
from insights.queries.insight import seen_since
from insights.queries.runs import any_runs
from insights.text.days import monday_of, sunday_of

log = logging.getLogger(__name__)

DELIVER = "deliver"
ALERT_BUDGETS = "alert-budgets"
DIGEST_HOUR = 8  # on Monday, in the server's time zone
SEVERE = (Severity.HIGH, Severity.CRITICAL)
RECENT = timedelta(days=3)  # covers a laptop that was shut for a weekend; anything older is history
QUIET = timedelta(minutes=15)  # after an alert: what turns up meanwhile goes into one more
LOOK_AGAIN = timedelta(seconds=5)  # at an import that a budget's alert waits for
RETRY_MINUTES = (1, 5, 15, 60, 240, 720)  # outlasts a night's outage

What = Announcement.What


def announce() -> None:
    if not channels.configured():
        return
    # What is noted and the jobs that send it are written together or not at all.
    with writing():
        _announce_week()
        _announce_insights()
    if budgets.untold(RECENT):
        queue.enqueue(ALERT_BUDGETS, key=ALERT_BUDGETS)


def last_week() -> date:
    """Give the Monday of the latest week whose digest is due."""
    return monday_of((timezone.localtime() - timedelta(hours=DIGEST_HOUR)).date()) - timedelta(weeks=1)


def _announce_week() -> None:
    monday = last_week()
    told = Announcement.objects.filter(what=What.DIGEST, subject=monday.isoformat())
    if not told.exists() and any_runs(Filter(monday, sunday_of(monday)), NOTICE_READER):
        Announcement.objects.create(what=What.DIGEST, subject=monday.isoformat())
        _send(week=monday.isoformat())


def _announce_insights() -> None:
    now = timezone.now()
    alerts = Announcement.objects.exclude(what=What.DIGEST)
    if alerts.filter(at__gt=now - QUIET).exists():
        return
    current = seen_since(now - RECENT, SEVERE, NOTICE_READER)
    news = [
        Announcement(what=What.REGRESSED if each.status == Status.REGRESSED else What.SEVERE, subject=each.id)
        for each in current
        if not each.experimental and not _was_told(each)
    ]
    if news:
        Announcement.objects.bulk_create(news)
        _send(insights=[each.subject for each in news])


def _was_told(insight: Insight) -> bool:
    """Say whether it was announced, under this id or an earlier one. Coming back is news after each fix."""
    told = Announcement.objects.filter(subject__in={insight.id, *insight.former_ids()})
    if insight.status == Status.REGRESSED:
        told = told.filter(what=What.REGRESSED, at__gt=insight.fixed_at)
    return told.exists()


def alert_budgets(job: Job) -> None:
    """Alert each budget's highest new level. Imports under way end first, since one may pass both levels."""
    now = timezone.now()
    under_way = Import.objects.filter(status__in=queue.UNFINISHED, created_at__lte=job.created_at)
    if now < job.created_at + QUIET and under_way.exists():
        queue.postpone(job, now + LOOK_AGAIN)
    elif channels.configured():
        with writing():
            for standing in budgets.untold(RECENT):
                _send(budget=budgets.note(standing))


def _send(**about: str | int | list[str]) -> None:
    """Queue a job for each channel, so that one's failure does not repeat the other. It holds no text."""
    for channel in channels.configured():
        queue.enqueue(DELIVER, channel=channel, about=about, failures=0)


def _message(about: dict[str, Any]) -> messages.Message | None:
    if "week" in about:
        return messages.digest(date.fromisoformat(about["week"]))
    return budgets.message(about["budget"]) if "budget" in about else messages.alert(about["insights"])


def deliver(job: Job) -> None:
    channel, about, failures = (job.arguments[name] for name in ("channel", "about", "failures"))
    message = _message(about)
    if message is None or channel not in channels.configured():
        return
    try:
        channels.send(channel, message)
    except channels.Undelivered as error:
        if failures == len(RETRY_MINUTES):
            log.error("Gave up on “%s”: %s", message.subject, error)
            return
        minutes = RETRY_MINUTES[failures]
        log.warning("Will try “%s” again in %s min: %s", message.subject, minutes, error)
        at = timezone.now() + timedelta(minutes=minutes)
        queue.postpone(job, at, failures=failures + 1)
    else:
        log.info("Sent “%s” by %s", message.subject, channel)
