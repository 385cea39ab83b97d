import pytest

from insights.replay.changes import Changes
from insights.replay.savings import saving_of
from tests.builder import MODEL
from tests.insights.replay.samples import Clean, exactly, history, saving, usd

HAIKU, OPUS = "claude-haiku-4-5", "claude-opus-4-5"  # a third and five thirds of the price, at any size
COST = 31_000 * 3.75 + 40_000 * 0.3 + 300 * 15


def three_calls(**fields):
    """Contexts of 10,000, 30,000 and 31,000, which cost `COST`."""
    return Clean(**fields).grows(20_000, 1000, 1000)


def test_trimmed_tokens_are_written_once_and_then_read():
    assert saving(three_calls(), trim_prefix=2000) == exactly(2000 * (3.75 + 2 * 0.3))


def test_trimmed_tokens_are_written_again_in_a_rebuild():
    run = three_calls().lapses(900).grows(1000)
    assert saving(run, trim_prefix=2000) == exactly(2000 * (2 * 3.75 + 2 * 0.3))


def test_no_more_is_trimmed_than_the_prefix_has_above_its_floor():
    assert saving(three_calls(), trim_prefix=25_000) == exactly(10_000 * 4.35)
    assert saving(three_calls(), trim_prefix=25_000, prefix_floor=9000) == exactly(1000 * 4.35)


def test_added_tokens_are_a_loss():
    assert saving(three_calls(), trim_prefix=-500) == exactly(-500 * 4.35)


def test_a_prefix_that_is_partly_cached_gives_a_range():
    run = Clean()
    run.held = 6000
    assert saving(run.grows(1000, 1000), trim_prefix=2000) == (usd(2000 * 0.6), usd(2000 * (3.75 + 0.3)))


def test_a_trim_can_take_a_call_below_the_long_context_price():
    run = Clean().grows(191_000, 1000)  # its second call has 201,000
    real = 10_000 * 0.6 + 191_000 * 7.5 + 100 * 22.5
    replayed = 8000 * 0.3 + 191_000 * 3.75 + 100 * 15
    assert saving(run, trim_prefix=2000) == exactly(2000 * 3.75 + real - replayed)


def test_a_cheaper_model_saves_and_a_dearer_one_loses():
    assert saving(three_calls(), model=HAIKU) == exactly(COST * 2 / 3)
    assert saving(three_calls(), model=OPUS) == exactly(-COST * 2 / 3)


@pytest.mark.parametrize("name", [MODEL, f"{MODEL}-20250929", "no-such-model"])
def test_the_same_model_or_an_unknown_one_saves_nothing(name):
    assert saving(three_calls(), model=name) == (0, 0)


def test_another_model_has_its_own_long_context_price():
    run = Clean(model=OPUS).grows(240_000, 1000)
    first = 10_000 * (6.25 - 3.75) + 100 * (25 - 15)
    second = 10_000 * (0.5 - 0.6) + 240_000 * (6.25 - 7.5) + 100 * (25 - 22.5)
    assert saving(run, model=MODEL) == exactly(first + second)


def test_a_model_for_subagents_leaves_the_main_conversation_alone():
    main, child = three_calls(), three_calls(parent_id="main")
    assert saving(main, child, model=HAIKU, subagents=True) == exactly(COST * 2 / 3)
    assert saving(main, model=HAIKU, subagents=True) == (0, 0)


def test_a_model_for_subagents_comes_before_one_for_all():
    runs = history(three_calls(), three_calls(parent_id="main"), three_calls(parent_id="main"))
    changes = [Changes(model=OPUS), Changes(model=HAIKU, subagents=True)]
    assert saving_of(runs, changes) == exactly(COST * (-2 / 3 + 2 * 2 / 3))


def test_trimmed_tokens_are_not_saved_again_by_a_cheaper_model():
    assert saving(three_calls(), trim_prefix=2000, model=HAIKU) == exactly(COST - (COST - 2000 * 4.35) / 3)


def test_a_recorded_cost_sets_the_price_of_what_is_trimmed():
    run = three_calls()
    for call, line in zip(run.run.calls, history(three_calls()).bills[0].lines, strict=True):
        call.recorded_cost = line.usd / 2
    assert saving(run, trim_prefix=2000) == exactly(2000 * 4.35 / 2)
    assert saving(run, model=MODEL) == (0, 0)
    assert saving(run, model=HAIKU) == exactly(COST / 2 - COST / 3)
