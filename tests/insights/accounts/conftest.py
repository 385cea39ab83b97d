import pytest
from django.core.cache import cache


@pytest.fixture(autouse=True)
def _quick_passwords_and_no_earlier_requests(settings, db):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    cache.clear()
