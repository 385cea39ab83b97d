import json

import pytest

from insights.live import PatternTracker
from tests.builder import START, RunBuilder
from tests.insights.api.samples import listed, looping
from tests.insights.ledger.samples import hand_worked
from tests.stored import put


@pytest.fixture
def runs(db):
    calm = RunBuilder("calm", at=START + 500).prompt("Explain the basket").read("basket.py").reply("It sums.")
    return put(looping(source_id="stuck"), calm)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({}, ["calm", "stuck"]),
        ({"order": "asc"}, ["stuck", "calm"]),
        ({"sort": "waste"}, ["stuck", "calm"]),
        ({"q": "Basket"}, ["calm"]),
        ({"kind": "error-loop"}, ["stuck"]),
        ({"project": "other"}, []),
    ],
)
def test_runs_are_found_and_sorted(api, runs, query, found):
    assert [run["source_id"] for run in listed(api, "runs", **query)] == found


def test_runs_add_up_to_the_report(api, runs):
    totals = api.get("/api/v1/report/").json()["totals"]
    for name in ("cost_usd", "waste_usd", "model_calls", "tool_calls"):
        assert sum(run[name] for run in listed(api, "runs")) == pytest.approx(totals[name])


def test_a_finding_leads_to_its_steps(api, runs):
    record = api.get(f"/api/v1/runs/{runs[0].id}/").json()
    (finding,) = record["findings"]
    (step,) = listed(api, f"runs/{runs[0].id}/steps", offset=finding["steps"][0], limit=1)
    assert (step["arguments"], step["outcome"], step["exit_code"]) == ({"command": "make build"}, "error", 2)
    assert (record["features"]["call_count"], record["patterns"][0]["frequency"]) == (6, 4)


def test_a_step_gives_what_it_went_on_to_cost_in_dollars_or_else_in_tokens(api):
    unpriced = hand_worked()
    for call in unpriced.run.calls:
        call.model = "no-such-model"
    steps = [listed(api, f"runs/{run.id}/steps")[1] for run in put(hand_worked(), unpriced)]
    assert [(step["cost_usd"], step["cost_tokens"]) for step in steps] == [(0.03348, 12_400), (None, 12_400)]


def test_the_export_of_a_project_sums_its_runs(api, runs):
    export = api.get("/api/v1/patterns/export/?project=shop").json()
    (pattern,) = listed(api, "patterns", project="shop")
    assert export["patterns"] == [{name: pattern[name] for name in pattern.keys() - {"project", "weeks"}}]
    assert export["features"] == pytest.approx(
        {
            "call_count": 7,
            "success_rate": 1 / 7,
            "mean_duration_ms": 1000,
            "distinct_tools": 2,
            "pattern_density": 1 / 7,
        }
    )


def test_the_export_of_nothing_is_that_of_a_new_tracker(api):
    assert api.get("/api/v1/patterns/export/").json() == json.loads(PatternTracker().to_json())


def test_another_persons_run_is_counted_but_not_shown(member):
    ann, bob = member("ann"), member("bob")
    (run,) = put(looping(title="Private title"), person=ann.person, file="private.jsonl")
    places = [f"runs/{run.id}/", f"runs/{run.id}/steps/", f"patterns/export/?run={run.id}"]
    assert [ann.get(f"/api/v1/{place}").status_code for place in places] == [200] * 3
    assert [bob.get(f"/api/v1/{place}").status_code for place in places] == [404] * 3
    assert listed(bob, "runs") == listed(bob, "runs", q="private") == []
    (insight,) = listed(bob, "insights")
    for place in ("insights/", f"insights/{insight['id']}/", "report/"):
        assert "private.jsonl" in ann.get(f"/api/v1/{place}").text
        assert "private" not in bob.get(f"/api/v1/{place}").text.lower()
