import logging
import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

from insights.site import settings as module
from insights.site.logs import Redacting


@pytest.fixture
def settings_with(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"WHEELSPIN_{name}", value)
        return runpy.run_path(module.__file__)

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", "spin.example.org"),
        ("URL", "https://example.org/spin"),
        ("URL", "https://example.org:port"),
        ("URL", "ftp://example.org"),
        ("PROXY", "my-proxy"),
        ("RATE_LIMIT", "-1"),
        ("JOB_LEASE_SECONDS", "nan"),
        ("TIME_ZONE", "Mars/Olympus"),
        ("TIME_ZONE", "../zone"),
        ("LOG_LEVEL", "chatty"),
        ("REDIS_URL", "localhost:6379"),
        ("DATABASE_URL", "mysql://ada:hunter2@db/spin"),
        ("DATABASE_URL", "postgres://ada:hunter/2@db/spin"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not_repeated(settings_with, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"WHEELSPIN_{name} must be") as refusal:
        settings_with(**{name: value})
    assert value not in str(refusal.value)


@pytest.mark.parametrize(
    ("written", "url", "host", "tls"),
    [
        (" HTTPS://Spin.Example.org:443/ ", "https://spin.example.org", "spin.example.org", True),
        ("http://spin:8765", "http://spin:8765", "spin", False),
        ("https://[2001:db8::1]:8443", "https://[2001:db8::1]:8443", "[2001:db8::1]", True),
    ],
)
def test_the_address_gives_the_host_and_the_cookies(settings_with, written, url, host, tls):
    read = settings_with(URL=written)
    assert (read["URL"], read["ALLOWED_HOSTS"][-1], read["SESSION_COOKIE_SECURE"]) == (url, host, tls)
    assert read["SHARED"]


def test_an_empty_variable_counts_as_unset(settings_with):
    read = settings_with(URL="", ALLOWED_HOSTS=" ", TIME_ZONE="", LOG_LEVEL="", RATE_LIMIT="")
    assert (read["SHARED"], read["TIME_ZONE"]) == (False, "UTC")


def test_the_log_redacts_what_an_error_quotes():
    secret = "wsp_" + "4f9a" * 12
    error = ValueError(f"refused {secret}")
    line = Redacting().format(logging.makeLogRecord({"msg": "failed", "exc_info": (ValueError, error, None)}))
    assert "refused" in line and secret not in line
