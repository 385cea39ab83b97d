"""The sums of profiles stay equal to the report, whatever happens to the runs."""

from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ingest import store
from ingest.models import Run
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import CallSpend, ContextSpend, StageRecord, StoredLayout
from insights.pipeline.profiles import PROFILE
from insights.queries.figures import all_tokens, totals
from insights.queries.filters import Filter
from insights.queries.spend import Key, spend
from insights.upkeep.erase import erase_run
from insights.upkeep.retention import expire
from tests.builder import START
from tests.insights.ledger.samples import Talk, any_run, text, usage
from tests.insights.ledger.test_profile import hand_worked
from tests.insights.pipeline.samples import looping, report
from tests.stored import emptied, put

pytestmark = pytest.mark.django_db

DAY = 86_400
FILTERS = [
    Filter(),
    Filter(project="shop"),
    Filter(agent="codex"),
    Filter(since=date(2026, 3, 3)),
    Filter(since=date(2026, 3, 1), until=date(2026, 3, 31), project="blog"),
]


def rows(by, chosen=FILTERS[0]):
    return {row["key"]: row["usd"] for row in spend(Key(by), chosen, LOCAL)["rows"]}


def assert_adds_up(keys=(Key.SOURCE, Key.FILE, Key.MODEL), filters=FILTERS):
    for chosen in filters:
        whole = totals(chosen, LOCAL)
        for key in keys:
            split = spend(key, chosen, LOCAL)
            assert split["total_usd"] == whole["cost_usd"]
            assert sum(row["usd"] or 0 for row in split["rows"]) == pytest.approx(
                whole["cost_usd"] or 0, abs=1e-7
            )
            assert all((row["usd"] or 0) >= 0 and row["tokens"] >= 0 for row in split["rows"])
            assert sum(row["tokens"] for row in split["rows"]) >= all_tokens(whole["tokens"])
    assert None not in rows("source")


def built(name, days=0, **fields):
    run = Talk(name, at=START + days * DAY, **fields).prompt("Build it.").bash("make docs", text(2000))
    return run.read("src/cart.py", text(900)).reply("Built.")


@settings(max_examples=8, suppress_health_check=[HealthCheck.too_slow])
@given(st.tuples(any_run("a"), any_run("b"), any_run("c")))
def test_for_every_key_and_filter_the_rows_add_up_to_the_reports_spend(runs):
    with emptied():
        put(*runs)
        assert not StageRecord.objects.filter(stage=PROFILE.name).exclude(error="")
        assert_adds_up(Key)


def test_a_hand_worked_subagent_has_its_own_dollars_and_its_report_is_its_parents_result():
    parent = Talk("parent").prompt(text(100))
    task = {"subagent_type": "Explore", "prompt": "Look."}
    parent.tool("Task", task, text(500), tokens=usage(0, 10_100, 40), child="child")
    parent.reply(text(10), tokens=usage(10_100, 640, 10))
    child = Talk("child", parent_id="parent", role="Explore").reply(text(500), tokens=usage(0, 8000, 600))
    put(parent, child)
    assert rows("subagent")["Explore"] == pytest.approx((8000 * 3.75 + 600 * 15) / 1e6)
    assert rows("tool")["Task"] == pytest.approx(600 * 3.75 / 1e6)
    assert rows("source")["prefix"] == pytest.approx((10_000 * (3.75 + 0.3) + 8000 * 3.75) / 1e6)


def test_a_result_is_found_by_its_tool_its_command_and_its_file():
    put(hand_worked())
    tests, image = 4000 * (3.75 + 0.3 + 3.75) / 1e6, 1500 * (3.75 + 3.75) / 1e6
    found = rows("tool")["Bash"], rows("command")["npm test"], rows("tool")["Read"], rows("file")["a.png"]
    assert found == pytest.approx((tests, tests, image, image))


@pytest.mark.parametrize("order", [1, -1], ids=["original first", "fork first"])
def test_a_forks_copied_history_counts_once(order):
    original = built("a", global_keys=True)
    fork = built("a", global_keys=True).prompt("Again.").reply("Built again.")
    with emptied():
        put(fork)
        as_one_run = rows("source")
    fork.run.source_id = "b"
    put(*[original, fork][::order])
    assert rows("source") == pytest.approx(as_one_run)
    erase_run(Run.objects.get(source_id="a"))
    pipeline.settle()
    assert rows("source") == pytest.approx(as_one_run)


def test_a_run_with_no_price_has_its_place_in_tokens_and_one_with_no_usage_is_marked():
    unpriced, uncounted = built("a"), built("b", cwd="/home/dev/blog")
    for one, other in zip(unpriced.run.calls, uncounted.run.calls, strict=True):
        one.model, other.tokens = "no-such-model", None
    put(unpriced, uncounted)
    made = [
        next(
            row
            for row in spend(Key.COMMAND, Filter(project=name), LOCAL)["rows"]
            if row["key"] == "make docs"
        )
        for name in ("shop", "blog")
    ]
    expected = {"key": "make docs", "usd": None, "tokens": 4000}
    assert made == [expected, expected | {"estimated_tokens": 4000}]


def test_a_run_that_is_still_to_be_profiled_is_in_the_row_with_no_key():
    put(built("a"))
    store.save(built("b").run, store.Origin("runs.jsonl", "imported"))
    assert rows("source")[None] == pytest.approx(Run.objects.get(source_id="b").cost_usd)
    pipeline.settle()
    assert_adds_up()


def test_a_new_time_zone_moves_the_dollars_to_their_new_day(settings):
    put(built("a"))
    settings.TIME_ZONE = "Pacific/Honolulu"
    pipeline.settle()
    assert list(rows("day")) == ["2026-03-01"]
    assert_adds_up()


def expire_all():
    assert expire(datetime.now(UTC) + timedelta(days=1))


def test_an_expired_run_keeps_its_sources_and_its_waste_and_loses_its_commands_and_files():
    put(hand_worked(), looping("loop"))
    before = rows("source"), rows("tool"), report()["totals"]
    expire_all()
    assert (rows("source"), rows("tool"), report()["totals"]) == before
    assert list(rows("command")) == list(rows("file")) == [None]


def test_a_run_that_expired_with_no_profile_gains_one_from_its_rows():
    put(hand_worked())
    before = rows("source")
    expire_all()
    for model in (StoredLayout, CallSpend, ContextSpend):
        model.objects.all().delete()
    PROFILE.records().delete()
    pipeline.settle()
    assert rows("source") == pytest.approx(before)


def test_a_damaged_layout_is_made_anew(client):
    [run] = put(looping("a"))
    before = report()["totals"]
    StoredLayout.objects.update(data=b"damaged")
    run.findings.update(charged=False)
    pipeline.settle()
    assert (report()["totals"], client.get(f"/runs/{run.id}/").status_code) == (before, 200)
