"""Decide what the team should be told, once, and keep trying until each channel has taken it."""

import logging
from datetime import date, timedelta

from django.utils import timezone

from ingest.jobs import queue
from ingest.models import Job
from ingest.store import writing
from insights.accounts.access import NOTICE_READER
from insights.models import Announcement, Insight, Severity, Status
from insights.notices import channels, messages
from insights.queries.filters import Filter
from insights.queries.insight import seen_since
from insights.queries.runs import any_runs
from insights.text.days import monday_of, sunday_of

log = logging.getLogger(__name__)

DELIVER = "deliver"
DIGEST_HOUR = 8  # on Monday, in the server's time zone
SEVERE = (Severity.HIGH, Severity.CRITICAL)
RECENT = timedelta(days=3)  # covers a laptop that was shut for a weekend; anything older is history
QUIET = timedelta(minutes=15)  # after an alert: what turns up meanwhile goes into one more
RETRY_MINUTES = (1, 5, 15, 60, 240, 720)  # outlasts a night's outage

What = Announcement.What


def announce() -> None:
    if not channels.configured():
        return
    # What is noted and the jobs that send it are written together or not at all.
    with writing():
        _announce_week()
        _announce_insights()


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


def _send(**about: str | list[str]) -> None:
    """Queue a job for each channel, so that one's failure does not repeat the other. It holds no text."""
    for channel in channels.configured():
        queue.enqueue(DELIVER, channel=channel, about=about, failures=0)


def deliver(job: Job) -> None:
    channel, about, failures = (job.arguments[name] for name in ("channel", "about", "failures"))
    week = about.get("week")
    message = messages.digest(date.fromisoformat(week)) if week else messages.alert(about["insights"])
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
