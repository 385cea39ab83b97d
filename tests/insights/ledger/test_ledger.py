import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.trace import ModelCall, Tokens
from insights.ledger.amounts import Amount, total
from insights.ledger.claim import Claim
from insights.ledger.ledger import BilledStep, Item, Ledger
from insights.ledger.profile import Payment
from insights.ledger.segments import Source
from insights.timeline.timeline import Timeline
from tests.builder import MODEL
from tests.insights.ledger.samples import Talk, any_run, profile_of, text, usage


def ledger(run, *claims):
    run = getattr(run, "run", run)
    steps = [BilledStep(step.kind, call) for step, call in zip(run.steps, Timeline(run).call_of, strict=True)]
    return Ledger(profile_of(run), steps, claims)


def commands(count, run=None):
    """Each has a result of 1,000 tokens."""
    run = run or Talk()
    for _ in range(count):
        run.bash("make", text(1000))
    return run


def test_a_wasted_step_pays_its_call_then_one_write_and_a_read_in_each_later_call():
    charged = ledger(commands(4), Claim(steps=(0,)))
    [receipt] = charged.receipts
    assert receipt[Item.CALLS] == charged.calls[0].amount
    assert receipt[Item.CARRY] == pytest.approx((3000, 1000 * (3.75e-6 + 2 * 0.3e-6)))


def test_carry_is_of_the_tokens_that_were_billed():
    run = Talk().bash("make", text(1000), tokens=usage(0, 9000, 20)).reply("So.", tokens=usage(9000, 1520))
    assert ledger(run, Claim(steps=(0,))).receipts[0][Item.CARRY] == pytest.approx((1500, 1500 * 3.75e-6))


def test_parallel_calls_share_their_model_call_and_a_reply_beside_them_pays_none():
    charged = ledger(
        Talk().reply("Both.").also("ls", "").also("pwd", ""), Claim(steps=(1,)), Claim(steps=(0,))
    )
    assert charged.receipts == [{Item.CALLS: charged.calls[0].amount.times(0.5)}, {}]


def test_carry_ends_at_a_compaction_and_passes_over_side_calls():
    run = commands(1)
    run.run.calls.append(ModelCall("title", MODEL, tokens=Tokens(input=12_000), aside=True))
    [receipt] = ledger(commands(1, commands(1, run).compact()), Claim(carry=((0, 600),))).receipts
    assert receipt[Item.CARRY].tokens == 600


def test_a_step_that_two_findings_claim_is_charged_to_the_first():
    first, second = ledger(commands(3), *[Claim(steps=(0,))] * 2).receipts
    assert set(first) == {Item.CALLS, Item.CARRY}
    assert second == {}


def test_a_wasted_call_owns_its_tokens_before_a_rebuild_and_a_rebuild_before_carry():
    run = Talk()
    for context in (98_960, 100_000, 101_040):
        run.bash("make", text(1000), tokens=usage(0, context, 40))
    claims = [Claim(carry=((0, 1000),)), Claim(rebuilt=((1, 100_000), (2, 100_000))), Claim(shares=(1,))]
    charged = ledger(run, *claims)
    carry, rebuild, wasted = charged.receipts
    assert wasted[Item.CALLS] == charged.calls[1].amount
    assert rebuild[Item.REBUILD] == pytest.approx((100_000, 0.345))
    assert carry == {}


def test_a_call_that_left_no_step_is_charged_whole_and_once():
    run = commands(3)
    del run.run.steps[1]
    charged = ledger(run, *[Claim(calls=(1, 2, 9))] * 2)
    assert charged.receipts == [{Item.CALLS: charged.calls[1].amount}, {}]


def test_a_span_costs_the_model_calls_inside_it():
    charged = ledger(commands(4))
    assert charged.cost_of_span(1, 2) == pytest.approx(charged.calls[1].amount.plus(charged.calls[2].amount))


numbers = st.lists(st.integers(0, 13), max_size=8).map(tuple)
pairs = st.lists(st.tuples(st.integers(0, 13), st.sampled_from([0, 1, 900, 50_000])), max_size=4).map(tuple)
any_claims = st.lists(st.builds(Claim, numbers, numbers, pairs, pairs, pairs, numbers), max_size=4)


def waste(charged, *items):
    return total(
        amount for receipt in charged.receipts for item, amount in receipt.items() if item in (items or Item)
    )


@settings(max_examples=300)
@given(any_run(), any_claims)
def test_waste_never_exceeds_the_dollars_that_it_labels(run, claims):
    charged = ledger(run, *claims)
    payments = [charged.profile.payments(call) for call in range(len(run.calls))]
    places = list(charged.profile.places(lambda _: None))
    for items, labelled in (
        ((), [call.amount for call in charged.calls]),
        ((Item.REBUILD,), [paid[Payment.REBUILT] for paid in payments]),
        ((Item.OUTPUT,), [paid[Payment.OUTPUT] for paid in payments]),
        ((Item.CARRY,), [Amount(*cost) for _, each, *cost in places if each.origin.source is Source.RESULT]),
    ):
        wasted, spent = waste(charged, *items), total(labelled)
        assert wasted.tokens <= spent.tokens + 1e-6
        assert -1e-12 <= wasted.usd <= spent.usd + 1e-12


@given(any_run(), st.lists(st.builds(Claim, numbers, numbers), max_size=4))
def test_no_step_is_charged_twice(run, claims):
    twice = ledger(run, *claims, *claims)
    assert twice.receipts[len(claims) :] == [{}] * len(claims)
    assert waste(twice) == pytest.approx(waste(ledger(run, *claims)))


def test_nothing_claimed_is_nothing_charged():
    assert waste(ledger(Talk(), Claim())) == Amount()
