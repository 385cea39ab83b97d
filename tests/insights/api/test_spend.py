import csv
import io

import pytest

from insights.queries.spend import Key
from tests.builder import START
from tests.insights.web.samples import queries
from tests.people import bearer, person
from tests.spend_samples import unpriced, working
from tests.stored import put


def test_every_key_adds_up_to_the_report_under_the_same_filter(api):
    put(working(), working(at=START + 86400, cwd="/home/dev/blog", branch="fix"))
    for query in ({}, {"project": "blog"}, {"until": "2026-03-02"}):
        cost = api.get("/api/v1/report/", query).json()["totals"]["cost_usd"]
        for key in Key:
            split = api.get("/api/v1/spend/", query | {"by": key}).json()
            assert (split["by"], split["total_usd"]) == (key, cost)
            assert sum(row["usd"] for row in split["rows"]) == pytest.approx(cost, abs=1e-4)
    first = api.get("/api/v1/spend/").json()
    assert (first["by"], list(first["rows"][0])) == ("source", ["key", "usd", "tokens"])


def test_the_download_has_the_same_rows_and_no_formula(api):
    put(working(branch="=cmd|calc"), unpriced(working()))
    answer = api.get("/api/v1/spend/?by=branch&format=csv&since=2026-03-01")
    assert answer["Content-Disposition"].endswith('"wheelspin-spend-by-branch-2026-03-01.csv"')
    priced, rest = csv.DictReader(io.StringIO(answer.text))
    rows = api.get("/api/v1/spend/?by=branch").json()["rows"]
    assert (priced["key"], float(priced["usd"])) == ("'=cmd|calc", pytest.approx(rows[0]["usd"], abs=1e-6))
    assert rest == {"key": "", "usd": "", "tokens": str(rows[1]["tokens"]), "estimated_tokens": "0"}


def test_a_wrong_key_is_answered_with_the_keys(api):
    answer = api.get("/api/v1/spend/?by=colour")
    assert answer.status_code == 400
    assert all(key in answer.json()["by"][0] for key in Key)


@pytest.mark.parametrize("format", ["json", "csv"])
def test_only_those_who_see_people_get_spend_by_person(api, format):
    ann = person("ann.lee", sees_people=True)
    put(working(), person=ann.id)
    address = f"/api/v1/spend/?by=person&format={format}"
    assert "ann.lee" in api.get(address, headers=bearer(ann, "read")).text
    assert api.get(address, headers=bearer(person("bob", admin=True), "read")).status_code == 403


def test_more_runs_take_no_more_queries(api):
    put(working())
    addresses = [f"/api/v1/spend/?by={key}" for key in Key]
    before = [queries(api, address) for address in addresses]
    put(*(working(cwd=f"/home/dev/app{number}") for number in range(3)))
    assert [queries(api, address) for address in addresses] == before
