"""Pages and sessions from before a change."""

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client

from ingest.models import Price, Project
from insights import pipeline
from insights.accounts import people, throttle
from insights.accounts.people import Rights
from insights.models import Budget, Insight, Invitation, Token, Tuning
from insights.pipeline import lifecycle
from insights.upkeep.budgets import set_budget
from tests.insights.accounts.browsing import SITE, Browser, address
from tests.insights.web.long_runs import looping
from tests.people import browser_of, person
from tests.stored import put

PASSWORD = "three-green-lanterns"
API = "/api/v1/insights/"
PRICES = {"input": 1.0, "output": 2.0, "cache_read": 0.1, "cache_write_5m": 3.0, "cache_write_1h": 4.0}


@pytest.fixture
def ada():
    return person("ada", admin=True, password=PASSWORD)


@pytest.fixture
def admin(ada):
    return Browser(ada)


def rights(user):
    return people.rights_of(people.everyone().get(id=user.id))


def change(user, **changes):
    people.change_rights(user, changes, "A test")


def meanwhile(monkeypatch, act):
    """Act after a request has been let in, and before its view runs."""
    monkeypatch.setattr(throttle, "request_wait", lambda _: act())


@pytest.mark.parametrize("by", ["page", "command with another key", "0.1.0"])
def test_someone_who_is_active_again_must_sign_in(admin, settings, by):
    bob, key = person("bob"), settings.SECRET_KEY
    old, others = browser_of(bob), browser_of(person("eve"))
    if by == "page":
        for active in (None, "on"):
            admin.form("/people/", action=f"/people/{bob.id}/")(active=active)
    elif by == "0.1.0":
        User.objects.filter(id=bob.id).update(is_active=False)
        change(bob, active=True)
    else:
        settings.SECRET_KEY = "another"
        change(bob, active=False), change(bob, active=True)
        settings.SECRET_KEY = key
    assert rights(bob).active
    assert (old.get(API).status_code, others.get(API).status_code) == (401, 200)


def test_other_changes_of_rights_sign_nobody_out(admin):
    bob = person("bob")
    browser = browser_of(bob)
    change(bob, admin=True, active=True)
    assert browser.get("/people/").status_code == 200


def test_an_old_page_changes_only_the_right_that_was_edited(admin):
    bob = person("bob", admin=True)
    save = admin.form("/people/", action=f"/people/{bob.id}/")
    change(bob, admin=False, active=False)
    assert "since you opened the page" in save(sees_people="on").text
    assert rights(bob) == Rights(admin=False, sees_people=True, active=False)


def test_a_form_that_hides_what_it_showed_is_taken_from_a_script_only(ada, admin):
    bob = person("bob")
    save = admin.form("/people/", action=f"/people/{bob.id}/")
    assert "out of date" in save(admin="on", **{f"initial-{name}": None for name in Rights._fields}).text
    assert rights(bob) == Rights()
    browser_of(ada).post(f"/people/{bob.id}/", {"admin": "on"})
    assert rights(bob) == Rights(admin=True, active=False)


@pytest.mark.parametrize("path", ["/people/{}/", "/people/{}/reset/", "/people/", "/account/"])
def test_rights_that_go_while_a_request_waits_are_not_used(ada, monkeypatch, path):
    bob, _ = person("bob", admin=True), person("eve", admin=True)
    browser = browser_of(ada)
    meanwhile(monkeypatch, lambda: change(ada, admin=False, active=path != "/account/"))
    fields = {"active": "on", "label": "laptop", "scope": "send"}
    assert browser.post(path.format(bob.id), fields).status_code == 403
    assert rights(bob).admin and not Invitation.objects.exists() and not Token.objects.exists()


