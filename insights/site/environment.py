"""Reads `WHEELSPIN_*` variables. A bad one stops any command with a line that names it, never its value."""

import ipaddress
import logging
import math
import os
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")

_MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
_MOST_DAYS = 36500  # more would overflow a date
_DEFAULT_PORTS = {"http": 80, "https": 443}


def setting(name: str, read: Callable[[str], T], default: T, expected: str) -> T:
    """A variable that is empty counts as unset, which is how compose files pass one on."""
    text = os.environ.get(f"WHEELSPIN_{name}", "").strip()
    try:
        return read(text) if text else default
    except (ValueError, LookupError, OSError):
        raise ImproperlyConfigured(f"WHEELSPIN_{name} must be {expected}") from None


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def origin(text: str) -> str:
    """Spell an address as a browser's `Origin` header does."""
    url = urlsplit(text.lower())
    _require(url.hostname and url.path in ("", "/") and not (url.query or url.fragment or url.username))
    usual = url.port == _DEFAULT_PORTS[url.scheme]
    return f"{url.scheme}://{url.netloc.rpartition(':')[0] if usual else url.netloc}"


def host_of(address: str) -> str:
    """Spell a host as `ALLOWED_HOSTS` wants it: no scheme or port, and an IPv6 address in brackets."""
    host = urlsplit(address if "//" in address else f"//{address}").hostname or ""
    return f"[{host}]" if ":" in host else host


def hosts(text: str) -> list[str]:
    return [host_of(name) for name in text.replace(",", " ").split()]


def proxy(text: str) -> str:
    return text if text == "*" else str(ipaddress.ip_address(text))


def positive(text: str) -> float:
    _require(0 < float(text) < math.inf)
    return float(text)


def count(text: str) -> int:
    _require(int(text) > 0)
    return int(text)


def days(text: str) -> int:
    _require(count(text) <= _MOST_DAYS)
    return int(text)


def address(text: str) -> str:
    _require(text.count("@") == 1 and text.isprintable())
    return text.strip()


def addresses(text: str) -> list[str]:
    return list(dict.fromkeys(address(each) for each in text.split(",") if each.strip()))


def mail_server(text: str) -> tuple[str, int, str, str, bool, bool]:
    """Read host, port, user, password, whether to start TLS, and whether to connect by it."""
    url = urlsplit(text)
    _require(url.hostname)
    usual_port = _MAIL_PORTS[url.scheme]
    login = unquote(url.username or ""), unquote(url.password or "")
    return str(url.hostname), url.port or usual_port, *login, url.scheme == "smtp+tls", url.scheme == "smtps"


def time_zone(text: str) -> str:
    return ZoneInfo(text).key


def log_level(text: str) -> int:
    return logging.getLevelNamesMapping()[text.upper()]


def url_of(*schemes: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        url = urlsplit(text)
        _require(url.scheme in schemes and url.port != 0)  # reading the port checks it
        return text

    return read
