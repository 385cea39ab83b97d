"""Dollars are worked at $0.30 a million tokens read, $3.75 written, $3 uncached and $15 of output."""

import pytest
from hypothesis import given, settings

from ingest.trace import Tokens
from ingest.trace.pricing import cost_of
from insights.ledger.amounts import Amount, total
from insights.ledger.profile import Payment
from tests.insights.ledger.samples import Talk, any_run, dollars, hand_worked, profile_of, usage


def millionths(amounts):
    return {name: round(usd * 1e6, 3) for name, usd in amounts.items() if usd}


def payments(profile):
    each = [profile.payments(call) for call in range(len(profile.calls))]
    return {name.value: sum(paid[name].usd for paid in each) for name in Payment}


def test_a_hand_worked_run_by_source():
    assert millionths(dollars(profile_of(hand_worked()))) == {
        "prefix": 10_000 * (3.75 + 4 * 0.3),
        "prompt": 100 * (3.75 + 2 * 0.3 + 3.75) + 50 * 3.75,
        "result": 4000 * (3.75 + 0.3 + 3.75) + 1500 * (3.75 + 3.75),
        "own": 100 * (3.75 + 0.3 + 3.75) + 50 * (3.75 + 3.75) + 200 * 3.75,
        "summary": 1000 * 3.75,
        "output": 510 * 15,
    }


def test_a_hand_worked_run_by_payment():
    assert millionths(payments(profile_of(hand_worked()))) == {
        "first": (10_100 + 4100 + 1550 + 250 + 1000) * 3.75,
        "carried": (10_100 + 14_200 + 10_000 + 10_000) * 0.3,
        "rebuilt": 5750 * 3.75,
        "output": 510 * 15,
    }


def test_a_step_costs_its_output_its_words_again_and_its_result():
    by_step = millionths(dollars(profile_of(hand_worked()), lambda segment: segment.step))
    assert by_step[2] == 50 * 15 + (50 + 1500) * (3.75 + 3.75)


def test_a_fork_pays_only_for_carrying_the_history_that_it_copied():
    spent = millionths(dollars(profile_of(hand_worked(), inherited={0, 1, 2})))
    assert (spent["prefix"], spent["result"]) == (10_000 * 2 * 0.3, 5500 * 3.75)


def test_with_no_cache_at_all_the_context_is_carried_at_the_full_price():
    run = Talk().reply("One.", tokens=Tokens(input=10_000)).reply("Two.", tokens=Tokens(input=11_000))
    assert millionths(payments(profile_of(run))) == {"first": 11_000 * 3, "carried": 10_000 * 3}


def test_the_end_of_a_context_that_fills_no_block_of_the_cache_is_no_rebuild():
    run = Talk().reply("One.", tokens=Tokens(input=10_100)).reply("Two.", tokens=Tokens(900, 9984))
    assert payments(profile_of(run))["rebuilt"] == 0


def test_a_fee_is_a_payment_of_its_own_and_counts_as_output():
    run = Talk().reply("Found.", tokens=usage(0, 1000))
    run.run.calls[0].searches = 2
    profile = profile_of(run)
    assert (payments(profile)["fee"], dollars(profile)["output"]) == pytest.approx((0.02, 0.02))


@settings(max_examples=300)
@given(any_run())
def test_each_dollar_has_one_place_and_one_payment(run):
    profile = profile_of(run)
    places = list(profile.places(lambda call: call % 6))
    for group in range(6):
        calls = range(group, len(run.calls), 6)
        spent = (
            sum(profile.calls[call].tokens.total for call in calls),
            sum(cost_of(run.calls[call]).usd or 0 for call in calls),
        )
        paid = [amount for call in calls for amount in profile.payments(call).values()]
        placed = [Amount(*cost) for where, _, *cost in places if where == group]
        assert total(placed) == pytest.approx(spent)
        assert total(paid) == pytest.approx(spent)
        assert min((min(amount) for amount in placed + paid), default=0) >= 0


@given(any_run())
def test_a_segment_costs_what_its_tokens_did_in_each_call_that_sent_it(run):
    profile = profile_of(run)
    expected = {id(segment): 0 for segment in profile.layout.context}
    for send in profile.layout.sends:
        below = 0
        for segment in profile.layout.context:
            if segment.first <= send.call <= segment.last:
                expected[id(segment)] += profile.calls[send.call].stretch(below, below + segment.tokens).usd
                below += segment.tokens
    spent = dollars(profile, id)
    assert {each: spent[each] for each in expected} == pytest.approx(expected)
