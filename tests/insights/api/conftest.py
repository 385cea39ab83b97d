import pytest
from django.test import Client


@pytest.fixture
def api(db):
    """A caller on loopback, where there are no accounts."""
    return Client(headers={"Host": "localhost"}, enforce_csrf_checks=True)


@pytest.fixture
def member(django_user_model):
    """`member("ann")` calls with that person's token, and has their id as `person`."""

    from insights.accounts import tokens  # a conftest can be loaded before Django is set up

    def calling(name, scope="triage"):
        user, _ = django_user_model.objects.get_or_create(username=name)
        client = Client(
            headers={"Host": "localhost", "Authorization": f"Bearer {tokens.create(user, scope, 'test')}"}
        )
        client.person = user.id
        return client

    return calling
