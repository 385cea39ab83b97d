import re
import time

import pytest
from msgspec.structs import replace

from ingest.models import Run
from ingest.trace import Tokens
from insights.accounts.access import LOCAL
from insights.fixes import fix_for
from insights.models import Insight, Status
from insights.pipeline import histories, lifecycle, planning
from insights.queries.filters import Filter
from insights.queries.plans import whole_plan
from insights.queries.what_if import what_if
from insights.replay.changes import Changes
from insights.replay.savings import saving_of
from tests.builder import START
from tests.insights.web.samples import without_times
from tests.plan_samples import DAY, costly_loop, long, looping, on_the_hour_cache, pausing, short, unpaused
from tests.stored import put

pytestmark = pytest.mark.django_db


def plan_after(*runs, project=None):
    put(*runs)
    return whole_plan(project, LOCAL)


def kinds(plan):
    return [Insight.objects.get(id=change["insight"]).kind for change in plan["changes"]]


def test_a_setting_is_planned_with_the_saving_that_what_if_gives_for_it():
    plan = plan_after(long(), long(1), short(2))
    insight = Insight.objects.get(kind="long-context")
    (lever,) = insight.chosen_levers()
    (change,) = plan["changes"]
    replayed = what_if([lever.changes], Filter(), LOCAL)
    assert plan["saving"] == change["saving"] == replayed["saving"] == insight.saving._asdict()
    assert plan["spend_usd"] == replayed["spend_usd"]
    assert (change["insight"], change["files"][0]) == (insight.id, ".claude/settings.json")
    assert "loses detail" in change["cautions"][0]
    assert "autoCompactWindow" in insight.suggestion
    assert fix_for(insight).settings == lever.settings


def test_of_thresholds_that_save_alike_the_highest_is_chosen():
    put(long(), long(1))
    (lever,) = Insight.objects.get(kind="long-context").chosen_levers()
    assert lever.changes.compact_at == 150_000


def test_a_loop_on_a_long_context_is_not_saved_twice():
    plan = plan_after(*(looping(long(day), tries=150) for day in (0, 1)))
    assert sorted(kinds(plan)) == ["error-loop", "long-context"]
    for end in ("low_usd", "high_usd"):
        alone = [change["saving"][end] for change in plan["changes"]]
        assert max(alone) < plan["saving"][end] < sum(alone) - 1


def test_a_rule_saves_half_to_all_of_its_waste_less_its_own_words():
    plan = plan_after(costly_loop(), costly_loop(1))
    waste = sum(Insight.objects.get(listed=True).findings.values_list("waste_usd", flat=True))
    low, high = plan["saving"].values()
    assert high - low == pytest.approx(waste / 2, abs=1e-5)
    assert waste - 0.01 < high < waste
    assert plan["changes"][0]["files"] == ["CLAUDE.md"]
    assert re.fullmatch("Stop agents from trying `.+` over and over", plan["changes"][0]["title"])


def test_it_takes_the_five_that_save_most():
    runs = [costly_loop(day, f"deploy{n} now", tries=45 + 5 * n) for n in range(6) for day in (0, 1)]
    titles = [change["title"] for change in plan_after(*runs)["changes"]]
    assert [next(n for n in range(6) if f"deploy{n}" in title) for title in titles] == [5, 4, 3, 2, 1]


def test_changes_with_one_title_are_told_apart(monkeypatch):
    monkeypatch.setattr(
        planning, "_as_change", lambda offer, made=planning._as_change: replace(made(offer), title="Stop")
    )
    runs = [costly_loop(day, command) for command in ("deploy now", "publish now") for day in (0, 1)]
    titles = {change["title"] for change in plan_after(*runs)["changes"]}
    assert titles == {f"Stop ({each.title})" for each in Insight.objects.filter(listed=True)}
    assert len(titles) == 2


def test_small_change_gives_an_empty_plan():
    plan = plan_after(costly_loop(tries=8), costly_loop(1, tries=8))
    assert Insight.objects.get(listed=True).saving.low_usd > 0
    assert (plan["changes"], plan["saving"]) == ([], {"low_usd": 0, "high_usd": 0})
    assert plan["spend_usd"] > 0


def test_one_cheap_lapse_among_many_runs_has_no_saving():
    put(*(short(day) for day in range(5)), pausing(5, seconds=5000, pauses=1))
    assert Insight.objects.get(kind="cache-rebuild").saving is None


def test_each_project_has_its_own_latest_thirty_days():
    plan = plan_after(long(), short(40), long(-200, cwd="/home/dev/blog"))
    assert [change["project"] for change in plan["changes"]] == ["blog"]
    looked_at = Run.objects.exclude(started_at__date="2026-03-02").values_list("cost_usd", flat=True)
    assert plan["spend_usd"] == pytest.approx(sum(looked_at))
    assert whole_plan("shop", LOCAL)["changes"] == []


def test_a_run_dated_in_the_future_does_not_move_those_days():
    assert kinds(plan_after(long(), short((time.time() - START) / DAY + 400))) == ["long-context"]


