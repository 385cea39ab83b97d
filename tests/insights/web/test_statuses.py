"""What a change of status keeps, where it leaves an insight, and how it is undone."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.trace import Tokens
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.fixes.proof import proof_of
from insights.models import Finding, Insight, StageRecord, Status
from insights.models.inbox import FIX_FIELDS
from insights.pipeline import lifecycle
from insights.pipeline.fixing import fix_for
from insights.queries import report
from insights.queries.filters import Filter
from tests.builder import RunBuilder
from tests.insights.fixes.test_setting_proof import mark, working
from tests.insights.web.samples import error_loop, text_of
from tests.people import bearer, browser_of, person
from tests.stored import put

pytestmark = pytest.mark.django_db


def change(client, status, *insights):
    """Set a status as the page does, and give the ticket of its Undo button."""
    sent = {"insight": [each.id for each in insights], "status": status}
    return re.search(r'name="ticket"\s+value="(.+?)"', client.post("/triage/", sent, follow=True).text)[1]


def undo(client, ticket):
    return text_of(client.post("/triage/undo/", {"ticket": ticket}, follow=True))


def named(command):
    return Insight.objects.get(listed=True, title__contains=command)


def fix(insight, days):
    lifecycle.set_status(insight, Status.FIXED, at=timezone.now() - timedelta(days=days))


def everything():
    listed = Insight.objects.filter(listed=True).order_by("id")
    return (
        report.build(Filter(), LOCAL)["insights"],
        list(listed.values(*FIX_FIELDS, "levers")),
        [(proof_of(each), list(each.events.order_by("id").values())) for each in listed],
    )


def test_undo_gives_each_insight_back_its_own_status_proof_and_history(client):
    put(*(error_loop(command, days=5) for command in ("make deploy", "cargo publish", "npm audit")))
    fix(named("cargo"), 3)
    fix(named("npm"), 3)
    put(error_loop("npm audit"))
    insights, before = [named("make"), named("cargo"), named("npm")], everything()
    assert [each.status for each in insights] == ["open", "fixed", "regressed"]
    for status in lifecycle.SETTABLE:
        ticket = change(client, status, *insights)
        assert everything() != before
        assert "Undid the change" in undo(client, ticket)
        assert everything() == before


def test_undo_of_a_reopening_gives_a_setting_back_its_measured_saving(client):
    put(*map(working, range(8)))
    insight = Insight.objects.get(kind="long-context")
    mark(insight, 9)
    put(*(working(day, insight.chosen_levers()[0].changes.compact_at) for day in range(10, 18)))
    before = everything()
    assert proof_of(Insight.objects.get(id=insight.id)).saved_usd
    tickets = [change(client, status, insight) for status in ("open", "fixed")]
    pipeline.settle()
    for ticket in reversed(tickets):
        undo(client, ticket)
    pipeline.settle()
    assert everything() == before


def test_undo_leaves_alone_what_another_has_changed_since():
    put(error_loop("make deploy"), error_loop("cargo publish"))
    ada, bo = browser_of(person("ada")), browser_of(person("bo"))
    ticket = change(ada, "muted", named("make"), named("cargo"))
    for status in ("open", "muted"):
        change(bo, status, named("cargo"))
    lifecycle.set_owner(named("make"), "Bo")
    assert "Undid the change to 1 insight. Left 1 insight alone" in undo(ada, ticket)
    assert (named("make").status, named("make").owner, named("cargo").status) == ("open", "Bo", "muted")
    change(ada, "muted", named("make"))
    assert "Left 2 insights alone" in undo(ada, ticket)


def test_only_the_person_who_made_a_change_can_undo_it(client):
    put(error_loop())
    ada = person("ada")
    ticket = change(browser_of(ada), "muted", named("make"))
    assert "Nothing was undone" in undo(browser_of(person("bo")), ticket)
    assert "Nothing was undone" in undo(browser_of(ada), ticket[1:])
    assert client.post("/triage/undo/", {"ticket": ticket}, headers=bearer(ada, "read")).status_code == 403
    assert named("make").status == "muted"


def test_no_status_rewrites_what_was_found(client):
    cached = RunBuilder().prompt("Go").reply("One.", tokens=Tokens(cache_read=79_000, cache_write_5m=1000))
    put(error_loop(), cached.wait(1200).prompt("Next").reply("Two.", tokens=Tokens(cache_write_5m=81_000)))

    def found(insight):
        record = client.get(f"/api/v1/insights/{insight.id}/").json()
        cases = client.get(insight.get_absolute_url()).context["evidence"].cases
        kept = record.keys() - {"status", "history", "saving", "receipt", "waste_usd", "waste_tokens"}
        return {name: record[name] for name in kept}, [case.cited for case in cases]

    for insight in (named("make"), Insight.objects.get(kind="cache-rebuild")):
        before, rule = found(insight), fix_for(insight).rule
        for status in (Status.FALSE_ALARM, Status.MUTED, Status.FIXED):
            lifecycle.set_status(insight, status)
            assert (found(insight), fix_for(insight).rule) == (before, rule)
            assert insight.findings.filter(waste_usd__gt=0).exists() is (status != Status.FALSE_ALARM)


@pytest.mark.parametrize("status", [Status.FIXED, Status.FALSE_ALARM])
def test_one_that_is_dealt_with_keeps_the_advice_that_the_plan_gave_it(status):
    put(error_loop())
    Insight.objects.update(suggestion="Upgrade.")
    lifecycle.set_status(named("make"), status)
    assert named("make").suggestion == "Upgrade."


def test_a_severity_that_an_earlier_release_rewrote_comes_right():
    put(error_loop())
    lifecycle.set_status(named("make"), Status.FALSE_ALARM)
    Finding.objects.update(receipt={})
    Insight.objects.update(severity="low")
    StageRecord.objects.filter(stage="charge").update(version="earlier")
    pipeline.settle()
    assert named("make").severity == "medium"


def test_a_fix_whose_saving_counts_is_in_just_one_tab_whatever_its_status(client):
    put(*(error_loop(days=days) for days in range(50, 56)))
    insight = named("make")
    fix(insight, 45)
    put(*(error_loop(tries=0, days=1).repeat(1, "ls", "a").read("a").read("b").read("c") for _ in range(8)))
    saved = client.get("/").context["headline"].saved_usd
    assert saved
    for status in (Status.MUTED, Status.FALSE_ALARM, Status.OPEN):
        lifecycle.set_status(insight, status)
        page = client.get("/", {"status": status, "sort": "runs"}).context
        assert {tab.status: tab.size for tab in page["tabs"] if tab.size} == {status: 1, "all": 1}
        assert [row.insight for row in page["rows"]] == [insight]
        assert page["headline"].saved_usd == (0 if status == Status.FALSE_ALARM else saved)
    assert [row.insight for row in client.get("/?status=fixes").context["rows"]] == [insight]
