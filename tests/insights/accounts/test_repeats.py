"""Forms that are sent twice."""

import logging
import re

import pytest
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from insights.accounts import invitations, people, tokens
from insights.models import Invitation, Token
from tests.insights.accounts.browsing import Browser, address
from tests.people import browser_of, person

PASSWORD = "three-green-lanterns"
OTHER = "a-slower-blue-ferry"


@pytest.fixture
def ada():
    return person("ada", admin=True, password=PASSWORD)


def secret_in(response):
    found = re.search(r'id="secret">.*?([0-9a-f]{48})<', response.text)
    return found and found[1]


def made():
    return [each.secret_hash for model in (Token, Invitation) for each in model.objects.all()]


@pytest.fixture(params=["token", "invitation", "password link"])
def making(request, ada):
    browser = Browser(ada)
    page, action, fields = {
        "token": ("/account/", "/account/", {"label": "laptop", "scope": "read"}),
        "invitation": ("/people/", "/people/", {}),
        "password link": ("/people/", f"/people/{ada.id}/reset/", {}),
    }[request.param]

    def open_form():
        send = browser.form(page, action=action)
        return lambda **options: send(**fields, **options)

    return browser, open_form


def test_a_secret_is_made_once_and_shown_once(making):
    browser, open_form = making
    send = open_form()
    send(by=browser.twin(), follow=False)
    first, page = made(), send()
    assert len(first) == 1
    assert first[0] in {tokens.hash_secret(prefix + secret_in(page)) for prefix in ("", tokens.PREFIX)}
    reloaded, resent = browser.get(address(page)), send()
    assert (secret_in(reloaded), secret_in(resent), made()) == (None, None, first)
    assert "sent before" in resent.text
    assert secret_in(open_form()()) not in (None, secret_in(page))


def test_sending_a_form_again_brings_back_nothing_that_was_revoked(making):
    send = making[1]()
    send()
    Token.objects.all().delete(), Invitation.objects.all().delete()
    send()
    assert made() == []


def test_a_secret_on_its_way_is_nowhere_in_the_clear_and_only_for_its_maker(making, caplog):
    caplog.set_level(logging.INFO)
    browser, open_form = making
    sent = open_form()(follow=False)
    kept = [sent.serialize(), sent.cookies.output(), [each.get_decoded() for each in Session.objects.all()]]
    copied, other = browser.twin(), Browser(person("bob", admin=True))
    other.cookies["made"] = browser.cookies["made"].value
    assert secret_in(other.get(sent.url)) is None
    assert secret_in(browser.get(sent.url)) not in str(kept) + caplog.text
    assert (browser.cookies["made"].value, secret_in(copied.get(sent.url))) == ("", None)


def test_a_script_gets_a_new_secret_each_time_whether_or_not_it_follows_the_redirect(ada):
    script = browser_of(ada)
    secrets = [secret_in(script.post("/people/", follow=follow)) for follow in (False, True)]
    assert sorted(map(tokens.hash_secret, secrets)) == sorted(made())


@pytest.fixture(params=["invitation", "password link"])
def link(request, ada):
    return invitations.invite(ada) if request.param == "invitation" else invitations.reset(person("bob"))


def choosing(password=PASSWORD, name="bob"):
    return {"username": name} | {f"{new}password{n}": password for new in ("", "new_") for n in (1, 2)}


def signed_in_as(browser):
    return getattr(browser.get("/account/").wsgi_request.user, "username", "")


@pytest.mark.parametrize("dropped", [True, False])
def test_two_clicks_on_a_links_form_sign_in(link, dropped):
    browser = Browser()
    send = browser.form(link)
    send(by=browser.twin() if dropped else browser, **choosing())
    assert address(send(**choosing())) == "/account/"
    assert (signed_in_as(browser), User.objects.count()) == ("bob", 2)


@pytest.mark.parametrize("step", ["full_clean", "save"])
def test_a_click_that_is_overtaken_by_the_other_signs_in(ada, monkeypatch, step):
    browser = Browser()
    send, real = browser.form(invitations.invite(ada)), getattr(UserCreationForm, step)

    def overtaken(form, **options):
        monkeypatch.undo()
        send(by=browser.twin(), **choosing())
        return real(form, **options)

    monkeypatch.setattr(UserCreationForm, step, overtaken)
    send(**choosing())
    assert (signed_in_as(browser), User.objects.count()) == ("bob", 2)


def test_a_name_taken_by_another_link_at_that_moment_leaves_this_one_unused(ada, monkeypatch):
    link = invitations.invite(ada)
    monkeypatch.setattr(User, "set_password", lambda *_: person("Bob"))
    assert "just taken" in Client().post(link, choosing()).text
    assert Invitation.objects.exists()


@pytest.mark.parametrize("case", ["browser", "name", "password", "late", "deactivated", "new password"])
def test_a_used_link_lets_nobody_else_in(link, case):
    browser, other = Browser(), Browser()
    send, others = browser.form(link), other.form(link)
    send(by=browser.twin(), follow=False, **choosing())
    bob = User.objects.get(username="bob")
    if case == "late":
        Session.objects.update(expire_date=timezone.now())
    elif case == "deactivated":
        people.change_rights(bob, {"active": False}, "A test")
    elif case == "new password":
        bob.set_password(OTHER), bob.save()
    fields = choosing(OTHER if case == "password" else PASSWORD, "eve" if case == "name" else "bob")
    assert (others if case == "browser" else send)(**fields).status_code == 404
    assert (signed_in_as(browser), signed_in_as(other), User.objects.count()) == ("", "", 2)


@pytest.mark.parametrize("dropped", [True, False])
def test_two_clicks_on_sign_in_lead_to_the_page_that_was_asked_for(ada, dropped):
    browser, fields = Browser(), {"username": "ada", "password": PASSWORD}
    send = browser.form("/login/?next=/people/")
    send(by=browser.twin() if dropped else browser, **fields)
    assert address(send(**fields)) == "/people/"
