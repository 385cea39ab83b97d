from unittest.mock import Mock

import pytest

from ingest.models import Price
from ingest.trace.rates import Rates
from insights.replay.conversation import savings_under
from tests.plan_samples import DAY, long, short
from tests.stored import put


def replayed(api, query):
    return api.get(f"/api/v1/what-if/?{query}").json()


def test_what_if_covers_the_reports_runs_and_has_a_curve(api):
    put(long(), long(5), long(cwd="/home/dev/blog"))
    whole, part = (
        replayed(api, f"compact_at=150000&{query}") for query in ("", "project=shop&until=2026-03-03")
    )
    assert whole["spend_usd"] == api.get("/api/v1/report/").json()["totals"]["cost_usd"]
    assert part["spend_usd"] == pytest.approx(whole["spend_usd"] / 3)
    assert part["saving"]["low_usd"] == pytest.approx(whole["saving"]["low_usd"] / 3)
    assert "Compactions: 3, where there really were 0." in whole["assumptions"]
    curve = {point["tokens"]: point["saving"] for point in whole["curve"]["points"]}
    assert curve[150_000] == whole["saving"]
    assert list(curve.items())[-1] == (200_000, {"low_usd": 0, "high_usd": 0})


def test_a_change_may_be_spelt_as_people_write_it(api):
    put(long())
    plain = replayed(api, "compact_at=150000")
    for query in ("compact-at=150k", "compact_at=150,000", "compact_at=0.15M&model="):
        assert replayed(api, query) == plain


def test_the_two_models_are_for_different_runs(api):
    put(short(source_id="main"), short(parent_id="main"))
    main, subagents, both = (
        replayed(api, "&".join(f"{name}=claude-haiku-4-5" for name in names))
        for names in (["model"], ["subagent_model"], ["model", "subagent_model"])
    )
    assert main["saving"] == subagents["saving"]
    assert both["saving"]["low_usd"] == pytest.approx(both["spend_usd"] * 2 / 3, abs=1e-5)
    assert "curve" not in both


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "at least one change"),
        ("compact_at=soon", "number of tokens"),
        ("compact_at=0", "greater than"),
        ("output_limit=-5", "greater than"),
        ("trim_prefix=" + "9" * 30, "less than"),
        ("cache_ttl=2h", "5m or 1h"),
        ("model=no-such-model", "No price"),
        ("model=%00", "model"),
        ("compact_at=1k&since=x", "since"),
    ],
)
def test_a_wrong_change_is_a_400_that_names_the_cause(api, query, cause):
    answer = api.get(f"/api/v1/what-if/?{query}")
    assert (answer.status_code, cause in answer.text) == (400, True)


def test_the_plan_and_its_insight_state_one_saving(api):
    assert api.get("/api/v1/plan/").json()["changes"] == []
    put(long(), short(cwd="/home/dev/blog"))
    (change,) = api.get("/api/v1/plan/").json()["changes"]
    assert api.get(f"/api/v1/insights/{change['insight']}/").json()["saving"] == change["saving"]
    assert api.get("/api/v1/plan/?project=blog").json()["changes"] == []


def test_a_replay_is_kept_until_its_runs_period_or_prices_change(api, monkeypatch):
    walk = Mock(wraps=savings_under)
    monkeypatch.setattr("insights.replay.history.savings_under", walk)

    def saved(query=""):
        return replayed(api, f"model=claude-haiku-4-5&{query}")["saving"]["low_usd"]

    run = short().wait(DAY).edit("later.py")
    put(run)
    figures = [saved()]
    walk.reset_mock()
    assert (saved(), walk.call_count) == (figures[0], 0)

    figures.append(saved("until=2026-03-02"))
    put(run.edit("more.py"))
    figures.append(saved())
    rates = dict.fromkeys(Rates.__struct_fields__, 0)
    Price.objects.create(model="claude-haiku-4-5", **rates)
    figures.append(saved())
    assert figures[1] < figures[0] < figures[2] < figures[3]
