import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.live import echo_score, echo_signal, echo_verdict, repeat_coverage


def test_the_score_is_the_share_of_distinct_ngrams_that_recur():
    tokens = ["a", "b", "a", "b", "c"]
    assert echo_score(tokens) == 1 / 3
    assert echo_score(tokens, n=1) == 2 / 3
    assert echo_score(tokens, n=6) == echo_score([]) == 0
    assert echo_score(np.array([7, 8, 7, 8, 9])) == 1 / 3


def test_the_signal_is_the_mean_score():
    assert echo_signal([[1, 1, 1], [1, 2, 3], [], [5]]) == 0.25
    assert echo_signal([]) == 0


def test_verdicts_change_at_their_thresholds():
    verdicts = [echo_verdict(signal) for signal in (0, 0.299, 0.3, 0.599, 0.6, 1)]
    assert verdicts == ["OK", "OK", "WARN", "WARN", "TRAP", "TRAP"]


def test_coverage_sees_the_late_collapse_that_the_score_misses():
    tokens = [*range(10, 110), *[1, 2, 3, 4] * 500]
    assert echo_score(tokens) < 0.05
    assert repeat_coverage(tokens) > 0.9
    assert repeat_coverage(list(range(100))) == repeat_coverage([]) == 0


@given(st.lists(st.integers(0, 3), max_size=60), st.integers(1, 32))
def test_words_and_ids_score_as_the_definition_says(ids, n):
    grams = [tuple(ids[i : i + n]) for i in range(len(ids) - n + 1)]
    expected = len({gram for gram in grams if grams.count(gram) > 1}) / len(set(grams)) if grams else 0
    assert echo_score(ids, n) == echo_score(list(map(str, ids)), n) == expected
    assert 0 <= repeat_coverage(ids) <= 1


@pytest.mark.parametrize(
    ("function", "arguments", "error", "names"),
    [
        (echo_score, ["a b a b"], TypeError, "tokens"),
        (echo_score, [["a", 1]], TypeError, "int and str"),
        (echo_score, [[True, False]], TypeError, "bool"),
        (echo_score, [[1.5]], TypeError, "float"),
        (echo_score, [[0] * 1_000_001], ValueError, "1,000,000"),
        (echo_score, [[1], 0], ValueError, "1 to 32"),
        (echo_score, [[1], 33], ValueError, "1 to 32"),
        (echo_score, [[1], True], TypeError, "whole number"),
        (echo_signal, [["a b"]], TypeError, "not str"),
        (echo_signal, [[[]] * 100_001], ValueError, "100,000"),
        (echo_signal, [[], 0], ValueError, "1 to 32"),
        (echo_verdict, [1.1], ValueError, "0 to 1"),
        (echo_verdict, [float("nan")], ValueError, "0 to 1"),
        (echo_verdict, [True], TypeError, "number"),
        (repeat_coverage, ["text"], TypeError, "tokens"),
    ],
)
def test_bad_input_is_refused_by_name(function, arguments, error, names):
    with pytest.raises(error, match=names):
        function(*arguments)


def test_the_library_loads_no_django_or_torch():
    script = """import sys
from insights.live import *
Breaker().observe("text", 1, "result")
print({"django", "torch", "transformers", "numpy"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
