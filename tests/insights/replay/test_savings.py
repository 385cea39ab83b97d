from itertools import product
from math import isfinite
from unittest.mock import Mock, patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insights.replay.assumptions import OBEYED
from insights.replay.changes import Avoided, Changes
from insights.replay.conversation import savings_under
from insights.replay.history import History
from insights.replay.savings import HIGH, LOW, replay, saving_of
from insights.replay.wording import assumptions_of
from tests.builder import MODEL
from tests.insights.ledger.samples import any_run
from tests.insights.replay.samples import Clean, bill, exactly, history, saving, savings_by_call

TRIM = [Changes(trim_prefix=1000)]
ALL = {"compact_at": 15_000, "cache_ttl": "1h", "trim_prefix": 1000, "output_limit": 500, "model": MODEL}


def four_calls(**fields):
    return Clean(**fields).grows(5000, 5000, 5000, 5000)


def test_calls_that_a_fork_copied_save_nothing_there():
    assert saving_of(History({0: bill(four_calls(), {0, 1})}), TRIM) == exactly(2 * 1000 * 0.3)


def test_a_result_from_before_the_period_is_saved_in_the_calls_of_the_period():
    run = Clean().calls(9000).grows(500, 500, 500, 500)
    period = history(run, start=run.run.calls[2].at, end=run.run.calls[4].at)
    assert saving_of(period, [Changes(output_limit=1000)]).high_usd == pytest.approx(2 * 8000 * 0.3e-6)


def test_a_run_of_a_sample_stands_for_others():
    assert saving_of(history(four_calls(), four_calls(), weights={1: 3}), TRIM) == exactly(4 * 1000 * 4.65)


def test_a_change_for_one_agent_leaves_the_others_alone():
    runs = four_calls(agent="codex"), four_calls(agent="claude-code")
    assert saving(*runs, trim_prefix=1000, agent="codex") == exactly(1000 * 4.65)


def test_calls_with_no_price_or_no_usage_save_nothing():
    unmeasured = four_calls()
    for call in unmeasured.run.calls:
        call.tokens = None
    assert saving(four_calls(model="no-such-model"), unmeasured, **ALL) == (0, 0)
    assert saving(**ALL) == (0, 0)


def test_a_call_with_no_usage_does_not_spoil_the_others():
    run = four_calls()
    run.run.calls[2].tokens = None
    assert saving(run, trim_prefix=1000) == exactly(1000 * (3.75 + 2 * 0.3))


def test_a_fork_is_spared_no_more_than_it_paid():
    run = Clean().grows(150_000, 1000).compacts(1000).grows(1000)
    fork = History({0: bill(run, {0, 1})})
    assert saving_of(fork, [Changes(compact_at=100_000)]).high_usd == pytest.approx(
        fork.bills[0].lines[2].usd
    )


def test_waste_costs_less_on_a_cheaper_model():
    replayed = replay(history(four_calls()), [Changes(model="claude-haiku-4-5")], LOW)
    assert replayed.prevented([Avoided(0, 1, 2, 0.9)]) == pytest.approx(0.3 * OBEYED[replayed.end])


_SIZES = st.sampled_from([1, 800, 11_000, 60_000, 150_000])
_CHANGES = st.builds(
    Changes,
    compact_at=st.none() | _SIZES,
    cache_ttl=st.sampled_from([None, "5m", "1h"]),
    trim_prefix=st.sampled_from([0, 0, -300, 2000, 10**6]),
    output_limit=st.none() | _SIZES,
    model=st.sampled_from([None, None, "claude-haiku-4-5", "gpt-5"]),
)


@st.composite
def clean_runs(draw):
    run = Clean(draw(st.sampled_from(["input", "cache_write_5m", "cache_write_1h"])))
    events = st.sampled_from([(run.grows, 900), (run.grows, 45_000), (run.wait, 600), (run.lapses, 5000)])
    for event, size in draw(st.lists(events | st.just((run.compacts, 2000)), max_size=10)):
        event(size).grows(300)
    return run


@settings(max_examples=80)
@given(any_run() | clean_runs(), st.lists(_CHANGES, min_size=1, max_size=2), st.sets(st.integers(0, 3)))
def test_a_saving_is_finite_and_never_more_than_the_spend(run, changes, inherited):
    runs = History({0: bill(run, inherited)})
    low, high = saving_of(runs, changes)
    assert isfinite(low)
    assert low <= high <= sum(line.usd for _, line in runs.lines()) + 1e-6
    assert assumptions_of(runs, changes)


@settings(max_examples=25)
@given(any_run() | clean_runs())
def test_changes_that_touch_nothing_touch_no_call(run):
    runs = history(run)
    idle = [Changes(compact_at=max(runs.bills[0].peak, 1), output_limit=10**7, model="no-such-model")]
    assert replay(runs, idle, LOW).by_run() == replay(runs, idle, HIGH).by_run() == {}


@settings(max_examples=25)
@given(clean_runs(), st.integers(1, 50_000), st.integers(1, 50_000))
def test_trimming_more_saves_no_less(run, some, more):
    assert 0 <= saving(run, trim_prefix=some).low_usd <= saving(run, trim_prefix=some + more).low_usd


def test_changes_with_the_same_effect_on_a_run_replay_it_once(monkeypatch):
    walk = Mock(wraps=savings_under)
    monkeypatch.setattr("insights.replay.history.savings_under", walk)
    runs = history(four_calls(), four_calls(agent="codex"))
    alone = saving_of(runs, TRIM)
    assert saving_of(runs, [*TRIM, Changes(output_limit=9000)]) == alone  # no result is that large
    assert walk.call_count == 4  # two runs at two ends
    assert saving_of(runs, [*TRIM, Changes(output_limit=500, agent="codex")]) != alone
    assert walk.call_count == 6


def test_a_replay_that_assumes_nothing_serves_both_ends(monkeypatch):
    walk = Mock(wraps=savings_under)
    monkeypatch.setattr("insights.replay.history.savings_under", walk)
    low, high = saving_of(history(four_calls()), [Changes(cache_ttl="1h")])
    assert (walk.call_count, low) == (1, high)


@settings(max_examples=25)
@given(any_run(), st.lists(st.sets(st.sampled_from(list(ALL))), max_size=5), st.sampled_from([10, 10**6]))
def test_a_replay_does_not_depend_on_those_before_it(run, trials, remembered):
    shared = history(run)
    with patch("insights.replay.history._MOST_REMEMBERED", remembered):
        for names, end in product(trials * 2, (LOW, HIGH)):
            changes = [Changes(**{name: ALL[name]}) for name in sorted(names)]
            alone = savings_by_call(bill(run), changes, shared.assumed[run.agent][end], shared.list_rates)
            assert list(replay(shared, changes, end).by_call.get(0, ())) == alone
