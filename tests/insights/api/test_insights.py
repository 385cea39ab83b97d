import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from insights.api import insights
from tests.builder import START
from tests.insights.api.samples import JSON, listed, looping
from tests.stored import put

WEEK = 7 * 86400


@pytest.fixture
def two(api):
    put(looping("make docs", 9, cwd="/home/dev/site", at=START + WEEK), looping())
    return listed(api, "insights")


def test_pages_follow_each_other_by_waste(api, two):
    first = api.get("/api/v1/insights/?limit=1").json()
    second = api.get(first["next"]).json()
    assert (first["results"] + second["results"], second["next"]) == (two, None)
    assert two[0]["waste_usd"] > two[1]["waste_usd"] > 0
    assert two == api.get("/api/v1/report/").json()["insights"]


@pytest.mark.parametrize(
    ("query", "projects"),
    [
        ({"project": "SHOP"}, ["shop"]),
        ({"since": "2026-03-05"}, ["site"]),
        ({"until": "2026-03-02T23:00:00Z", "agent": ""}, ["shop"]),
        ({"kind": "routine,error-loop", "status": ["open", "muted"]}, ["site", "shop"]),
        ({"kind": "routine"}, []),
        ({"theme": "stuck"}, ["site", "shop"]),
        ({"theme": "overhead"}, []),
        ({"q": "MAKE DOCS"}, ["site"]),
        ({"agent": "codex"}, []),
    ],
)
def test_filters_narrow_the_list(api, two, query, projects):
    assert [each["project"] for each in listed(api, "insights", **query)] == projects


@pytest.mark.parametrize(
    "query",
    [
        "since=2026-02-30",
        "since=2026-03-02&until=2026-03-01",
        "project=a%00b",
        "kind=nap",
        "theme=stuck&kind=routine",
        "limit=0",
        f"offset={10**30}",
        f"agent={'a' * 5000}",
    ],
    ids=lambda query: query[:20],
)
@pytest.mark.parametrize("path", ["insights", "runs"])
def test_a_bad_filter_is_named(api, path, query):
    answer = api.get(f"/api/v1/{path}/?{query}")
    assert (answer.status_code, list(answer.json())) == (400, [query.partition("=")[0]])


def test_a_record_has_all_evidence_and_a_receipt_that_adds_up(api, monkeypatch):
    monkeypatch.setattr(insights, "LISTED_EVIDENCE", 2)
    put(*(looping(at=START + n) for n in range(3)))
    (short,) = listed(api, "insights", kind="error-loop,recurring-error")
    record = api.get(f"/api/v1/insights/{short['id']}/").json()
    assert (len(record["evidence"]), record["evidence"][:2]) == (3, short["evidence"])
    assert sum(line["usd"] for line in record["receipt"]) == pytest.approx(record["waste_usd"])


def test_a_change_is_kept_with_who_made_it(two, member):
    ann, place = member("ann"), f"/api/v1/insights/{two[0]['id']}/"
    record = ann.patch(place, {"status": "false-alarm", "owner": "bob"}, JSON).json()
    assert (record["status"], record["owner"], record["waste_usd"]) == ("false-alarm", "bob", 0)
    assert [(each["what"], each["by"]) for each in record["history"]][1:] == [
        ("assigned", "ann"),
        ("false-alarm", "ann"),
    ]
    assert [each["id"] for each in listed(ann, "insights", owner="Bob")] == [two[0]["id"]]
    assert ann.patch(place, {"owner": None}, JSON).json()["owner"] is None


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"status": "regressed"}, "status"),
        ({}, "status"),
        ({"status": "fixed", "title": "Mine"}, "title"),
        ({"owner": "a\0"}, "owner"),
        ("[" * 100_000, "detail"),
    ],
    ids=range(5),
)
def test_a_bad_change_changes_nothing(api, two, body, field):
    answer = api.patch(f"/api/v1/insights/{two[0]['id']}/", body, JSON)
    assert (answer.status_code, list(answer.json())) == (400, [field])
    assert listed(api, "insights") == two


def test_a_bulk_change_takes_all_or_none(api, two):
    ids = [each["id"] for each in two]
    assert "ids" in api.patch("/api/v1/insights/", {"ids": [*ids, "gone"], "status": "muted"}, JSON).json()
    assert listed(api, "insights", status="muted") == []
    api.patch("/api/v1/insights/", {"ids": ids, "status": "muted"}, JSON)
    assert [each["id"] for each in listed(api, "insights", status="muted")] == ids


@pytest.mark.parametrize("path", ["insights/a%00/", f"runs/{10**30}/", "runs/x/", "imports/1/", "nothing/"])
def test_what_is_not_there_is_404_in_json(api, path):
    answer = api.get(f"/api/v1/{path}")
    assert (answer.status_code, list(answer.json())) == (404, ["detail"])


def test_the_queries_of_a_list_do_not_grow_with_its_rows(api):
    def queries():
        with CaptureQueriesContext(connection) as made:
            rows = [len(listed(api, path)) for path in ("insights", "runs", "patterns")]
        return rows, len(made)

    put(looping())
    _, few = queries()
    put(*(looping(cwd=f"/home/dev/app{n}") for n in range(4)))
    assert queries() == ([5, 5, 5], few)
