import re

import pytest

from ingest.models import Price, Project, Run
from insights.detectors.registry import DETECTORS
from insights.models import Finding, Tuning
from tests.builder import MODEL
from tests.insights.web.long_runs import looping, reading
from tests.people import person
from tests.stored import put, work

pytestmark = pytest.mark.django_db


def post(client, run, path="", **data):
    response = client.post(f"/settings/projects/{run.unmerged_project_id}/{path}", data, follow=True)
    work()
    return response


def loops():
    return Finding.objects.counted().filter(insight__kind="error-loop").count()


def test_every_threshold_has_a_field_and_saving_analyses_again(client):
    [run] = put(looping(3))
    text = client.get(f"/settings/projects/{run.project_id}/").text
    for kind, detector in DETECTORS.items():
        assert all(f'name="{kind}-{name}"' in text for name in detector.thresholds.__struct_fields__)
    assert 'value="9"' in post(client, run, **{"error-loop-min_tries": 9}).text
    assert loops() == 0
    post(client, run, **{"error-loop-min_tries": ""})
    assert loops() == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("error-loop-min_tries", "1"),
        ("error-loop-min_tries", "2.5"),
        ("error-loop-min_tries", "9" * 40),
        ("stall-epsilon", "nan"),
        ("outlier-run-deviations", "0"),
    ],
)
def test_a_threshold_out_of_bounds_saves_nothing(client, name, value):
    [run] = put(reading(1))
    response = post(client, run, **{name: value, "routine-min_runs": 5})
    assert response.status_code == 400
    assert "were not saved" in response.text
    assert not Tuning.objects.exists()


def test_an_ignore_rule_drops_findings_until_it_is_removed(client):
    [run] = put(looping(3))
    assert "needs a kind" in post(client, run, "ignore/", text=" ").text
    post(client, run, "ignore/", text="Make Deploy")
    assert loops() == 0
    post(client, run, "ignore/", text="Make Deploy", remove="")
    assert loops() == 1


def test_a_project_is_merged_and_unmerged(client):
    fork, _ = put(reading(1, cwd="/home/dev/fork"), reading(1))
    assert "Choose another project" in post(client, fork, "merge/", into="fork").text
    post(client, fork, "merge/", into="shop")
    assert Run.objects.get(id=fork.id).project.name == "shop"
    assert "merged into" in client.get("/settings/?q=FOR").text
    post(client, fork, "merge/", separate="")
    assert Run.objects.get(id=fork.id).project.name == "fork"


def test_a_project_is_deleted_only_when_its_name_is_typed(client):
    [run] = put(reading(1))
    assert post(client, run, "delete/", name="shoe").status_code == 400
    assert Run.objects.exists()
    post(client, run, "delete/", name="shop")
    assert put(reading(1)) == [None]
    post(client, run, "unblock/")
    assert put(reading(1))[0].project == Project.objects.get(name="shop")


def test_a_price_changes_stored_runs_until_it_is_removed(client):
    [run] = put(reading(1))
    client.post("/settings/prices/", {"model": MODEL.upper(), "input": 1, "output": 0})
    work()
    assert Run.objects.get().cost_usd == pytest.approx(run.cache_write / 1e6)
    assert 'value="1.0"' in client.get("/settings/prices/", {"model": MODEL}).text
    client.post("/settings/prices/", {"remove": MODEL})
    work()
    assert Run.objects.get().cost_usd == pytest.approx(run.cost_usd)


@pytest.mark.parametrize(("typed", "warned"), [({}, True), ({"cache_read": 4}, False), ({"input": 0}, False)])
def test_a_price_that_leaves_out_cache_reads_is_saved_with_a_warning(client, typed, warned):
    put(reading(3))
    price = {"model": MODEL.upper(), "input": 4, "output": 20, "cache_write_1h": 0.075} | typed
    page = client.post("/settings/prices/", price, follow=True).text
    assert ("are now billed as input" in page) is warned
    assert "$20.00<" in page and "$0.075<" in page


def test_a_name_is_in_use_where_its_price_would_apply_and_else_the_closest_are_offered(client):
    runs = [reading(1) for _ in range(3)]
    for run, model in zip(runs, ("Ollama/Qwen3", "house-1", "claude-opus-4-6"), strict=True):
        for call in run.run.calls:
            call.model = model
    put(*runs)

    def offered(model):
        typed = {"model": model, "initial-model": "", "input": 1, "output": 1}
        return re.findall(r'name="use"\s+value="(.*?)"', client.post("/settings/prices/", typed).text)

    assert offered("hause-1") == ["house-1", "claude-opus-4-6", "qwen3"]
    assert offered("vllm/qwen3")[0] == "qwen3"
    assert not Price.objects.exists()
    assert not any(map(offered, ("us.anthropic.claude-opus-4-6-v1", "HOUSE-1", "ollama/qwen3")))
    assert Price.objects.count() == 3


def test_a_script_may_price_a_model_that_no_run_has_and_is_told_so(client):
    put(reading(1))
    answer = client.post("/settings/prices/", {"model": "next", "input": 1, "output": 1}, follow=True)
    assert f"No run has that model yet. Runs have <code>{MODEL}</code>" in answer.text
    rates = Price.objects.values("input", "output", "cache_read", "cache_write_5m", "cache_write_1h").get()
    for model, in_use in (("later", False), (f"anthropic/{MODEL}", True)):
        answer = client.post("/api/v1/prices/", rates | {"model": model}, "application/json")
        assert answer.json()["in_use"] is in_use


@pytest.mark.parametrize("wrong", [{"input": -1}, {"output": "inf"}, {"input": ""}, {"model": "\0"}])
def test_a_bad_price_is_refused(client, wrong):
    assert (
        client.post("/settings/prices/", {"model": "m", "input": 1, "output": 1} | wrong).status_code == 400
    )
    assert not Price.objects.exists()


def test_settings_are_for_admins(client):
    [run] = put(reading(1))
    client.force_login(person("bob"))
    assert client.get("/settings/").status_code == client.post("/settings/prices/").status_code == 403
    for path in ("", "ignore/", "merge/", "delete/", "unblock/"):
        assert post(client, run, path, name="shop").status_code == 403
