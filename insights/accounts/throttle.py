"""Limits on guessing passwords, and on requests. Each gives the seconds to wait, or 0."""

import math
import time
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.core.cache import cache
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac

from insights.accounts.access import Viewer
from insights.models import PasswordTries


class Limit(NamedTuple):
    tries: int
    period: timedelta


NAME_AT_ADDRESS = Limit(5, timedelta(minutes=5))
ADDRESS = Limit(100, timedelta(minutes=5))  # a whole office may share one
NAME = Limit(100, timedelta(hours=1))  # more than one address can try, so one cannot lock a person out
_MINUTE = 60


def _limits(name: str, address: str) -> dict[str, Limit]:
    """List the limits on a try, narrowest first. Keys are hashed: people type passwords as their name."""
    name = name.casefold()
    limits = {(name, address): NAME_AT_ADDRESS, (None, address): ADDRESS, (name, None): NAME}
    return {
        salted_hmac("tries", ascii(key), algorithm="sha256").hexdigest(): at for key, at in limits.items()
    }


def password_wait(name: str, address: str) -> int:
    """Count a try, and give the seconds to wait. Call it before the check, so that no tries slip past."""
    now = timezone.now()
    PasswordTries.objects.filter(expires_at__lte=now).delete()
    for key, limit in _limits(name, address).items():
        tries, _ = PasswordTries.objects.get_or_create(key=key, defaults={"expires_at": now + limit.period})
        if not PasswordTries.objects.filter(key=key, count__lt=limit.tries).update(count=F("count") + 1):
            return math.ceil((tries.expires_at - now).total_seconds())
    return 0


def forgive(name: str, address: str) -> None:
    """Take back a try whose password was right. Wider limits keep everybody's other guesses."""
    own, *wider = _limits(name, address)
    PasswordTries.objects.filter(key=own).delete()
    PasswordTries.objects.filter(key__in=wider).update(count=F("count") - 1)


def request_wait(viewer: Viewer) -> int:
    """Count a request, and give the seconds to wait. It counts in memory, to spare a write each time."""
    if viewer.person is None:
        return 0
    minute, second = divmod(int(time.time()), _MINUTE)
    key = f"requests:{viewer.person}:{viewer.token}:{minute}"
    cache.add(key, 0, timeout=2 * _MINUTE)
    return _MINUTE - second if cache.incr(key) > settings.RATE_LIMIT else 0
