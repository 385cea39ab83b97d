"""Every route, as every kind of user."""

from types import ModuleType

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import path

from insights.accounts.access import Need
from insights.models import Token
from insights.web.accounts import urls
from tests.insights.accounts.routes import routes
from tests.people import bearer, person

NO_SUCH_ID = 987654
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
MEMBER = {Need.SEND, Need.READ, Need.TRIAGE, Need.ACCOUNT}
GIVEN = {
    "stranger": set(),
    "revoked token": set(),
    "deactivated member": set(),
    "send token": {Need.SEND},
    "send-read token": {Need.SEND, Need.READ},
    "read token": {Need.READ},
    "triage token": {Need.READ, Need.TRIAGE},
    "member": MEMBER,
    "member who sees people": MEMBER,
    "admin": MEMBER | {Need.ADMIN},
}


def client_of(kind):
    # Tokens are an admin's, which must give them nothing more than their scope.
    user = person("ada", admin="member" not in kind, sees_people="sees" in kind)
    if kind.endswith("token"):
        client = Client(headers=bearer(user, kind.split()[0].replace("revoked", "triage")))
        if kind == "revoked token":
            Token.objects.all().delete()
        return client, None
    if kind == "deactivated member":
        user.is_active = False
        user.save()
    return Client(), None if kind == "stranger" else user


def test_every_route_has_an_access_rule():
    assert [route.pattern for route in routes() if route.rule is None] == []


def test_only_these_routes_are_public():
    public = {route.pattern for route in routes() if Need.PUBLIC in route.rule.read | route.rule.write}
    assert public == {"/healthz", "/login/", "/logout/", "/join/"}


def test_a_route_with_no_rule_is_refused_even_on_loopback(client, settings):
    site = ModuleType("site")
    site.urlpatterns = [path("healthz", print, name="healthz"), path("api/new", lambda _: HttpResponse())]
    site.urlpatterns += urls.urlpatterns
    settings.ROOT_URLCONF = site
    assert client.get("/api/new").status_code == 403


@pytest.mark.parametrize("kind", GIVEN)
def test_each_kind_of_user_gets_what_the_rule_gives_and_no_more(kind, monkeypatch):
    monkeypatch.setattr("drf_spectacular.generators.SchemaGenerator.get_schema", lambda *_, **__: {})  # slow
    client, user = client_of(kind)
    for route in routes():
        for method in METHODS:
            if user and "_auth_user_id" not in client.session:
                client.force_login(user)
            response = client.generic(method, route.path(NO_SUCH_ID))
            status, asked = response.status_code, f"{method} {route.pattern}"
            to_login = response.get("Location", "").startswith("/login/?next=")
            if set(route.rule.need(method)) & (GIVEN[kind] | {Need.PUBLIC}):
                assert status < 500 and status not in (401, 403) and not to_login, asked
            elif GIVEN[kind]:
                assert status == 403, asked
            elif kind == "revoked token" or route.pattern.startswith(("/api/", "/v1/")):
                assert (status, response["WWW-Authenticate"]) == (401, "Bearer"), asked
                assert response.json()["detail"]
            else:
                assert to_login, asked


def test_loopback_without_accounts_is_refused_nowhere_and_needs_no_csrf_token():
    client = Client(enforce_csrf_checks=True)
    for route in routes():
        for method in METHODS:
            status = client.generic(method, route.path(NO_SUCH_ID)).status_code
            assert status < 500 and status not in (401, 403), f"{method} {route.pattern}"


def test_a_read_token_can_write_nowhere():
    client, _ = client_of("read token")
    for route in routes():
        for method in METHODS[1:]:
            if Need.PUBLIC not in route.rule.write:
                status = client.generic(method, route.path(NO_SUCH_ID)).status_code
                assert status in (403, 405), f"{method} {route.pattern}"


def test_a_session_writes_nowhere_without_the_csrf_token():
    client = Client(enforce_csrf_checks=True)
    client.force_login(person("ada", admin=True))
    for route in routes():
        refusal = 405 if route.pattern == "/healthz" or route.rule.write is Need.READ else 403
        assert client.post(route.path(NO_SUCH_ID)).status_code == refusal, route.pattern


def test_no_route_allows_inline_or_foreign_script(client):
    for route in routes():
        response = client.get(route.path(NO_SUCH_ID))
        policy = dict(part.split(maxsplit=1) for part in response["Content-Security-Policy"].split(";"))
        assert policy.get("script-src", policy["default-src"]) in ("'self'", "'none'"), route.pattern
        assert (response["X-Frame-Options"], response["X-Content-Type-Options"]) == ("DENY", "nosniff")
