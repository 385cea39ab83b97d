import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.trace import Outcome
from insights.timeline.patterns import Event, count_sequences, joined, rank, summarise, totals_of
from tests.builder import RunBuilder


def summary(names, failing="", seconds=2.0):
    builder = RunBuilder()
    for name in names:
        builder.tool(name, {}, "", Outcome.ERROR if name in failing else Outcome.OK, seconds)
    return summarise(builder.timeline())


def combine(summaries):
    return rank(totals_of(summaries).sequences)


def test_a_sequence_seen_twice_is_a_pattern_with_figures_for_each_call():
    [pattern] = combine([summary("abcabc", failing="c")])
    assert (pattern.steps, pattern.frequency, pattern.mean_duration_ms) == (("a", "b", "c"), 2, 2000)
    assert (pattern.success_rate, pattern.confidence) == pytest.approx((2 / 3, 2 / 3 * 0.2))


def test_sightings_add_up_across_runs_under_one_id():
    [across], [within] = combine([summary("abc"), summary("xabc")]), combine([summary("abcabc")])
    assert (across.id, across.runs) == (within.id, 2)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.text("ab", min_size=1, max_size=6), st.floats(0, 1e6)), max_size=8),
    st.integers(0, 8),
)
def test_joined_totals_are_to_the_last_digit_those_of_all_their_runs(runs, cut):
    summaries = [summary(names, "b", seconds) for names, seconds in runs]
    whole, parts = totals_of(summaries), joined([totals_of(summaries[:cut]), totals_of(summaries[cut:])])
    assert (rank(parts.sequences), parts.features()) == (rank(whole.sequences), whole.features())


def test_patterns_rank_by_confidence():
    patterns = combine([summary("abc", failing="abc")] * 12 + [summary("xyz")] * 2)
    assert [pattern.steps[0] for pattern in patterns] == ["x", "a"]


def test_features_keep_large_counts_apart_and_unknown_time_unknown():
    small, large = summary("a" * 10).features, summary("a" * 500, seconds=None).features
    assert (small.call_count, small.distinct_tools, small.pattern_density) == (10, 1, 0.1)
    assert small.scaled()["call_count"] < large.scaled()["call_count"]
    assert large.mean_duration_ms is None


def test_a_run_whose_only_call_was_declined_has_no_summary():
    assert summarise(RunBuilder().tool("a", {}, "", Outcome.DECLINED).timeline()) is None


@given(st.text("abc"), st.integers(1, 5))
def test_every_window_is_counted_once(names, length):
    sightings = count_sequences([Event(name, False, None) for name in names], length)
    assert sum(each.frequency for each in sightings) == max(len(names) - length + 1, 0)
