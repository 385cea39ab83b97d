import random

import pytest

from insights.proving import costs
from insights.proving.force import Force, force_of, largest_prefix, start_of
from insights.proving.outcomes import outcome_of
from insights.replay.changes import Changes
from tests.insights.proving.samples import RATES, bill, promise

SETTINGS = [
    (Changes(compact_at=80_000), {"compact_at": 80_000}),
    (Changes(cache_ttl="1h"), {"hour": True}),
    (Changes(output_limit=1000), {"limit": 1000}),
    (Changes(trim_prefix=20_000), {"prefix": 10_000}),
]


def bills(seed, runs=60, **settings):
    chance = random.Random(seed)
    return [bill(chance, **settings) for _ in range(runs)]


BEFORE = bills(1, 100)


def judge(changes, after):
    return outcome_of(promise(changes, largest_prefix(BEFORE, changes)), BEFORE, after)


@pytest.mark.parametrize(("changes", "settings"), SETTINGS)
def test_a_setting_is_seen_to_be_in_force_and_to_save(changes, settings):
    outcome = judge(changes, bills(2, 200, **settings))
    assert (outcome.force, outcome.worked) == (Force.IN_FORCE, True)


@pytest.mark.parametrize(("changes", "_"), SETTINGS)
@pytest.mark.parametrize("shift", [{}, {"price": 0.2}, {"length": 0.4}])
def test_neither_lower_prices_nor_shorter_runs_pass_for_a_setting(changes, _, shift):
    outcome = judge(changes, bills(2, **shift))
    assert outcome.force is Force.NOT_IN_FORCE
    assert outcome.measured.low < 0 < outcome.measured.high


def test_the_interval_holds_what_the_same_runs_really_saved():
    with_it, without = (sum(line.usd for b in bills(2, hour=h) for line in b.lines) for h in (True, False))
    measured = judge(Changes(cache_ttl="1h"), bills(2, hour=True)).measured
    assert measured.low < 1 - with_it / without < measured.high


def test_few_runs_say_how_many_more_it_takes():
    outcome = judge(Changes(cache_ttl="1h"), bills(2, 3, hour=True))
    assert (outcome.force, outcome.worked, outcome.runs_needed) == (Force.IN_FORCE, False, 5)


def test_too_few_earlier_runs_can_never_show_a_saving():
    outcome = outcome_of(promise(Changes(cache_ttl="1h")), BEFORE[:3], bills(2, hour=True))
    assert (outcome.worked, outcome.runs_needed) == (False, None)


def test_with_no_change_the_interval_rarely_excludes_zero_at_any_look():
    work, chance = [costs.work_of(each, [SETTINGS[0][0]], RATES) for each in bills(3, 300)], random.Random(4)

    def ever(runs):
        table = costs.table_of(runs)
        return any(costs.measure(table[:, :end], 20).low > 0 for end in range(28, 61, 4))

    assert sum(ever(chance.sample(work, 60)) for _ in range(60)) <= 3


@pytest.mark.parametrize(
    ("before", "after", "force"),
    [
        ([False] * 20, [], Force.UNKNOWN),
        ([False] * 20, [False], Force.UNKNOWN),
        ([False] * 20, [False] * 2, Force.NOT_IN_FORCE),
        ([False] * 20, [False, False] + [True] * 6, Force.IN_FORCE),
        ([False] * 20, [True] * 50 + [False] * 6, Force.NOT_IN_FORCE),
        ([False, True, True, True] * 5, [True] * 4, Force.UNKNOWN),
        ([False, True, True, True] * 5, [True] * 12, Force.IN_FORCE),
    ],
)
def test_force_is_judged_against_how_often_earlier_runs_broke_it(before, after, force):
    assert force_of(before, after)[0] is force


def test_a_start_is_found_only_where_runs_change():
    assert start_of([False] * 10 + [None, True, None, True, True]) == 11
    assert start_of([False, True] * 20) is start_of([True] * 9) is start_of([]) is None
