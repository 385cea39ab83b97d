import json
import math

import pytest

from insights.live import PatternTracker


def tracked(tools, **settings):
    tracker = PatternTracker(**settings)
    for tool in tools:
        tracker.record(tool, tool != "x", 30 if tool == "x" else 0)
    return tracker


def test_a_sequence_seen_twice_is_a_pattern_with_figures_for_each_call():
    [pattern] = tracked("abxabx").patterns()
    assert (pattern.steps, pattern.frequency, pattern.mean_duration_ms) == (("a", "b", "x"), 2, 10)
    assert pattern.success_rate == pytest.approx(2 / 3)
    assert pattern.confidence == pytest.approx(2 / 3 * 0.2)
    assert pattern.id == tracked("qabxabxabx").patterns()[0].id


def test_windows_overlap_and_patterns_rank_by_confidence():
    found = tracked("xxxxxxaaaa", length=2).patterns()
    assert [(each.steps, each.frequency) for each in found] == [(("a", "a"), 3), (("x", "x"), 5)]


def test_a_pattern_goes_when_its_calls_have_left_the_last_500():
    tracker = tracked("abcabc" + "d" * 500)
    assert [each.steps for each in tracker.patterns()] == [("d", "d", "d")]
    assert tracker.features().call_count == 500


def test_the_export_holds_counts_patterns_and_features():
    export = json.loads(tracked("abxabx").to_json())
    assert (export["event_count"], export["pattern_count"]) == (6, 1)
    assert export["patterns"][0]["steps"] == ["a", "b", "x"]
    assert export["features"] == pytest.approx(
        {
            "call_count": 6,
            "success_rate": 2 / 3,
            "mean_duration_ms": 10,
            "distinct_tools": 3,
            "pattern_density": 1 / 6,
        }
    )


def test_a_reset_leaves_it_as_new():
    tracker = tracked("abc" * 10)
    tracker.reset()
    assert tracker.to_json() == PatternTracker().to_json()


@pytest.mark.parametrize(
    "event",
    [("", True, 1), (1, True, 1), ("a", 1, 1), ("a", True, -1), ("a", True, math.nan), ("a", True, True)],
)
def test_a_bad_event_is_refused_and_not_kept(event):
    tracker = PatternTracker()
    with pytest.raises((TypeError, ValueError), match="must"):
        tracker.record(*event)
    assert tracker.features().call_count == 0


@pytest.mark.parametrize("length", [0, 500, True, 2.5])
def test_a_bad_length_is_refused(length):
    with pytest.raises((TypeError, ValueError), match="length"):
        PatternTracker(length)
