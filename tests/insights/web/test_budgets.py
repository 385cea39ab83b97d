from datetime import UTC, datetime

import pytest
from django.core.exceptions import ValidationError

from ingest.models import Project
from insights import pipeline
from insights.models import Budget
from insights.web.budgets import Dollars
from tests.spending import march, set_clock, spend

PAGE = "/settings/budgets/"


@pytest.mark.parametrize(
    ("typed", "usd"),
    [("$1,200", 1200), (" 1 200.5 ", 1200.5), ("1.2k", 1200), ("300 USD", 300), (".5", 0.5), ("$ 20", 20)],
)
def test_an_amount_is_read_as_people_write_it(typed, usd):
    assert Dollars().clean(typed) == usd


@pytest.mark.parametrize(
    "typed",
    ["", "0", "-5", "$-5", "NaN", "inf", "1e999", "9" * 400, "1,20", "1.200", "€5", "$", ".", "k", "5\0"],
)
def test_any_other_amount_is_refused(typed):
    with pytest.raises(ValidationError):
        Dollars().clean(typed)


def test_a_budget_is_set_changed_and_removed(client, db, monkeypatch):
    set_clock(monkeypatch, march(17))
    for day in range(12, 18):
        spend(30, march(day, 9))
    shop = Project.objects.get()
    for whose, amount in (("", "5"), (shop.id, "200"), ("", "$1,200")):
        assert client.post(PAGE, {"project": whose, "amount": amount}).status_code == 302
    for bad in ({"amount": "-1"}, {"project": "9" * 30, "amount": "5"}):
        assert client.post(PAGE, bad).status_code == 400
    page = client.get(PAGE, {"project": shop.id}).text
    for said in ("$180.00 of $1,200.00 (15%)", "On track", "Likely to go over", 'value="200.00"'):
        assert said in page
    assert "Forecast for the month: $615, likely $398 to $1,050." in page

    team, own = client.get("/api/v1/budgets/").json()["results"]
    assert (team["project"], team["month"], team["budget_usd"]) == (None, "2026-03-01", 1200)
    assert (own["project"], own["spent_usd"], own["forecast"]["usd"]) == ("shop", 180, pytest.approx(615))
    for remove in ("x", Budget.objects.get(project=None).id):
        client.post(PAGE, {"remove": remove})
    assert Budget.objects.get().project == shop


def test_a_merged_projects_budget_is_shown_as_paused(client, db):
    for name in ("api", "shop"):
        spend(1, march(2), name)
    api, shop = Project.objects.order_by("name")
    client.post(PAGE, {"project": api.id, "amount": "7"})
    pipeline.merge_projects(api, shop)
    page = client.get(PAGE).text
    assert "Paused" in page and "$7.00" in page
    assert client.get("/api/v1/budgets/").json()["results"] == []


def test_a_month_goes_by_the_stores_zone(client, db, monkeypatch, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    set_clock(monkeypatch, datetime(2026, 3, 31, 17, tzinfo=UTC))
    spend(30, march(31, 14))
    spend(3, march(31, 16))
    Budget.objects.create(usd=10)
    (budget,) = client.get("/api/v1/budgets/").json()["results"]
    assert (budget["month"], budget["spent_usd"], budget["forecast"]) == ("2026-04-01", 3, None)


def test_the_form_keeps_the_project_that_one_came_from_and_names_it(client, db):
    spend(1, march(2), "shop")
    shop = Project.objects.get()
    assert f'href="{PAGE}?project={shop.id}"' in client.get("/spend/?project=shop").text
    assert f'href="{PAGE}"' in client.get("/spend/").text
    for whose, name in ((shop.id, "shop"), ("", "the whole team")):
        saved = client.post(PAGE, {"project": whose, "amount": "5"}, follow=True)
        assert f"Saved a budget of $5.00 a month for {name}." in saved.text


@pytest.mark.parametrize("webhook", ["", "https://hooks.example.com/team"])
def test_the_spend_page_promises_alerts_only_with_a_channel(client, db, settings, webhook):
    settings.NOTIFY_WEBHOOK = webhook
    spend(1, march(2))
    assert ("an alert at 80%" in client.get("/spend/").text) == bool(webhook)
    Budget.objects.create(usd=10)
    assert ("No alert will be sent" in client.get("/spend/").text) != bool(webhook)
