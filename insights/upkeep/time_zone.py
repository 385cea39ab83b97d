"""The time zone of a store's days: the setting's, else the one that the store began with."""

import os
import re
import time
from pathlib import Path
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from insights.models import TimeZone

_WHOLE_HOURS = re.compile(r"(?:[A-Za-z]{3,}|<[^>]+>)(?P<west>[+-]?\d\d?)")  # as POSIX writes one: JST-9
_SYSTEM_ZONES = Path("/usr/share/zoneinfo")


def adopt(is_new: bool = False) -> None:
    """Count days in the store's zone, here and in child processes. A store that has none is given one."""
    own = TimeZone.objects.values_list("name", flat=True).first()
    if own is None:
        # Release 0.1.0 kept no zone, and counted in UTC unless the setting named another.
        own = settings.CHOSEN_TIME_ZONE or (machine_zone(settings.MACHINE_TZ) if is_new else "UTC")
        TimeZone.objects.create(name=own)
    if settings.CHOSEN_TIME_ZONE or own == settings.TIME_ZONE:
        return
    if not _is_known(own):
        raise ImproperlyConfigured(
            f"this machine lacks the store's time zone, {own}: set WHEELSPIN_TIME_ZONE"
        )
    settings.TIME_ZONE = os.environ["WHEELSPIN_TIME_ZONE"] = own
    timezone.get_default_timezone.cache_clear()  # type: ignore[attr-defined]
    if hasattr(time, "tzset"):  # as Django does with the setting
        os.environ["TZ"] = own
        time.tzset()


def machine_zone(variable: str | None) -> str:
    """Name the zone that this value of TZ means, else the system's, else UTC."""
    name = (variable or "").removeprefix(":")
    if not _is_known(name):
        if offset := _WHOLE_HOURS.fullmatch(name):
            name = f"Etc/GMT{int(offset['west']):+}"
        else:
            name = "UTC" if variable == "" else _system_zone(name)
    return name if _is_known(name) and name not in ("Etc/UTC", "Etc/GMT+0") else "UTC"


def _system_zone(variable: str) -> str:
    """Ask tzlocal, with TZ as it was before Django replaced it: it may name a zone's file."""
    import tzlocal

    djangos, os.environ["TZ"] = os.environ.get("TZ", ""), variable
    try:
        return tzlocal.get_localzone_name() or ""
    except (LookupError, ValueError, OSError):  # the system's own settings disagree, or name no zone
        return ""
    finally:
        os.environ["TZ"] = djangos


def _is_known(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return False
    return not _SYSTEM_ZONES.exists() or (_SYSTEM_ZONES / name).exists()  # or Django refuses to start
