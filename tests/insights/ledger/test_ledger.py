import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.trace import Kind, Tokens
from insights.ledger.claim import Claim
from insights.ledger.ledger import Amount, BilledCall, BilledStep, Item, Ledger, total
from tests.builder import RATES


def tool(call, result=1000):
    return BilledStep(Kind.TOOL, call, result)


def calls(count):
    return [
        BilledCall(Tokens(cache_read=10_000 * n, cache_write_5m=10_000, output=100), RATES)
        for n in range(count)
    ]


def test_a_wasted_step_pays_its_call_then_one_write_and_a_read_in_each_later_call():
    paid = calls(4)
    [receipt] = Ledger(paid, [tool(n) for n in range(4)], [Claim(steps=(0,))]).receipts
    assert receipt[Item.CALLS] == paid[0].amount
    assert receipt[Item.CARRY] == pytest.approx((3000, 1000 * (3.75e-6 + 2 * 0.3e-6)))


def test_parallel_calls_share_their_model_call_and_a_reply_beside_them_pays_none():
    lines = [BilledStep(Kind.REPLY, 0, 0), tool(0), tool(0)]
    receipts = Ledger(calls(1), lines, [Claim(steps=(1,)), Claim(steps=(0,))]).receipts
    assert receipts == [{Item.CALLS: calls(1)[0].amount.times(0.5)}, {}]


def test_carry_ends_at_a_compaction_and_passes_over_side_calls():
    lines = [tool(0), tool(2), BilledStep(Kind.COMPACTION, None, 0), tool(3)]
    [receipt] = Ledger(calls(4), lines, [Claim(carry=((0, 600),))]).receipts
    assert receipt[Item.CARRY].tokens == 600


def test_a_step_that_two_findings_claim_is_charged_to_the_first():
    first, second = Ledger(calls(3), [tool(n) for n in range(3)], [Claim(steps=(0,))] * 2).receipts
    assert set(first) == {Item.CALLS, Item.CARRY}
    assert second == {}


def test_a_wasted_call_owns_its_tokens_before_a_rebuild_and_a_rebuild_before_carry():
    paid = [BilledCall(Tokens(input=3, cache_write_5m=100_000), RATES)] * 3
    claims = [Claim(carry=((0, 1000),)), Claim(rebuilt=((1, 100_000), (2, 100_000))), Claim(shares=(1,))]
    carry, rebuild, wasted = Ledger(paid, [tool(n) for n in range(3)], claims).receipts
    assert wasted[Item.CALLS] == paid[1].amount
    assert rebuild[Item.REBUILD] == pytest.approx((100_000, 0.345))
    assert carry == {}


def test_a_call_that_left_no_step_is_charged_whole_and_once():
    paid = calls(3)
    receipts = Ledger(paid, [tool(0), tool(2)], [Claim(calls=(1, 2, 9))] * 2).receipts
    assert receipts == [{Item.CALLS: paid[1].amount}, {}]


def test_a_span_costs_the_model_calls_inside_it():
    paid = calls(4)
    cost = Ledger(paid, [tool(n) for n in range(4)], []).cost_of_span(1, 2)
    assert cost == pytest.approx(paid[1].amount.plus(paid[2].amount))


sizes = st.sampled_from([0, 1, 900, 50_000])
numbers = st.lists(st.integers(0, 11), max_size=8).map(tuple)
pairs = st.lists(st.tuples(st.integers(0, 11), sizes), max_size=4).map(tuple)
any_calls = st.lists(
    st.builds(
        BilledCall,
        st.builds(Tokens, *[sizes] * 5),
        st.sampled_from([RATES, None]),
        st.sampled_from([0, 0.01]),
    ),
    min_size=5,
    max_size=5,
)
any_lines = st.lists(
    st.builds(BilledStep, st.sampled_from([*Kind, *[Kind.TOOL] * 5]), st.none() | st.integers(0, 4), sizes),
    max_size=10,
)
any_claims = st.lists(st.builds(Claim, numbers, numbers, pairs, pairs, pairs, numbers), max_size=4)


def waste(ledger):
    return total(amount for receipt in ledger.receipts for amount in receipt.values())


@settings(max_examples=300)
@given(any_calls, any_lines, any_claims)
def test_waste_never_exceeds_spend(paid, lines, claims):
    wasted, spent = waste(Ledger(paid, lines, claims)), total(call.amount for call in paid)
    assert wasted.tokens <= spent.tokens + 1e-6
    assert -1e-12 <= wasted.usd <= spent.usd + 1e-12


@given(any_calls, any_lines, st.lists(st.builds(Claim, numbers, numbers), max_size=4))
def test_no_step_is_charged_twice(paid, lines, claims):
    twice = Ledger(paid, lines, claims + claims)
    assert twice.receipts[len(claims) :] == [{}] * len(claims)
    assert waste(twice) == pytest.approx(waste(Ledger(paid, lines, claims)))


def test_nothing_claimed_is_nothing_charged():
    assert waste(Ledger([], [], [Claim()])) == Amount()
