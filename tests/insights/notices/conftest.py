from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from tests.services import mail_server, webhook_server


@pytest.fixture
def hook(settings):
    with webhook_server() as server:
        settings.NOTIFY_WEBHOOK, settings.URL = server.url, "https://wheelspin.example"
        yield server


@pytest.fixture
def box(settings):
    with mail_server() as server:
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        settings.NOTIFY_EMAILS = ["team@example.com"]
        yield server


@pytest.fixture
def clock(monkeypatch):
    # Django is not yet set up when this file loads.
    from insights.worker.schedule import RECURRING
    from tests.insights.notices.samples import Clock

    clock = Clock()

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return clock.now.astimezone(tz)

    monkeypatch.setattr(timezone, "datetime", Stopped)
    # Each hour's tidying would wait a second for the test's own transaction.
    monkeypatch.setitem(RECURRING, "tidy", (lambda: None, timedelta(weeks=1)))
    return clock
