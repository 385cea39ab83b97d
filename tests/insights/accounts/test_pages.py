import logging
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core import serializers
from django.test import Client
from django.utils import timezone

from insights.accounts import throttle
from insights.models import Clearance, Invitation, PasswordTries, Token
from tests.people import bearer, browser_of, person

PASSWORD = "three-green-lanterns"
NEW = "a-slower-blue-ferry"
API = "/api/v1/insights/"


def sign_in(name, password=PASSWORD, address="192.0.2.1", **fields):
    return Client().post("/login/", {"username": name, "password": password, **fields}, REMOTE_ADDR=address)


def shown(response):
    assert "no-store" in response["Cache-Control"]
    return re.search(r'id="secret">(.*?)<', response.text)[1]


def join(link, name="bob", password=PASSWORD):
    return Client().post(link, {"username": name, "password1": password, "password2": password})


@pytest.fixture
def ada():
    return person("ada", admin=True, password=PASSWORD)


@pytest.fixture
def admin(ada):
    return browser_of(ada)


def test_signing_in_leads_back_to_our_own_pages_only(ada):
    assert sign_in("ada", next="/runs/?q=x").url == "/runs/?q=x"
    assert sign_in("ada", next="https://other.example/").url == "/"


def test_signing_out_ends_the_session(admin):
    admin.post("/logout/")
    assert admin.get(API).status_code == 401


@pytest.mark.parametrize("name", ["ada", "nobody"])
def test_guessing_is_stopped_however_the_name_is_spelled(ada, name):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in name)
    for spelling in (name, f" {name} ", name.upper(), wide, name):
        assert sign_in(spelling, "wrong").status_code == 200
    refused = sign_in(name)
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 300


def test_a_guesser_locks_out_only_their_own_address_and_only_for_a_while(ada, monkeypatch):
    monkeypatch.setattr(throttle, "NAME", throttle.NAME._replace(tries=7))
    for _ in range(10):
        sign_in("ada", "wrong")
    assert sign_in("ada", address="192.0.2.2").status_code == 302
    PasswordTries.objects.update(expires_at=timezone.now())
    assert sign_in("ada").status_code == 302


def test_guessing_from_many_addresses_or_at_many_names_is_stopped(ada):
    for number in range(100):
        assert throttle.password_wait("ada", f"198.51.100.{number}") == 0
        assert throttle.password_wait(f"name-{number}", "192.0.2.9") == 0
    assert sign_in("ada").status_code == sign_in("new", address="192.0.2.9").status_code == 429


def test_right_passwords_use_up_no_tries(ada):
    assert {sign_in("ada").status_code for _ in range(7)} == {302}
    assert set(PasswordTries.objects.values_list("count", flat=True)) == {0}


@pytest.mark.parametrize("name", ["", "a\x00b", "x" * 10_000])
def test_an_odd_name_gets_the_form_again(ada, name):
    assert sign_in(name).status_code == 200


def test_an_invitation_makes_one_member(admin):
    link = shown(admin.post("/people/", {"label": "Bob"}))
    assert join(link, password="password").status_code == 200
    assert join(link, name="ADA").status_code == 200
    assert join(link).client.get(API).status_code == 200
    assert join(link, name="eve").status_code == 404
    assert list(User.objects.exclude(username="ada").values_list("username", "is_superuser")) == [
        ("bob", False)
    ]


def test_an_invitation_can_make_an_admin(admin):
    assert join(shown(admin.post("/people/", {"admin": "on"}))).client.get("/people/").status_code == 200


def test_an_expired_or_withdrawn_link_is_dead(admin):
    expired = shown(admin.post("/people/"))
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    withdrawn = shown(admin.post("/people/"))
    admin.post(f"/people/invitations/{Invitation.objects.latest('id').id}/withdraw/")
    assert [join(link).status_code for link in (expired, withdrawn, "/join/")] == [404] * 3


def test_an_admins_links_die_with_their_rights(admin):
    bob = person("bob", admin=True)
    link = shown(browser_of(bob).post("/people/", {"admin": "on"}))
    admin.post(f"/people/{bob.id}/", {"active": "on"})
    assert join(link, "bob2").status_code == 404


