from datetime import UTC, datetime

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from ingest import formats
from ingest.models import Assembly, Project, Run
from ingest.store.database import pack
from ingest.trace import Piece, Tokens
from ingest.trace.rates import Rates
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.detectors.registry import DETECTORS
from insights.models import Analysis, Insight, Status
from insights.pipeline import lifecycle
from insights.pipeline.compare import comparisons
from insights.pipeline.detect import DETECT
from insights.queries.call_counts import sequences
from insights.queries.filters import Filter
from insights.queries.report import build
from insights.upkeep.retention import expire
from tests.builder import MODEL, START, RunBuilder
from tests.insights.pipeline.samples import DAY, looping, stumbling
from tests.stored import emptied, put

pytestmark = pytest.mark.django_db


def asking(name, text, day=0):
    return RunBuilder(name, at=START + day * DAY).prompt(text).reply("It is in `billing/tax.py`.")


def insights():
    return build(Filter(), LOCAL)["insights"]


def the_insight():
    [record] = insights()
    return Insight.objects.get(id=record["id"])


def test_runs_with_one_loop_share_an_insight_and_sum_their_waste():
    put(looping("a"))
    [alone] = insights()
    put(looping("b", day=1))
    [both] = insights()
    assert (both["id"], both["runs"]) == (alone["id"], 2)
    assert both["waste_usd"] == pytest.approx(2 * alone["waste_usd"])
    assert [each["source_id"] for each in both["evidence"]] == ["a", "b"]


def test_a_loop_around_a_recurring_error_folds_into_it_with_its_waste():
    put(stumbling("a"), stumbling("b"), stumbling("c", tries=4))
    [insight] = insights()
    assert (insight["kind"], insight["runs"]) == ("recurring-error", 3)
    wastes = dict(the_insight().findings.values_list("run__source_id", "waste_usd"))
    assert wastes["c"] > wastes["a"] > 0


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=6)
@given(st.permutations(range(8)))
def test_the_report_does_not_depend_on_import_order(order):
    wordings = ["Where is the sales tax calculated for an order" + end for end in ("?", " today?", " now?")]
    runs = [looping("a"), looping("b", 1), stumbling("c"), stumbling("d", 3), stumbling("e")]
    runs += [asking(f"ask{day}", text, day) for day, text in enumerate(wordings)]
    with emptied():
        put(*runs)
        expected = build(Filter(), LOCAL)
    with emptied():
        for number in order:
            put(runs[number])
        assert build(Filter(), LOCAL) == expected
    assert {each["kind"] for each in expected["insights"]} == {
        "error-loop",
        "recurring-error",
        "repeated-ask",
    }
    assert sum(each["waste_usd"] for each in expected["insights"]) == pytest.approx(
        expected["totals"]["waste_usd"]
    )


def test_an_ask_keeps_its_state_and_its_address_when_an_older_wording_joins_it():
    put(*(asking(f"ask{day}", "Where is the sales tax calculated for an order?", day) for day in (1, 2, 3)))
    before = the_insight()
    lifecycle.set_status(before, Status.MUTED)
    lifecycle.set_owner(before, "billing")
    put(asking("oldest", "Where is the sales tax calculated for an order today?"))
    after = the_insight()
    assert (after.status, after.owner, insights()[0]["runs"]) == ("muted", "billing", 4)
    assert Insight.find(before.id) == after


def test_a_false_alarm_is_listed_but_charged_nothing_until_it_is_reopened():
    put(looping("a"))
    charged = build(Filter(), LOCAL)
    lifecycle.set_status(the_insight(), Status.FALSE_ALARM)
    report = build(Filter(), LOCAL)
    assert (report["totals"]["waste_usd"], report["insights"][0]["waste_usd"]) == (0, 0)
    assert report["insights"][0]["cost_usd"] > 0
    lifecycle.set_status(the_insight(), Status.OPEN)
    assert build(Filter(), LOCAL) == charged


def test_only_a_run_that_happened_after_the_fix_brings_an_insight_back():
    put(looping("a"))
    lifecycle.set_status(the_insight(), Status.FIXED, at=datetime.fromtimestamp(START + 5 * DAY, UTC))
    put(looping("imported-late", day=4))
    assert the_insight().status == "fixed"
    put(looping("after", day=6))
    assert the_insight().status == "regressed"
    history = the_insight().events.order_by("at").values_list("what", flat=True)
    assert list(history) == ["first-seen", "fixed", "regressed"]


def test_an_ignore_rule_hides_an_insight_and_its_state_waits_for_its_return():
    put(looping("a"))
    lifecycle.set_status(the_insight(), Status.MUTED)
    pipeline.tune(Project.objects.get(), {}, [{"kind": "", "text": "Make Deploy"}])
    pipeline.settle()
    assert insights() == []
    pipeline.tune(Project.objects.get(), {}, [])
    pipeline.settle()
    assert the_insight().status == "muted"


def test_a_changed_threshold_analyses_stored_runs_again():
    put(*(asking(f"ask{day}", "Where is the sales tax calculated for an order?", day) for day in range(3)))
    assert len(insights()) == 1
    pipeline.tune(Project.objects.get(), {"repeated-ask": {"min_runs": 4}}, [])
    pipeline.settle()
    assert insights() == []


@pytest.mark.parametrize(
    "thresholds", [{"nope": {}}, {"routine": {"nope": 1}}, {"routine": {"min_runs": -1}}]
)
def test_a_bad_threshold_is_refused(thresholds):
    with pytest.raises(ValueError, match=r"nope|min_runs"):
        pipeline.tune(Project.objects.create(name="shop"), thresholds, [])


