"""Hold a notice back while the runs that it tells of are still arriving or being analysed."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max
from django.db.models.functions import Coalesce
from django.utils import timezone

from ingest.jobs.queue import UNFINISHED
from ingest.models import Import, Job
from insights.models import Wait
from insights.pipeline.refreshing import SETTLE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Patience:
    notice: Wait.Notice
    quiet: timedelta  # for which its figures must stay as they are
    longest: timedelta  # after which it goes out whatever is under way

    def explain(self, since: datetime) -> str:
        """Say why a notice that fell due at this moment has not gone out, and when it will."""
        return (
            f"{self.notice.label} is waiting for runs that arrive late. It goes out once none has come for "
            f"{self.quiet // timedelta(minutes=1)} minutes and all are analysed, or at the latest on "
            f"{timezone.localtime(since + self.longest):%A at %H:%M %Z}."
        )


# Long enough for the next laptop of a first push, and short enough to be read on the same day.
DIGEST = Patience(Wait.Notice.DIGEST, quiet=timedelta(minutes=30), longest=timedelta(hours=6))
# Outlasts the pauses of one push. An alert is about money that is still being spent.
ALERTS = Patience(Wait.Notice.ALERTS, quiet=timedelta(minutes=10), longest=timedelta(hours=1))


def may_go(
    patience: Patience,
    is_due: bool,
    figures: Callable[[datetime], str],
    is_analysed: Callable[[], bool] = lambda: True,
) -> bool:
    """Note whether a notice's figures have changed, and say whether to send it now. Call it while `writing`.

    Call it also while nothing is due, so that a notice whose figures have long been still goes at once.
    `figures` sums up what a look at the given moment covers. Only late arrivals should change that.
    """
    now = timezone.now()
    wait = Wait.objects.filter(notice=patience.notice).first() or Wait(notice=patience.notice)
    has_changed = wait.looked_at is None or figures(wait.looked_at) != wait.figures
    was_watched = wait.looked_at is not None and now - wait.looked_at <= patience.longest
    if has_changed:
        wait.changed_at = now if was_watched else _last_arrival(wait)
    wait.figures, wait.looked_at = figures(now), now
    since = (was_watched and wait.since) or now
    ready_at = max(since, wait.changed_at + patience.quiet) if wait.changed_at else since
    goes = is_due and (
        now - since >= patience.longest
        or (ready_at <= now and not _is_under_way(ready_at, patience) and is_analysed())
    )
    waits = is_due and not goes
    if waits and wait.since != since:
        log.info("%s", patience.explain(since))
    wait.since = since if waits else None
    wait.save()
    return goes


def _last_arrival(wait: Wait) -> datetime | None:
    """Guess when the figures changed while nobody was looking."""
    imported = Import.objects.aggregate(at=Max(Coalesce("finished_at", "created_at")))["at"]
    return max(filter(None, (wait.changed_at, imported)), default=None)


def _is_under_way(ready_at: datetime, patience: Patience) -> bool:
    """Say whether an import or analysis that had begun by then is unfinished.

    Later ones do not count, since a busy team always has one. Nor does one so old that it was killed.
    """
    begun = {"status__in": UNFINISHED, "created_at__range": (ready_at - patience.longest, ready_at)}
    return Import.objects.filter(**begun).exists() or Job.objects.filter(kind=SETTLE, **begun).exists()