def test_changing_a_password_brings_back_no_right(ada, monkeypatch):
    person("bob", admin=True)
    browser, new = browser_of(ada), "a-slower-blue-ferry"
    meanwhile(monkeypatch, lambda: change(ada, admin=False))
    browser.post("/account/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert User.objects.get(id=ada.id).check_password(new) and not rights(ada).admin


def test_an_old_page_changes_only_the_thresholds_that_were_edited(admin):
    project = Project.objects.create(name="shop")
    pipeline.tune(project, {"error-loop": {"min_tries": 9}, "stall": {"epsilon": 0.2}}, [])
    save = admin.form(f"/settings/projects/{project.id}/", "routine-min_runs")
    pipeline.tune(project, {"error-loop": {"min_tries": 7}, "stall": {"epsilon": 0.2}}, [])
    save(follow=False, **{"routine-min_runs": 5, "stall-epsilon": ""})
    assert Tuning.of(project.id).thresholds == {"error-loop": {"min_tries": 7}, "routine": {"min_runs": 5}}


def test_an_old_page_changes_only_the_prices_that_were_edited(admin):
    pipeline.set_price("m", PRICES)
    save = admin.form("/settings/prices/?model=m", "output")
    pipeline.set_price("m", PRICES | {"input": 9.0})
    save(output=5), save(model="copy", ahead="")
    assert Price.objects.values(*PRICES).get(model="m") == PRICES | {"input": 9.0, "output": 5.0}
    assert Price.objects.values(*PRICES).get(model="copy") == PRICES
    pipeline.set_price("m", None)
    assert "was removed" in save(output=6).text
    assert not Price.objects.filter(model="m").exists()


def test_an_old_page_brings_back_no_budget(admin):
    set_budget(None, 1200)
    save = admin.form("/settings/budgets/?project=", "amount")
    set_budget(None, 500)
    assert "changed nothing" in save().text and Budget.objects.get().usd == 500
    save(amount="700")
    assert Budget.objects.get().usd == 700


def test_going_back_to_a_page_of_settings_loads_it_again(admin):
    for page in ("budgets", "prices", f"projects/{Project.objects.create(name='shop').id}"):
        assert "no-store" in admin.get(f"/settings/{page}/")["Cache-Control"]


def test_an_old_page_brings_back_no_owner(admin):
    put(looping(3))
    insight = Insight.objects.first()
    assign = admin.form(f"/insights/{insight.id}/", "owner")
    lifecycle.set_owner(insight, "bob")
    for edits, owner in (({}, "bob"), ({"owner": "eve"}, "eve")):
        assign(follow=False, **edits)
        assert Insight.objects.get(id=insight.id).owner == owner


def sign_in(browser, response):
    return browser.form(address(response))(username="ada", password=PASSWORD)


def test_a_form_sent_after_the_session_ended_leads_back_to_its_page(ada, admin):
    save = admin.form("/people/?a=b%26c", action=f"/people/{ada.id}/")
    Session.objects.all().delete()
    login = save(sees_people="on")
    assert "nothing was changed" in login.text
    assert address(sign_in(admin, login)) == "/people/?a=b%26c"
    again = save(sees_people="on")
    assert (address(again), "had expired" in again.text) == ("/people/?a=b%26c", True)
    assert not rights(ada).sees_people


@pytest.mark.parametrize(
    ("path", "referer", "page"),
    [
        ("/imports/", f"{SITE}/imports/?page=2", "/imports/?page=2"),
        ("/people/1/reset/", "", "/people/"),
        ("/account/tokens/1/revoke/", "https://other.example/runs/", "/account/"),
        ("/imports/set-aside/1/", f"{SITE}//other.example/", "/imports/"),
        ("/triage/", f"{SITE}/\\other.example/", "/"),
        ("/triage/", "http://[", "/"),
    ],
)
def test_the_way_back_is_always_one_of_our_pages(ada, path, referer, page):
    browser = Browser()
    landed = sign_in(browser, browser.post(path, headers={"Referer": referer, "Origin": SITE}, follow=True))
    assert (address(landed), landed.status_code) == (page, 200)


@pytest.mark.parametrize(
    ("named", "page"), [("/?status=muted", "/%3Fstatus%3Dmuted"), ("//x.example", "/triage/")]
)
def test_a_form_may_name_its_page(ada, named, page):
    response = Client().post("/triage/", f"next={named}", content_type="application/x-www-form-urlencoded")
    assert response.url == f"/login/?next={page}"


def test_a_browser_that_has_lost_its_cookies_signs_out_and_is_told_why_it_cannot_sign_in(admin):
    assert address(admin.form("/account/", action="/logout/")(by=Browser())) == "/login/"
    refused = Browser().form("/login/")(by=Browser(), username="ada", password=PASSWORD)
    assert (refused.status_code, "needs cookies" in refused.text) == (403, True)
