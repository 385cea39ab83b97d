import functools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.pipeline.verdict import Sample, Verdict, interval, verdict

TRIALS = 400
judge = functools.cache(verdict)


def ever(wanted, before_rate, after_rate, runs_before, runs_after, least=0):
    """The share of simulated fixes that get this verdict at any look. There is a look after every run."""
    chance, got = random.Random(1), 0
    for _ in range(TRIALS):
        affected = -1
        while affected < least:
            affected = sum(chance.random() < before_rate for _ in range(runs_before))
        before, since = Sample(affected, runs_before), 0
        for runs in range(1, runs_after + 1):
            since += chance.random() < after_rate
            if judge(before, Sample(since, runs)) is wanted:
                got += 1
                break
    return got / TRIALS


@pytest.mark.parametrize(("rate", "runs_before"), [(0.1, 40), (0.4, 40), (0.4, 8), (0.9, 10)])
def test_with_no_change_it_rarely_says_worked_however_often_it_is_asked(rate, runs_before):
    assert ever(Verdict.WORKED, rate, rate, runs_before, 80, least=3) <= 0.05


def test_a_fall_from_40_to_4_percent_is_mostly_recognised_within_40_runs():
    assert ever(Verdict.WORKED, 0.4, 0.04, 40, 40) >= 0.8


def test_a_fix_that_works_is_rarely_said_to_have_no_effect():
    assert ever(Verdict.NO_EFFECT, 0.4, 0.2, 40, 60) <= 0.05


def test_a_rate_that_stays_high_is_no_effect():
    assert verdict(Sample(32, 40), Sample(31, 40)) is Verdict.NO_EFFECT


@pytest.mark.parametrize("after", [Sample(0, 0), Sample(0, 2), Sample(1, 1)])
def test_a_few_runs_are_too_early(after):
    assert verdict(Sample(16, 40), after) is Verdict.TOO_EARLY


def test_one_sighting_in_a_great_many_runs_proves_nothing():
    assert verdict(Sample(1, 200), Sample(0, 300)) is Verdict.TOO_EARLY


@given(st.integers(0, 5000), st.integers(0, 5000))
def test_the_interval_holds_the_rate_and_narrows_with_more_runs(hits, misses):
    sample = Sample(hits, hits + misses)
    low, high = interval(sample)
    closer_low, closer_high = interval(Sample(hits * 10, sample.runs * 10))
    assert 0 <= low <= closer_low <= sample.rate <= closer_high <= high <= 1
