import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.live import Breaker
from insights.live.breaker import MAX_LINES, MAX_TEXT, dump_state, load_state

AGAIN = "Let me look for the settings file once more."
OTHER = "All twelve tests pass, so I will commit."


def repeat(breaker, times, text=AGAIN, tokens=500, **fields):
    return [breaker.observe(text, tokens, **fields) for _ in range(times)]


def test_it_trips_on_the_third_repeat():
    seen = repeat(Breaker(), 4)
    assert [each.verdict for each in seen] == ["progressing", "suspicious", "suspicious", "tripped"]
    assert [each.delta for each in seen] == [1, 0, 0, 0]
    assert [each.action for each in seen] == [None, None, None, "reject"]
    assert (seen[-1].streak, seen[-1].tokens) == (3, 2000)


def test_a_cheap_loop_trips_only_once_it_has_used_the_tokens():
    assert [each.verdict for each in repeat(Breaker(), 10, tokens=100)[-2:]] == ["suspicious", "tripped"]


def test_a_rewording_grows_the_streak_and_another_sentence_clears_it():
    breaker = Breaker()
    texts = [AGAIN, "Now let me look for the settings file once again.", OTHER]
    assert [breaker.observe(text, 1).streak for text in texts] == [0, 1, 0]


@pytest.mark.parametrize("action", ["reject", "abort"])
def test_it_keeps_judging_when_open_and_closes_only_on_reset(action):
    breaker = Breaker(action=action)
    assert repeat(breaker, 4)[-1].action == action
    assert breaker.observe(OTHER, 1).verdict == "progressing"
    assert breaker.is_open
    breaker.reset()
    assert not breaker.is_open
    assert breaker.observe(AGAIN, 5)[:4] == ("progressing", 1, 0, 5)


def test_inject_says_what_is_repeated_and_then_resets():
    breaker = Breaker(action="inject")
    *_, trip, after = repeat(breaker, 5)
    assert (trip.verdict, trip.action, trip.tokens) == ("tripped", "inject", 2000)
    assert AGAIN in trip.message
    assert (after.delta, after.tokens, breaker.is_open) == (1, 500, False)


@pytest.mark.parametrize(("history", "trips"), [(64, True), (2, True), (1, False)])
def test_a_cycle_is_caught_when_the_history_reaches_round_it(history, trips):
    breaker = Breaker(history=history)
    for text in [AGAIN, OTHER] * 4:
        breaker.observe(text, 500)
    assert breaker.is_open is trips


def test_empty_text_is_skipped():
    breaker = Breaker()
    repeat(breaker, 2)
    assert {each.streak for each in repeat(breaker, 5, " \n")} == {1}
    assert breaker.observe(AGAIN, 1).streak == 2


def test_a_new_result_a_new_place_and_a_change_are_progress():
    breaker = Breaker()
    for i in range(6):
        assert breaker.observe("check the job", 500, f"{i} of 9 done").streak == 0
    for folder in ["api", "web", "jobs", "docs"]:
        assert breaker.observe(f"grep -r retry_budget src/{folder}", 500, "").streak == 0
    assert {each.streak for each in repeat(breaker, 6, result="Updated.", changed=True)} == {0}