def test_raising_a_detectors_version_redoes_the_stored_runs_and_keeps_what_people_set(monkeypatch):
    put(looping("a"))
    lifecycle.set_status(the_insight(), Status.MUTED)
    old = DETECTORS["error-loop"]

    def renaming(*arguments):
        return [replace(found, subject="new", detail="found anew") for found in old.find(*arguments)]

    monkeypatch.setitem(DETECTORS, old.kind, replace(old, version=old.version + 1, find=renaming))
    pipeline.settle()
    [insight] = insights()
    assert (insight["status"], insight["evidence"][0]["detail"]) == ("muted", "found anew")


def test_a_detector_that_fails_is_recorded_and_the_others_go_on(monkeypatch):
    monkeypatch.setitem(DETECTORS, "echo", replace(DETECTORS["echo"], find=lambda *_: 1 / 0))
    put(looping("a"))
    assert Analysis.objects.get().failures == {"echo": "ZeroDivisionError: division by zero"}
    assert len(insights()) == 1


def test_a_run_that_cannot_be_loaded_holds_up_no_other(caplog):
    damaged, _ = put(looping("a"), looping("b", cwd="/home/dev/blog"))
    damaged.packs.update(data=b"not compressed")
    pipeline.set_price(MODEL, dict.fromkeys(Rates.__struct_fields__, 1))
    pipeline.settle()
    assert list(Run.objects.filter(stages__error__gt="").distinct()) == [damaged]
    assert f"The run {damaged.id} is set aside" in caplog.text


def test_merged_projects_share_insights_and_part_again():
    put(looping("a"), looping("b", cwd="/home/dev/shop-copy"))
    apart = build(Filter(), LOCAL)
    copy, shop = Project.objects.get(name="shop-copy"), Project.objects.get(name="shop")
    pipeline.merge_projects(copy, shop)
    pipeline.settle()
    assert [(each["project"], each["runs"]) for each in insights()] == [("shop", 2)]
    assert {(each.within, each.runs) for each in sequences(Filter(), LOCAL)} == {("shop", 2)}
    pipeline.merge_projects(copy, None)
    pipeline.settle()
    assert build(Filter(), LOCAL) == apart


def test_a_renamed_project_hands_its_insights_state_and_address_on_even_where_text_has_expired():
    put(looping("a"))
    before = the_insight()
    lifecycle.set_status(before, Status.MUTED)
    lifecycle.set_owner(before, "billing")
    history = list(before.events.order_by("at").values_list("what", "at"))
    expire(timezone.now())
    Project.objects.update(name="acme/shop")
    Run.objects.update(revision=F("revision") + 1)
    pipeline.settle()
    after = the_insight()
    assert (after.id != before.id, Insight.find(before.id)) == (True, after)
    assert (after.status, after.owner, after.title) == ("muted", "billing", before.title)
    assert list(after.events.order_by("at").values_list("what", "at")) == history


def test_an_own_price_prices_history_again():
    put(looping("a"))
    listed = build(Filter(), LOCAL)
    pipeline.set_price(
        MODEL, {"input": 6, "cache_read": 0.6, "cache_write_5m": 7.5, "cache_write_1h": 12, "output": 30}
    )
    pipeline.settle()
    for figure in ("cost_usd", "waste_usd"):
        assert build(Filter(), LOCAL)["totals"][figure] == pytest.approx(2 * listed["totals"][figure])
    pipeline.set_price(MODEL, None)
    pipeline.settle()
    assert build(Filter(), LOCAL) == listed


def test_without_usage_waste_is_estimated_in_tokens_and_has_no_dollars():
    run = looping("a").run
    run.calls = [replace(call, tokens=None) for call in run.calls]
    put(run)
    [insight] = insights()
    assert (insight["waste_usd"], insight["cost_usd"]) == (None, None)
    assert insight["waste_tokens"] > 0
    assert the_insight().findings.get().estimated


def test_a_loop_that_a_fork_copied_is_found_once():
    original = looping("a", global_keys=True).run
    put(replace(original, source_id="fork"), original)
    assert [each["source_id"] for each in insights()[0]["evidence"]] == ["a"]


def test_settling_leaves_nothing_due_and_then_writes_nothing():
    put(looping("a"), stumbling("b"))
    assert [stage.name for stage in (DETECT, *comparisons().values()) if stage.due()] == []
    with CaptureQueriesContext(connection) as queries:
        pipeline.settle()
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_an_insight_costs_the_same_as_a_false_alarm_and_never_more_than_its_runs():
    builder = RunBuilder("a")
    for _ in range(6):
        builder.bash("make deploy", "No rule to make target.\n" * 2000, exit_code=2)
    [run] = put(builder)
    [charged] = [each for each in insights() if each["kind"] == "error-loop"]
    lifecycle.set_status(Insight.find(charged["id"]), Status.FALSE_ALARM)
    [dismissed] = [each for each in insights() if each["kind"] == "error-loop"]
    assert dismissed["cost_usd"] == charged["cost_usd"] <= round(run.cost_usd, 9)


def test_a_trace_that_cannot_be_saved_holds_up_no_other_analysis(monkeypatch):
    unsavable = RunBuilder("huge").reply("Done.", tokens=Tokens(input=2**70)).run
    monkeypatch.setattr(formats, "assemble", lambda _: unsavable)
    assembly = Assembly.objects.create(key="k", format="otlp", source_id="huge")
    assembly.pieces.create(key="p", revision=0, size=1, data=pack(Piece("otlp", "huge", "p", {})))
    put(looping("a"))
    assembly.refresh_from_db()
    assert (len(insights()), assembly.stale, bool(assembly.error)) == (1, False, True)
