"""Accounts for tests. Sign in with `client.force_login(person(...))`, or pass `headers=bearer(...)`."""

from django.contrib.auth.models import User
from django.test import Client

from insights.accounts import tokens
from insights.models import Clearance


def person(name, admin=False, sees_people=False, password=None):
    user = User.objects.create_user(name, password=password, is_superuser=admin)
    if sees_people:
        Clearance.objects.create(person=user)
    return user


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def bearer(user, scope):
    return {"Authorization": f"Bearer {tokens.create(user, scope, 'test')}"}


def sign_in(page, live_server, user):
    """Give a Playwright page this person's session."""
    cookies = browser_of(user).cookies.values()
    page.context.add_cookies(
        [{"name": each.key, "value": each.value, "url": live_server.url} for each in cookies]
    )
