"""What is analysed while a run grows, and that it ends as one import does."""

import copy
import random

import pytest
from django.db.models import Sum

from ingest import store
from ingest.models import Run
from ingest.trace.rates import Rates
from insights import pipeline
from insights.live.guard import replay as guard_replay
from insights.models import CallSpend, ContextSpend, Finding, ReplayedTrip, Status, StoredLayout
from insights.pipeline import arrivals, catching_up, layouts, pacing, profiles, replay, stretches
from insights.pipeline.lifecycle import set_status
from insights.pipeline.planning import PLAN
from insights.queries import run_costs
from tests.builder import MODEL, RunBuilder
from tests.clock import Clock
from tests.insights.pipeline.samples import NOT_FOUND, looping, report
from tests.stored import emptied, put, work

pytestmark = pytest.mark.django_db
REFUSED = "make: *** No rule to make target 'deploy'.  Stop."


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(arrivals, "LARGE_RUN", 40)
    monkeypatch.setattr(run_costs, "LARGE_RUN", 40)
    monkeypatch.setattr(stretches, "CONTEXT_STEPS", 10)
    return Clock(monkeypatch)


@pytest.fixture
def runs_only(monkeypatch):
    """Leave out the project's turns and the guard's, which take most of a test's time."""
    for name in ("_do", "_settle_the_rest", "replay_soon"):
        monkeypatch.setattr(catching_up, name, lambda *_: None)


@pytest.fixture
def laid_out(monkeypatch):
    """The lengths of the whole runs that are laid out."""
    lengths, layout_of = [], layouts.layout_of
    monkeypatch.setattr(layouts, "layout_of", lambda each: lengths.append(len(each.steps)) or layout_of(each))
    return lengths


def save(builder):
    return store.save(copy.deepcopy(builder.run), store.Origin("runs.jsonl", "imported"))


def follow(builder):
    pipeline.follow_up(save(builder).row)


def reading(builder, count):
    for _ in range(count):
        builder.read(f"{len(builder.run.steps)}.py", f"Text {len(builder.run.steps)}\n" * 20)
    return builder


def large():
    """A large run that has been imported, with a loop at its start."""
    builder = reading(looping("large"), 115)
    pipeline.analyse(save(builder))
    pipeline.refresh()
    return builder