def test_runs_with_no_times_have_a_plan():
    assert kinds(plan_after(without_times(long()))) == ["long-context"]


def test_a_problem_that_has_stopped_saves_nothing_and_gets_its_own_advice_back():
    assert kinds(plan_after(*(long(day) for day in range(3)))) == ["long-context"]
    assert plan_after(*(short(day) for day in range(10, 18)))["changes"] == []
    insight = Insight.objects.get(kind="long-context")
    assert (insight.stopped, insight.saving, insight.levers) == (True, None, [])
    assert "autoCompactWindow" not in insight.suggestion


@pytest.mark.parametrize(
    ("versions", "title", "caution"),
    [
        (
            ["2.1.9", "2.1.42"],
            "Upgrade Claude Code to 2.1.290 or later, and use",
            "The latest runs",
        ),
        (["2.1.42", "2.1.242", "2.2.0"], "Use", "1 of the latest 3 runs used Claude Code 2.1.42,"),
        (["2.1.242-beta", "2.1.300"], "Use", "A write to"),
        ([None, "dev"], "Use", "A write to"),
    ],
)
def test_a_setting_says_first_that_the_latest_runs_are_too_old_for_it(versions, title, caution):
    (change,) = plan_after(*(pausing(day, agent_version=each) for day, each in enumerate(versions)))[
        "changes"
    ]
    assert change["title"] == f"{title} the one-hour cache"
    assert change["cautions"][0].startswith(caution)
    assert ("needs Claude Code 2.1.242" in " ".join(change["cautions"])) == ("dev" in versions)


def test_lapses_that_the_hour_cache_has_cured_are_not_in_the_saving():
    later = [on_the_hour_cache(short(1 + n / 100)) for n in range(9)]
    put(pausing(), *later, on_the_hour_cache(pausing(2, seconds=5000)))
    insight = Insight.objects.get(kind="cache-rebuild")
    cured, left = (
        sum(run.findings.filter(insight=insight).values_list("waste_usd", flat=True))
        for run in Run.objects.filter(findings__insight=insight).distinct().order_by("started_at")
    )
    assert cured > 0
    assert insight.saving == pytest.approx((0, left), abs=1e-5)


def test_waste_with_no_fix_has_no_saving():
    run = long(calls=0)
    for _ in range(2):
        run.prompt("and then").reply("Done.", tokens=Tokens(cache_write_5m=run.cached + run.fresh))
    put(run)
    insight = Insight.objects.get(kind="cache-rebuild")
    assert insight.findings.filter(waste_usd__gt=0).exists()
    assert (fix_for(insight).form, insight.saving, insight.worth) == ("none", None, 0)


def test_the_hour_cache_is_planned_only_where_it_pays():
    plan = plan_after(pausing(), pausing(1), pausing(seconds=5000, cwd="/home/dev/blog"))
    assert [(change["project"], change["title"]) for change in plan["changes"]] == [
        ("shop", "Use the one-hour cache")
    ]
    assert "promptCacheTtl" not in Insight.objects.get(project__name="blog").suggestion


def test_the_hour_cache_is_not_advised_to_a_team_whose_recent_runs_use_it():
    plan = plan_after(
        *(pausing(day) for day in (0, 1, 2, 9)), *(unpaused(day, pause=900) for day in range(3, 9))
    )
    insight = Insight.objects.get(kind="cache-rebuild")
    assert (plan["changes"], insight.stopped) == ([], False)
    assert "promptCacheTtl" not in insight.suggestion


def test_an_agent_with_no_such_setting_gets_a_saving_and_no_plan():
    assert plan_after(long(agent="opencode"))["changes"] == []
    assert Insight.objects.get(listed=True).saving.low_usd > 1


@pytest.mark.parametrize("status", [Status.FIXED, Status.MUTED, Status.FALSE_ALARM])
def test_a_change_that_was_dealt_with_leaves_the_plan_at_once(status):
    put(long(), costly_loop(), costly_loop(1))
    lifecycle.set_status(Insight.objects.get(kind="long-context"), status)
    plan = whole_plan(None, LOCAL)
    assert kinds(plan) == ["error-loop"]
    assert plan["saving"] == pytest.approx(plan["changes"][0]["saving"], abs=1e-5)


def test_a_large_history_is_sampled_and_scaled(monkeypatch):
    put(*(long(day / 9, calls=day % 9, source_id=f"sampled-{day}") for day in range(40)))
    whole = saving_of(histories.history_of(Run.objects.all()), [Changes(trim_prefix=1000)])
    monkeypatch.setattr(histories, "MOST_CALLS", 300)
    sample = histories.history_of(Run.objects.all())
    assert 10 < len(sample.bills) < 30
    assert saving_of(sample, [Changes(trim_prefix=1000)]).low_usd == pytest.approx(whole.low_usd, rel=0.05)
    assert "A sample of" in what_if([Changes(trim_prefix=1000)], Filter(), LOCAL)["assumptions"][-1]
