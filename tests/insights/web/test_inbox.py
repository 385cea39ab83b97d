import re
from datetime import timedelta

import msgspec
import pytest
from django.utils import timezone

from ingest.models import Import, Job
from insights.accounts.access import LOCAL
from insights.detectors.registry import DETECTORS
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.pipeline.replay import REPLAY
from insights.queries.figures import totals
from insights.queries.filters import Filter
from insights.text.amounts import money
from insights.web import inbox
from tests.builder import RunBuilder
from tests.insights.web.samples import (
    days_ago,
    error_loop,
    queries,
    release,
    small_loop,
    text_of,
    without_times,
)
from tests.people import person
from tests.stored import put

pytestmark = pytest.mark.django_db


def commands(response):
    return [row.insight.title.split("`")[1] for row in response.context["rows"]]


def test_the_most_wasteful_insight_comes_first_under_the_reports_totals(client):
    put(error_loop("make deploy"), error_loop("cargo publish", tries=30))
    response, expected = client.get("/"), totals(Filter(), LOCAL)
    assert commands(response) == ["cargo publish", "make deploy"]
    assert f"Spend {money(expected['cost_usd'])} in 2 runs" in text_of(response)
    assert f"Waste {money(expected['waste_usd'])}" in text_of(response)
    assert f"Stuck: {money(expected['waste_usd'])}" in response.text


def test_the_default_period_is_compared_with_the_one_before(client):
    put(error_loop(days=2), error_loop(days=3), error_loop(days=40), error_loop("cargo publish", days=90))
    response = client.get("/")
    assert commands(response) == ["make deploy"]
    assert text_of(response).count("↑ 100% on the period before") == 2


@pytest.mark.parametrize("run", [error_loop(days=200), without_times(error_loop())], ids=["old", "undated"])
def test_history_outside_the_default_period_does_not_look_like_no_data(client, run):
    put(run)
    response = client.get("/")
    assert commands(response) == ["make deploy"]
    assert "this shows all time" in text_of(response)
    assert "No runs match these filters" in text_of(client.get("/?period=7"))


def test_undated_runs_that_a_period_leaves_out_are_mentioned(client):
    put(error_loop(), without_times(error_loop("cargo publish")))
    assert "1 run has no times: see all time" in text_of(client.get("/"))


def test_low_severity_is_collapsed_until_it_is_asked_for(client):
    put(error_loop(), small_loop())
    response = client.get("/")
    (fold,) = response.context["folds"]
    assert (commands(response), "`make lint`" in fold.rows[0].insight.title) == (["make deploy"], True)
    assert commands(client.get("/?severity=low")) == ["make lint"]


def test_an_experimental_kind_has_a_tab_of_its_own(client, monkeypatch):
    put(error_loop())
    monkeypatch.setitem(
        DETECTORS, "error-loop", msgspec.structs.replace(DETECTORS["error-loop"], experimental=True)
    )
    assert commands(client.get("/")) == []
    assert commands(client.get("/?status=experimental")) == ["make deploy"]
    for address in ("/", "/?kind=error-loop"):
        assert "1 experimental insight is kept apart" in text_of(client.get(address))
    assert "This kind is experimental" in text_of(
        client.get(Insight.objects.get(listed=True).get_absolute_url())
    )


def test_the_totals_read_the_same_as_on_the_report(client):
    put(error_loop(), small_loop())
    figures = re.compile(r"Spend (\S+) .*? ?Waste (\S+) (\S+) of spend.*? Saved by fixes (\S+)")
    here, there = (figures.search(text_of(client.get(page))).groups() for page in ("/", "/report/"))
    assert here == there


def test_a_kind_is_summed_over_projects_and_undated_runs(client):
    put(error_loop(), without_times(error_loop(cwd="/home/dev/attic")))
    waste = money(totals(Filter(), LOCAL)["waste_usd"])
    assert f"Costliest kinds error-loop {waste}" in text_of(client.get("/?period=all"))


def test_a_row_counts_only_the_runs_of_the_period(client):
    put(*map(release, (0, 1, 40)))
    text = text_of(client.get("/?period=7&status=all"))
    assert "Same steps" in text
    assert set(re.findall(r"\d+ runs", text)) == {"2 runs"}


def test_a_replay_of_the_guard_is_not_shown_as_analysis(client):
    put(error_loop())
    Job.objects.create(kind=REPLAY.name, due_at=timezone.now())
    assert "Analysing" not in client.get("/").text


def test_a_fixed_insight_leaves_the_list_and_returns_when_it_comes_back(client):
    put(error_loop(days=5))
    lifecycle.set_status(
        Insight.objects.get(listed=True), Status.FIXED, at=timezone.now() - timedelta(days=3)
    )
    assert (commands(client.get("/")), commands(client.get("/?status=fixed"))) == ([], ["make deploy"])
    put(error_loop(days=1))
    assert commands(client.get("/")) == commands(client.get("/?status=regressed")) == ["make deploy"]