def test_a_reset_link_sets_the_password_once_and_signs_other_browsers_out(admin):
    bob = person("bob", password=PASSWORD)
    old_browser = browser_of(bob)
    earlier, link = (shown(admin.post(f"/people/{bob.id}/reset/")) for _ in range(2))
    fields = {"new_password1": NEW, "new_password2": NEW}
    assert [Client().post(each, fields).status_code for each in (earlier, link, link)] == [404, 302, 404]
    assert (sign_in("bob").status_code, sign_in("bob", NEW).status_code) == (200, 302)
    assert old_browser.get(API).status_code == 401


def test_changing_a_password_needs_the_old_one_and_keeps_only_this_browser(ada, admin):
    other = browser_of(ada)
    fields = {"new_password1": NEW, "new_password2": NEW}
    assert admin.post("/account/password/", {"old_password": "wrong", **fields}).status_code == 200
    assert admin.post("/account/password/", {"old_password": PASSWORD, **fields}).status_code == 302
    assert (admin.get(API).status_code, other.get(API).status_code) == (200, 401)
    guesses = [admin.post("/account/password/", {"old_password": "wrong"}).status_code for _ in range(6)]
    assert guesses == [200] * 5 + [429]


def test_deactivating_ends_sessions_and_tokens_for_good(admin):
    bob = person("bob", password=PASSWORD)
    browser, token = browser_of(bob), bearer(bob, "read")
    admin.post(f"/people/{bob.id}/")
    assert (browser.get(API).status_code, sign_in("bob").status_code) == (401, 200)
    admin.post(f"/people/{bob.id}/", {"active": "on"})
    assert (Client().get(API, headers=token).status_code, sign_in("bob").status_code) == (401, 302)


@pytest.mark.parametrize("fields", [{"active": "on"}, {"admin": "on"}])
def test_the_last_admin_cannot_step_down(ada, admin, fields):
    assert "only admin" in admin.post(f"/people/{ada.id}/", fields, follow=True).text
    assert User.objects.filter(is_superuser=True, is_active=True).exists()


def test_everyone_is_told_who_can_read_their_transcripts(ada, admin):
    bob = browser_of(person("bob"))
    assert "Only you." in bob.get("/account/").text
    admin.post(f"/people/{ada.id}/", {"active": "on", "admin": "on", "sees_people": "on"})
    assert Clearance.objects.get().person == ada
    assert "You, and ada." in bob.get("/account/").text


def test_a_token_is_shown_once_and_only_its_owner_revokes_it(admin):
    secret = shown(admin.post("/account/", {"label": "<b>laptop", "scope": "read"}))
    script, revoke = Client(headers={"Authorization": f"Bearer {secret}"}), Token.objects.get().id
    page = admin.get("/account/").text
    assert secret.startswith("wsp_") and secret not in page and "&lt;b&gt;laptop" in page
    assert browser_of(person("bob")).post(f"/account/tokens/{revoke}/revoke/").status_code == 404
    assert script.get(API).status_code == 200
    assert Token.objects.get().used_at
    admin.post(f"/account/tokens/{revoke}/revoke/")
    assert script.get(API).status_code == 401


def test_no_secret_is_stored_or_logged(admin, caplog):
    caplog.set_level(logging.INFO)
    token = shown(admin.post("/account/", {"label": "laptop", "scope": "send"}))
    used, unused = (shown(admin.post("/people/")) for _ in range(2))
    join(used), join(used), sign_in(PASSWORD, PASSWORD), sign_in("ada")
    rows = [row for model in (User, Token, Invitation, PasswordTries) for row in model.objects.all()]
    kept = serializers.serialize("json", rows) + caplog.text
    assert "ada signed in from 192.0.2.1" in kept
    for secret in (token[4:], used.partition("=")[2], unused.partition("=")[2], PASSWORD):
        assert secret not in kept


def test_the_people_page_asks_no_more_queries_for_more_people(admin, django_assert_max_num_queries):
    for number in range(20):
        person(f"p{number}", sees_people=number % 2)
    with django_assert_max_num_queries(6):
        assert "p19" in admin.get("/people/").text
