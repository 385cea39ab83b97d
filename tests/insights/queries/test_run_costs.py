import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.trace.rates import Rates
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.ledger.by_step import by_step
from insights.models import StageRecord, StoredLayout
from insights.pipeline import stored_steps
from insights.pipeline.profiles import PROFILE
from insights.queries import run_costs
from insights.queries.run_costs import RunCosts, costs_of
from tests.builder import MODEL
from tests.insights.ledger.samples import any_run, hand_worked, profile_of
from tests.stored import put


def millionths(costs, steps):
    return [round((costs.of_step(step).usd or 0) * 1e6, 3) for step in range(steps)]


def test_a_step_costs_its_output_its_words_sent_again_and_its_result():
    costs = RunCosts(by_step(profile_of(hand_worked())))
    command = 100 * 15 + (100 + 4000) * (3.75 + 0.3 + 3.75)
    image = 50 * 15 + (50 + 1500) * (3.75 + 3.75)
    assert millionths(costs, 9) == pytest.approx([810, command, image, 3750, 187.5, 1500, 3750, 900, 0])
    assert costs.parts(1)["result"][1:3] == (4000, 3)
    assert costs.costliest(2) == [1, 2]
    assert costs.of_no_step() == {"prefix": pytest.approx((0.0495, 50_000, 0))}
    assert costs.stack(4) == {"prefix": 10_000, "summary": 1000}


def test_a_copied_step_costs_only_what_later_calls_paid_to_send_it():
    costs = RunCosts(by_step(profile_of(hand_worked(), inherited={0, 1, 2})))
    assert millionths(costs, 4) == [100 * 3.75, 4100 * 3.75, 1550 * 3.75, 200 * 3.75]
    assert costs.parts(1)["result"].calls == 1


def test_an_estimate_with_no_price_marks_no_dollars():
    run = hand_worked()
    run.run.calls[2].tokens = None
    run.run.calls[4].estimated = True
    costs = RunCosts(by_step(profile_of(run)))
    assert [step for step in range(8) if costs.of_step(step).estimated_tokens] == [6, 7]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(any_run(), st.integers(0, 3))
def test_steps_and_the_rest_add_up_to_the_run_and_each_stack_to_its_context(run, copied):
    profile = profile_of(run, set(range(copied)))
    costs = RunCosts(by_step(profile))
    steps = [costs.of_step(step) for step in range(len(run.steps))]
    billed = sum(cost.usd or 0 for call, cost in enumerate(profile.costs) if call >= copied)
    for places in ([*steps, *costs.of_no_step().values()], costs.by_source.values()):
        assert sum(each.usd or 0 for each in places) == pytest.approx(billed, abs=1e-9)
        assert all((each.usd or 0) >= 0 and 0 <= each.estimated_tokens <= each.tokens for each in places)
    assert all(sum(costs.stack(send.call).values()) == send.tokens for send in profile.layout.sends)
    dearest = sorted((each.usd for each in steps if each.usd or each.tokens), reverse=True)
    assert [steps[step].usd for step in costs.costliest(3)] == pytest.approx(dearest[:3])


@pytest.mark.django_db
def test_a_long_run_is_priced_again_only_when_it_or_a_price_changes(monkeypatch):
    monkeypatch.setattr(run_costs, "LARGE_RUN", 5)
    builder = hand_worked()
    [run] = put(builder)
    first = costs_of(run, LOCAL)
    assert costs_of(run, LOCAL) is first
    [run] = put(builder.reply("One more thing"))
    assert costs_of(run, LOCAL).of_step(8).usd > first.of_step(8).tokens == 0
    pipeline.set_price(MODEL, dict.fromkeys(Rates.__struct_fields__, 1))
    [run] = put(builder)
    assert millionths(costs_of(run, LOCAL), 2) == [400, 12_400]


@pytest.mark.django_db
@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_very_long_run_is_priced_for_its_page_only_if_its_stored_costs_are_damaged(monkeypatch, is_damaged):
    [run] = put(hand_worked())
    fresh = vars(costs_of(run, LOCAL)) | {"reach": run.step_count}
    monkeypatch.setattr(stored_steps, "FEWEST_STEPS", 5)
    PROFILE.request([run.id])
    pipeline.settle()
    if is_damaged:
        StoredLayout.objects.update(by_step=StoredLayout.objects.get().by_step[:-9])
    else:
        monkeypatch.delattr(run_costs, "by_step")
    assert vars(costs_of(run, LOCAL)) == fresh


@pytest.mark.django_db
def test_a_run_that_the_profile_stage_set_aside_is_not_laid_out_for_a_page(client):
    [run] = put(hand_worked())
    StageRecord.objects.filter(stage="profile").update(error="MemoryError")
    assert costs_of(run, LOCAL) is None
    assert "The profile stage failed" in client.get(f"/runs/{run.id}/?step=1").text
