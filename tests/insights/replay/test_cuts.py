import pytest

from insights.replay.changes import Avoided, Changes
from insights.replay.savings import HIGH, LOW, saved_at, saving_of
from insights.replay.wording import assumptions_of
from tests.insights.replay.samples import Clean, exactly, history, saving, usd


def one_result(tokens=9900, later=3, tool="Bash", **fields):
    """A large result, which one call writes to the cache and `later` calls read."""
    return Clean(**fields).calls(tokens, tool=tool).grows(*[500] * (later + 1))


def test_what_is_cut_is_neither_written_nor_read():
    assert saving(one_result(), output_limit=1400).high_usd == usd(8500 * (3.75 + 3 * 0.3))


def test_the_low_figure_pays_for_fetching_the_rest_of_a_log():
    chance = (380 / 1400) ** 0.7  # 380 tokens never do
    fetches = chance * 2800 / 1400
    cut = (1 - chance) * 2800 - fetches * 400
    call = (14_300 - cut) * 0.3 + 400 * 15
    assert saving(one_result(4200), output_limit=1400).low_usd == usd(cut * 4.65 - fetches * call)


def test_a_file_is_read_to_its_end_so_that_a_limit_only_adds_calls():
    fetches = 9000 / 3000
    call = (22_100 + fetches * 400) * 0.3 + 400 * 15
    low, high = saving(one_result(12_000, tool="Read"), output_limit=3000)
    assert (low, high) == (usd(-fetches * (400 * 4.65 + call)), usd(9000 * 4.65))


def test_the_low_figure_falls_as_the_limit_gets_tight():
    run = one_result(20_000, later=60)
    lows, highs = zip(*(saving(run, output_limit=limit) for limit in (5000, 1000, 300, 100)), strict=True)
    assert lows[0] > lows[1] > 0 > lows[2] > lows[3]
    assert list(highs) == sorted(highs)


def test_output_that_an_agent_withholds_is_fetched_more_often_than_output_that_it_cuts():
    cut, withheld = (saving(one_result(agent=each), output_limit=4000) for each in ("codex", "claude-code"))
    assert withheld.high_usd == cut.high_usd
    assert withheld.low_usd < cut.low_usd


@pytest.mark.parametrize("changes", [{"output_limit": 9900}, {"output_limit": 1000, "tools": ("Read",)}])
def test_a_limit_that_cuts_no_result_saves_nothing(changes):
    assert saving(one_result(), **changes) == (0, 0)
    assert assumptions_of(history(one_result()), [Changes(**changes)])[-1].startswith("No result is over")


def test_an_image_is_not_cut():
    run = one_result(3000, tool="Read")
    run.run.steps[0].arguments, run.run.steps[0].result = {"file_path": "shot.PNG"}, "[image]"
    assert saving(run, output_limit=1000) == (0, 0)


def test_a_result_that_no_call_sent_saves_nothing():
    assert saving(Clean().calls(100, 9900), output_limit=1000) == exactly(0)


def test_two_limits_cut_a_result_once():
    both = [Changes(output_limit=4000), Changes(output_limit=1400, tools=("Bash",))]
    assert saving_of(history(one_result()), both) == saving(one_result(), output_limit=1400)


def test_a_rule_against_heavy_output_shortens_its_result_and_a_limit_does_not_cut_that_again():
    runs, waste = history(one_result()), [Avoided(0, 0, 0, 1, carry=((0, 8000),))]
    assert [saved_at(end, runs, [], waste) for end in (LOW, HIGH)] == [usd(4000 * 4.65), usd(8000 * 4.65)]
    assert saved_at(HIGH, runs, [Changes(output_limit=5000)], waste) == usd(8000 * 4.65)


def test_a_cut_ends_with_a_real_compaction():
    run = one_result(later=1).compacts(1000).grows(500, 500, 500)
    assert saving(run, output_limit=1400).high_usd == usd(8500 * (3.75 + 0.3))


def test_a_cut_makes_a_rebuild_smaller_and_the_hour_does_not_save_those_tokens_again():
    run = one_result(later=0).lapses(900).grows(500)  # contexts of 10,000, 20,000 and 20,500
    assert saving(run, output_limit=1400).high_usd == usd(8500 * 2 * 3.75)
    real, replayed = (20_000 + 20_500) * 3.75, 12_000 * 6 + 11_500 * 0.3
    assert saving(run, output_limit=1400, cache_ttl="1h").high_usd == usd(real - replayed)


def test_in_the_low_figure_a_context_that_stays_smaller_is_compacted_later():
    def run(tail):
        return Clean().grows(*[20_000] * 7, 500).compacts(2000).grows(*[500] * tail)

    short, long = (saving(run(tail), output_limit=8000) for tail in (2, 150))
    assert short.high_usd == long.high_usd
    assert long.low_usd < short.low_usd
