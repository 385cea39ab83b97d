"""Keep trying until each receiver has a notice, and keep for an admin what could not be delivered."""

import logging
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from ingest.jobs import queue
from ingest.models import Job
from ingest.models.imports import Status
from ingest.redact import redact_text
from ingest.store import writing
from insights.notices import budgets, channels, messages
from insights.notices.refusals import Refusal, Undelivered
from insights.queries.notices import DELIVER

log = logging.getLogger(__name__)

RETRY_MINUTES = (1, 5, 15, 60, 240, 720)  # outlasts a night's outage


def send_soon(**about: str | int | list[str]) -> None:
    """Queue a job for each channel, so that one's failure does not repeat the other. It holds no text."""
    for channel in channels.configured():
        queue.enqueue(DELIVER, channel=channel, about=about, failures=0)


def _message(about: dict[str, Any]) -> messages.Message | None:
    if "week" in about:
        return messages.digest(date.fromisoformat(about["week"]))
    return budgets.message(about["budget"]) if "budget" in about else messages.alert(about["insights"])


def deliver(job: Job) -> None:
    """Send a notice by one channel. After a refusal, the job's `to` holds the addresses that lack it."""
    channel, lacking = job.arguments["channel"], job.arguments.get("to")
    to = [each for each in settings.NOTIFY_EMAILS if not lacking or each in lacking]
    if channel not in channels.configured() or (lacking and not to):
        return
    if (message := _message(job.arguments["about"])) is None:
        return
    try:
        channels.send(channel, message, to)
    except Undelivered as error:
        if reached := channels.reached(channel, to, error):
            log.info("Sent “%s” to %s", message.subject, reached)
        with writing():
            _follow_up(job, message.subject, error.refusals)
    else:
        log.info("Sent “%s” by %s", message.subject, channel)


def _follow_up(job: Job, subject: str, refusals: Sequence[Refusal]) -> None:
    failures = job.arguments["failures"]
    again = [each for each in refusals if not each.is_final and failures < len(RETRY_MINUTES)]
    for refusal in refusals:
        if refusal not in again:
            log.error("Gave up on “%s”: %s", subject, refusal.why)
            arguments = job.arguments | {"to": list(refusal.to), "failures": 0}
            Job.objects.create(
                kind=DELIVER, arguments=arguments, status=Status.FAILED, error=redact_text(refusal.why)
            )
    if again:
        minutes, why = RETRY_MINUTES[failures], str(Undelivered(*again))
        log.warning("Will try “%s” again in %s min: %s", subject, minutes, why)
        to = [address for each in again for address in each.to]
        queue.postpone(job, timezone.now() + timedelta(minutes=minutes), failures=failures + 1, to=to)
        Job.objects.filter(id=job.id).update(error=redact_text(why))
    else:
        queue.finish(job)  # with the record of it, or a crash between them would send the mail again
        job.status = Status.DONE