def test_a_result_that_differs_only_in_its_clock_is_not():
    breaker = Breaker()
    assert [breaker.observe(AGAIN, 500, f"10:00:0{i} not found").streak for i in range(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("text", "result", "trips"),
    [
        ('post_note("The lift is out")', '{{"note_id": {n}}}', True),
        ("get_mission()", "Blocked on review. Tokens used: {n}", True),
        ('post_note("The lift is out on floor {n}")', '{{"note_id": {n}}}', False),
        ("next_ticket()", "Nothing urgent in ticket {n}", False),
        ("get_export()", "Rows written: {n}", False),
    ],
)
def test_nor_is_one_that_differs_only_in_an_id_or_a_counter(text, result, trips):
    breaker = Breaker()
    for n in range(40, 44):
        breaker.observe(text.format(n=n), 400, result.format(n=n))
    assert breaker.is_open is trips


def test_a_result_too_long_to_remember_is_still_known_again():
    result = "\n".join(f"row {i}" for i in range(MAX_LINES + 50))
    assert [each.streak for each in repeat(Breaker(), 3, result=result)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("nearest", "delta"), [(0.9, 0.1), (7, 0), (-7, 1), (-0.5, 1), (math.nan, 1), (math.inf, 1), (None, 1)]
)
def test_a_supplied_similarity_can_only_lower_delta(nearest, delta):
    assert Breaker().observe_vector([1, 0], 1, nearest).delta == pytest.approx(delta)


@pytest.mark.parametrize("vector", [[0, 0], [math.nan, 1], [math.inf, 1]])
def test_a_vector_with_no_direction_is_a_repeat_and_is_not_kept(vector):
    breaker = Breaker(history=1)
    breaker.observe_vector([1, 0], 1)
    assert breaker.observe_vector(vector, 1).streak == 1
    assert breaker.observe_vector(np.array([-3.0, 0]), 1).delta == 2


def test_a_function_or_a_model_can_embed():
    class Model:
        def encode(self, text):
            return np.ones(3, dtype=np.float32)

    for embedder in (Model(), Model().encode):
        breaker = Breaker(embedder=embedder)
        assert [breaker.observe(text, 1).streak for text in (AGAIN, OTHER)] == [0, 1]


def test_threads_lose_no_step():
    breaker = Breaker()
    with ThreadPoolExecutor(8) as pool:
        streaks = list(pool.map(lambda _: breaker.observe_vector([1, 2], 1).streak, range(2000)))
    assert sorted(streaks) == list(range(2000))


def test_its_state_stops_growing():
    breaker = Breaker(history=4)
    sizes = []
    for step in range(12):
        breaker.observe(AGAIN, 1, "\n".join(f"row {step} {i}" for i in range(MAX_LINES // 4)))
        sizes.append(len(dump_state(breaker)))
    assert sizes[-1] < 1.05 * sizes[4]


@given(
    st.lists(st.tuples(st.sampled_from([AGAIN, OTHER, ""]), st.sampled_from([None, "a", "b"])), max_size=12)
)
def test_a_breaker_loaded_at_each_step_agrees_with_one_that_stayed(steps):
    stayed = Breaker()
    state = dump_state(Breaker())
    for text, result in steps:
        loaded = Breaker()
        load_state(loaded, state)
        assert loaded.observe(text, 400, result) == pytest.approx(stayed.observe(text, 400, result), abs=1e-6)
        assert loaded.is_open == stayed.is_open
        state = dump_state(loaded)


def test_a_damaged_state_is_refused():
    with pytest.raises(ValueError, match="not the state"):
        load_state(Breaker(), dump_state(Breaker())[:-3])


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("epsilon", math.nan, ValueError),
        ("epsilon", "0.3", TypeError),
        ("window", 0, ValueError),
        ("window", True, TypeError),
        ("min_tokens", -1, ValueError),
        ("history", 10**6, ValueError),
        ("action", "ignore", ValueError),
        ("embedder", "a-model-name", TypeError),
        ("windows", 3, TypeError),
    ],
)
def test_a_bad_or_unknown_setting_is_refused_by_name(name, value, error):
    with pytest.raises(error, match=name):
        Breaker(**{name: value})


@pytest.mark.parametrize(
    "misuse",
    [
        lambda breaker: breaker.observe(None, 1),
        lambda breaker: breaker.observe("a" * (MAX_TEXT + 1), 1),
        lambda breaker: breaker.observe("a", True),
        lambda breaker: breaker.observe("a", math.nan),
        lambda breaker: breaker.observe("a", 1, result={}),
        lambda breaker: breaker.observe_vector([1, 0], -1),
        lambda breaker: breaker.observe_vector([], 1),
        lambda breaker: breaker.observe_vector([1, "0"], 1),
        lambda breaker: breaker.observe_vector([1, 0, 0], 1),
        lambda breaker: breaker.observe_vector([1, 0], 1, nearest=True),
    ],
)
def test_a_bad_step_is_refused_and_changes_nothing(misuse):
    breaker = Breaker()
    breaker.observe_vector([1, 0], 1)
    before = dump_state(breaker)
    with pytest.raises((TypeError, ValueError), match="must"):
        misuse(breaker)
    assert dump_state(breaker) == before
