import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone

from ingest.models import Import, Job, Project
from insights import pipeline
from insights.models import Budget, BudgetAlert
from insights.notices import channels, due
from insights.upkeep.budgets import set_budget
from insights.upkeep.erase import erase_project
from tests.spending import march, set_clock, spend
from tests.stored import work

pytestmark = pytest.mark.django_db
NOW = march(17)


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    set_clock(monkeypatch, NOW)
    monkeypatch.setattr(due, "_announce_week", lambda: None)


@pytest.fixture
def sent(monkeypatch, settings):
    """The subjects that reach the one channel, from "has reached" on."""
    subjects = []
    settings.NOTIFY_EMAILS = ["team@example.com"]
    monkeypatch.setattr(
        channels, "send", lambda _, said, to: subjects.append(said.subject.split("reached ")[1])
    )
    return subjects


def levels(sent):
    return [int(subject.partition("%")[0]) for subject in sent]


def look():
    due.announce()
    Job.objects.update(due_at=timezone.now())
    work()


def project(name):
    return Project.objects.get(name=name)


def test_each_level_is_alerted_once_a_month(sent, monkeypatch):
    set_budget(None, 100)
    for usd, expected in ((79.99, []), (0.01, [80]), (19, [80]), (1, [80, 100]), (50, [80, 100])):
        spend(usd, NOW)
        look()
        look()
        assert levels(sent) == expected
    set_clock(monkeypatch, april := datetime(2026, 4, 1, 12, tzinfo=UTC))
    spend(85, april)
    look()
    assert sent[2:] == ["80% of its budget for April 2026"]


def test_an_import_that_passes_both_levels_sends_one_message(sent):
    set_budget(None, 100)
    look()
    arrival = Import.objects.create(source="command", status="running", created_at=NOW)
    spend(85, NOW)
    look()
    spend(85, NOW)
    arrival.delete()
    look()
    look()
    assert levels(sent) == [100]


def test_an_import_that_never_ends_only_delays_an_alert(sent, monkeypatch):
    set_budget(None, 100)
    Import.objects.create(source="command", status="running", created_at=NOW)
    spend(85, NOW)
    for minutes, expected in ((0, []), (59, []), (60, [80])):
        set_clock(monkeypatch, NOW + timedelta(minutes=minutes))
        look()
        assert levels(sent) == expected


def test_old_history_and_runs_from_the_future_raise_no_alert(sent):
    set_budget(None, 100)
    for moment in (march(1) - timedelta(days=1), march(18)):
        spend(500, moment)
    look()
    assert sent == []


@pytest.mark.parametrize(("set_on", "expected"), [(march(5), [100]), (march(31) + timedelta(days=1), [])])
def test_a_months_last_runs_may_arrive_in_the_next(sent, monkeypatch, set_on, expected):
    Budget.objects.create(usd=100, set_at=set_on)
    set_clock(monkeypatch, march(31) + timedelta(days=1))
    spend(120, march(31))
    look()
    look()
    assert levels(sent) == expected


def test_a_new_amount_alerts_again_only_at_a_level_that_spend_has_yet_to_reach(sent):
    set_budget(None, 100)
    spend(101, NOW)
    look()
    spend(19, NOW)
    for amount in (90, None, 100, 110, 5000, 110, 140, 200):
        set_budget(None, amount)
        look()
    assert levels(sent) == [100]
    for usd in (40, 40):
        spend(usd, NOW)
        look()
    assert levels(sent) == [100, 80, 100]


def test_a_projects_budget_counts_its_runs_pauses_when_merged_and_goes_with_it(sent):
    spend(50, NOW, "shop")
    spend(40, NOW, "api")
    set_budget(project("shop").id, 100)
    look()
    set_budget(project("api").id, 10)
    pipeline.merge_projects(project("api"), project("shop"))
    look()
    assert levels(sent) == [80]
    pipeline.merge_projects(project("api"), None)
    look()
    assert levels(sent) == [80, 100]
    erase_project(project("api"))
    assert [model.objects.get().project.name for model in (Budget, BudgetAlert)] == ["shop", "shop"]


def test_a_budget_and_its_alerts_follow_a_folder_that_proves_to_be_part_of_a_repository(sent):
    spend(85, NOW, "shop/web")
    spend(1, NOW, "other", repository="acme/shop")
    set_budget(project("web").id, 100)
    look()
    spend(1, NOW, "shop", repository="acme/shop")
    pipeline.settle()
    look()
    assert (Budget.objects.get().project.name, levels(sent)) == ("shop", [80])


def test_a_failed_delivery_is_tried_again_and_a_stale_level_is_dropped(hook, box):
    spend(85, NOW, "<!channel>")
    set_budget(Project.objects.get().id, 100)
    hook.refusals += [503] * 3
    look()
    spend(20, NOW, "<!channel>")
    for _ in range(4):
        look()
    assert [mail["Subject"].split()[4] for mail in box.received] == ["80%", "100%"]
    (text,) = (body["text"] for body in hook.received)
    assert "&lt;!channel&gt; has reached 100%" in text and "$105.00 of $100.00 (105%)" in text
    assert "https://wheelspin.example/spend/?since=2026-03-01&until=2026-03-17&project=%3C" in text


def test_two_workers_note_one_alert(transactional_db, sent):
    set_budget(None, 100)
    spend(85, NOW)
    together = threading.Barrier(2)

    def worker():
        together.wait()
        due.announce()
        connection.close()

    workers = [threading.Thread(target=worker) for _ in range(2)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, workers))
    work()
    assert levels(sent) == [80]