def test_a_fix_stays_in_its_tab_when_the_problem_is_no_longer_seen(client):
    put(error_loop(days=50))
    lifecycle.set_status(Insight.objects.get(listed=True), Status.FIXED)
    put(error_loop("cargo publish", cwd="/home/dev/attic"))
    response = client.get("/?status=fixed")
    assert commands(response) == ["make deploy"]
    assert "0 runs None" in text_of(response)
    assert commands(client.get("/?status=fixed&project=attic")) == []


def test_pages_hold_each_insight_once(client, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE_SIZE", 2)
    put(*(error_loop(command, tries=2 * len(command)) for command in ("ant", "make", "cargo")))
    pages = [commands(client.get(f"/?page={page}")) for page in (1, 2, 99, "x")]
    assert pages[:2] == [["cargo", "make"], ["ant"]]
    assert pages[2:] == [pages[1], pages[0]]


@pytest.mark.parametrize(
    ("lacking", "said"), [("model", "6 of 6 model calls lack usage or a price"), ("tokens", "no token usage")]
)
def test_a_source_with_no_price_or_usage_says_so_and_shows_no_dollars(client, lacking, said):
    run = error_loop()
    for call in run.run.calls:
        setattr(call, lacking, None)
    put(run)
    text = text_of(client.get("/"))
    assert said in text
    assert "$" not in text


def test_an_empty_store_says_how_to_add_logs(client):
    assert "wheelspin import" in text_of(client.get("/"))


def test_sound_runs_have_nothing_worth_fixing(client):
    put(RunBuilder(at=days_ago(1)).prompt("Hello").reply("Hello."))
    assert "Nothing worth fixing" in text_of(client.get("/"))


def test_the_page_refreshes_only_while_work_is_under_way(client):
    put(error_loop())
    Job.objects.create(kind="later", due_at=timezone.now() + timedelta(days=1))
    assert "data-refresh" not in client.get("/").text
    Import.objects.create(name="logs", status="running", files_expected=7).files.create(name="a.jsonl")
    response = client.get("/")
    assert "Importing: 1 of 7 files read" in text_of(response)
    assert "data-refresh" in response.text


@pytest.mark.parametrize(("status", "said"), [("failed", "job failed"), ("queued", "no worker is taking it")])
def test_a_job_that_failed_or_waits_in_vain_is_reported(client, status, said):
    Job.objects.create(kind="settle", status=status, due_at=timezone.now() - timedelta(hours=1))
    assert said in text_of(client.get("/"))


def test_a_failed_import_is_shown_only_to_its_sender(client):
    ada, bo = person("ada"), person("bo")
    Import.objects.create(name="logs", person=ada, status="failed", error="plans.zip is cut short")
    for user, shown in ((ada, True), (bo, False)):
        client.force_login(user)
        assert ("plans.zip" in client.get("/").text) is shown


def test_queries_do_not_grow_with_insights(client):
    put(error_loop(), small_loop())
    few = queries(client, "/")
    put(*(error_loop(f"make part{n}", days=n, cwd=f"/home/dev/shop{n}") for n in range(1, 9)))
    assert queries(client, "/") == few


def test_each_order_lists_all_with_nothing_folded_and_the_api_agrees(client):
    ada, bo = person("ada"), person("bo")
    put(*(error_loop("make deploy", days=days) for days in (60, 5, 4, 3)))
    put(error_loop("cargo publish", days=8, tries=30), person=ada.id)
    put(error_loop("cargo publish", days=7), person=bo.id)
    put(small_loop("npm audit"), error_loop("ant", days=70), error_loop("ant", days=2), person=bo.id)
    client.force_login(bo)
    since = timezone.localdate() - timedelta(days=29)
    for order, expected in {
        "waste": ["cargo publish", "make deploy", "ant", "npm audit"],
        "severity": ["cargo publish", "make deploy", "ant", "npm audit"],
        "first-seen": ["npm audit", "cargo publish", "make deploy", "ant"],
        "last-seen": ["npm audit", "ant", "make deploy", "cargo publish"],
        "runs": ["make deploy", "cargo publish", "ant", "npm audit"],
        "people": ["cargo publish", "ant", "npm audit", "make deploy"],
    }.items():
        assert commands(client.get("/", {"sort": order})) == expected
        records = client.get("/api/v1/insights/", {"sort": order, "since": since}).json()["results"]
        assert [each["title"].split("`")[1] for each in records] == expected
    assert "no sort “odd”" in text_of(client.get("/?sort=odd"))


@pytest.mark.parametrize(("high", "said"), [(-0.2, "No saving found"), (0.2, "up to $0.20")])
def test_a_saving_below_zero_is_not_shown_as_one(client, high, said):
    put(error_loop())
    Insight.objects.update(low_usd=-0.3, high_usd=high, worth=0, small=True)
    text = text_of(client.get("/"))
    assert said in text
    assert "−$" not in text


def test_one_that_saves_less_than_another_projects_small_one_is_folded_too(client):
    put(error_loop(), error_loop("cargo publish", cwd="/home/dev/attic"))
    Insight.objects.filter(project__name="shop").update(high_usd=5, small=True)
    assert (commands(client.get("/")), commands(client.get("/?project=attic"))) == ([], ["cargo publish"])