def grow(clock, builder, times, *call):
    """Add these steps, two at a time."""
    for _ in range(times // 2):
        follow(builder.repeat(2, *call) if call else reading(builder, 2))
        clock.wait(1)


def loops():
    return list(Finding.objects.counted().order_by("step").values_list("steps", "waste_usd", "day"))


def spent(model):
    return model.objects.aggregate(usd=Sum("usd"))["usd"]


def derived():
    rows = (model.objects.values() for model in (Finding, CallSpend, ContextSpend, StoredLayout))
    return report(), [sorted(str(row | {"id": 0, "revision": 0}) for row in each) for each in rows]


def test_a_small_run_s_insight_shows_at_once(clock):
    follow(looping("a"))
    assert [each["kind"] for each in report()["insights"]] == ["error-loop"]


@pytest.mark.usefixtures("runs_only")
def test_a_loop_at_the_end_of_a_large_growing_run_shows_with_its_spend_and_the_run_is_not_read(
    clock, laid_out
):
    builder = large()
    before = loops()
    laid_out.clear()
    grow(clock, builder, 6, "cargo publish", "error: no token found", 101)
    grow(clock, builder, 2)
    meanwhile, last_call = loops(), Run.objects.get().modelcalls.latest("number").cost_usd
    assert (laid_out, meanwhile[:1], meanwhile[1][0]) == ([], before, list(range(120, 126)))
    for model in (CallSpend, ContextSpend):
        assert spent(model) == pytest.approx(Run.objects.get().cost_usd - last_call)

    clock.wait(5)
    assert laid_out == [128]
    assert loops()[1] == (meanwhile[1][0], pytest.approx(meanwhile[1][1], rel=0.01), meanwhile[1][2])


@pytest.mark.usefixtures("runs_only")
def test_charging_a_growing_run_again_keeps_its_latest_waste_unless_that_is_a_false_alarm(clock, laid_out):
    grow(clock, large(), 4, "cargo publish", "error: no token found", 101)
    before = loops()
    Finding.objects.update(charged=False)
    pipeline.refresh()
    assert (loops(), laid_out) == (before, [120])
    set_status(Finding.objects.counted().latest("step").insight, Status.FALSE_ALARM)
    assert [usd > 0 for _, usd, _ in loops()] == [True, False]


@pytest.mark.usefixtures("runs_only")
def test_a_run_of_few_steps_and_much_text_is_large_too(clock, client, monkeypatch, laid_out):
    monkeypatch.setattr(arrivals, "LARGE_TEXT", 500)
    builder = reading(RunBuilder("wordy"), 20)
    [row] = put(builder)
    grow(clock, builder, 4, "cargo publish", "error: no token found", 101)
    assert "cargo publish" in client.get(f"/runs/{row.id}/").text
    assert (laid_out, loops()[0][0]) == ([20], [20, 21, 22, 23])


@pytest.mark.usefixtures("runs_only")
def test_a_loop_that_outlasts_the_stretch_is_not_charged_twice(clock):
    builder = large()
    for _ in range(4):
        follow(builder.repeat(6, "cargo publish", "error: no token found", 101))
        clock.wait(1)
    cited = [step for steps, *_ in loops() for step in steps]
    waste = report()["totals"]["waste_usd"]
    pipeline.settle()
    assert len(cited) == len(set(cited)) > 10
    assert waste <= report()["totals"]["waste_usd"]


@pytest.mark.usefixtures("runs_only")
def test_a_large_run_that_never_pauses_is_read_again_when_it_has_grown_by_a_quarter(clock, laid_out):
    builder = large()
    for steps in (29, 1, 10):
        follow(reading(builder, steps))
        clock.wait(1)
    assert laid_out == [120, 150]


def test_a_run_that_grows_while_it_is_analysed_gets_its_results_and_stays_due(clock, monkeypatch, laid_out):
    builder, bill = looping("a"), profiles._bill
    with monkeypatch.context() as busy:
        busy.setattr(profiles, "_bill", lambda *given: save(reading(builder, 1)) and bill(*given))
        follow(builder)
    assert loops()[0][1] > 0
    assert profiles.PROFILE.due() == [Run.objects.get().id]


def test_other_background_work_leaves_a_growing_run_alone_but_for_a_new_price(clock, laid_out):
    follow(reading(large(), 1))
    pipeline.settle_soon()
    work()
    assert laid_out == [120]
    pipeline.set_price(MODEL, dict.fromkeys(Rates.__struct_fields__, 1))
    work()
    assert spent(CallSpend) == pytest.approx(Run.objects.get().cost_usd)


def test_a_backlog_of_replays_rests_while_a_log_grows(clock, monkeypatch):
    monkeypatch.setattr(replay, "_priced", lambda *_: clock.spend(0.5) or [])
    for name in "ab":
        pipeline.analyse(save(looping(name)))
    follow(looping("c"))
    pipeline.settle_soon()
    work()
    assert len(replay.REPLAY.due()) == 2
    clock.now += 3
    work()
    assert len(replay.REPLAY.due()) == 2
    clock.now += 40
    work()
    assert len(replay.REPLAY.due()) == 1
    clock.now += pacing.GROWING_SECONDS
    assert (work(), replay.REPLAY.due()) == ([], [])


@pytest.mark.parametrize("grows", [False, True])
def test_a_long_replay_goes_on_from_turn_to_turn_unless_its_run_has_changed(clock, monkeypatch, grows):
    builder, heard, loop = RunBuilder("long").repeat(12, "make deploy", REFUSED, 2), [], guard_replay._loop
    monkeypatch.setattr(guard_replay, "_loop", lambda *given: heard.append(clock.spend(0.1)) or loop(*given))
    pipeline.analyse(save(builder))
    replay.replay_some(lambda: None)
    first_turn = len(heard)
    assert (first_turn < 6, ReplayedTrip.objects.count()) == (True, 0)
    if grows:
        pipeline.analyse(save(builder.repeat(2, "make deploy", REFUSED, 2)))
    work()
    assert len(heard) == (first_turn + 14 if grows else 12)
    [trip] = guard_replay.replay(builder.run)
    assert list(ReplayedTrip.objects.values_list("step", "repeats")) == [(trip.step, len(trip.repeats))]


def test_a_project_s_plan_waits_for_the_analysis_of_its_very_long_run(clock, monkeypatch):
    monkeypatch.setattr(catching_up, "_DEAR_TO_PLAN", 100)
    grow(clock, large(), 4, "cargo publish", "error: no token found", 101)
    assert PLAN.due() == [Run.objects.get().project_id]
    clock.wait(10)
    assert PLAN.due() == []


@pytest.mark.usefixtures("runs_only")
def test_a_very_long_run_is_not_read_again_in_an_agent_s_pause(clock, monkeypatch, laid_out):
    monkeypatch.setattr(arrivals, "QUIET_STEPS", 15)  # as if it had 24,000 steps
    follow(reading(large(), 1))
    clock.now += 60
    work()
    assert laid_out == [120]
    clock.now += 10
    work()
    assert laid_out == [120, 121]


def test_a_run_that_a_later_turn_changes_is_replayed_again(clock):
    original, fork = looping("a"), looping("a")
    fork.run.source_id = "fork"
    first, _ = put(original, fork)
    Run.objects.filter(id=first.id).update(withdrawn=True)
    pipeline.settle_in_turn()
    clock.wait(1)
    assert (Run.objects.get().model_calls, replay.REPLAY.due()) == (5, [])


def test_a_growing_run_s_page_shows_its_last_step_and_accounts_for_its_whole_cost(clock, client, laid_out):
    follow(large().bash("echo newest", "newest"))
    row = Run.objects.get()
    page = client.get(f"/runs/{row.id}/?step=last")
    steps = client.get(f"/api/v1/runs/{row.id}/steps/?offset=119").json()["results"]
    transcript, later = page.context["section"], row.modelcalls.latest("number").cost_usd
    assert ("echo newest" in page.text, transcript.blocks[-1].cost, laid_out) == (True, "", [120])
    assert page.context["account"].later.cost == f"${later:.4f}"
    assert [each["cost_usd"] is None for each in steps] == [False, True]


def test_a_giant_run_s_steps_are_priced_only_once_it_has_been_analysed(clock, client, monkeypatch):
    monkeypatch.setattr(run_costs, "_MOST_LAID_OUT", 50)
    monkeypatch.setattr(run_costs, "_MOST_PRICED", 100)
    follow(large().bash("echo newest", "newest"))
    address = f"/runs/{Run.objects.get().id}/"
    text = client.get(address).text
    assert ("echo newest" in text, "is very long" in text, "step-cost" in text) == (True, True, False)
    clock.wait(5)
    text = client.get(address).text
    assert ("is very long" in text, "step-cost" in text) == (False, True)


def test_runs_that_are_followed_at_any_pace_end_as_one_import(clock):
    chance = random.Random(1)
    builders = [reading(RunBuilder("a"), 60), RunBuilder("b"), RunBuilder("c")]
    with emptied():
        for builder in builders + chance.choices(builders, [4, 1, 1], k=3):
            builder.repeat(chance.choice([1, 1, 5]), "make deploy", REFUSED, 2)
            builder.bash("python seed.py", NOT_FOUND, 127).bash("uv run python seed.py", "Seeded.")
            follow(reading(builder, chance.randrange(2)))
            clock.wait(chance.choice([0, 1]))
        clock.wait(10)
        assert (work(), replay.REPLAY.due()) == ([], [])
        followed = derived()
    put(*builders)
    assert derived() == followed
