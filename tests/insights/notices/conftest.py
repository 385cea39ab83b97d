import pytest

from tests.services import mail_server, webhook_server


@pytest.fixture
def hook(settings):
    with webhook_server() as server:
        settings.NOTIFY_WEBHOOK, settings.URL = server.url, "https://wheelspin.example"
        yield server


@pytest.fixture
def box(settings):
    with mail_server() as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        settings.NOTIFY_EMAILS = ["team@example.com"]
        yield server
