import pytest

from ingest.trace import ModelCall, Tokens
from tests.builder import MODEL
from tests.insights.replay.samples import Clean, exactly, history, saving, usd

HOUR = "cache_write_1h"


def paused(seconds):
    """Contexts of 10,000, 30,000, 31,000 and 32,000. The cache has lapsed at the third."""
    return Clean().grows(20_000, 1000).lapses(seconds).grows(1000, 1000)


def test_the_hour_saves_a_rebuild_and_pays_more_for_every_write():
    real = (10_000 + 20_000 + 31_000 + 1000) * 3.75
    replayed = 32_000 * 6 + 30_000 * 0.3
    assert saving(paused(900), cache_ttl="1h") == exactly(real - replayed)


def test_the_hour_is_a_loss_without_pauses():
    assert saving(Clean().grows(20_000, 1000, 1000), cache_ttl="1h") == exactly(31_000 * (3.75 - 6))


@pytest.mark.parametrize("seconds", [100, 4000])
def test_the_hour_does_not_save_a_cache_that_had_not_expired_or_expires_all_the_same(seconds):
    assert saving(paused(seconds), cache_ttl="1h") == exactly(62_000 * (3.75 - 6))


def test_the_hour_does_not_carry_a_cache_to_another_model():
    run = Clean().grows(20_000, 1000).lapses(900)
    run.model = "claude-sonnet-4-6"
    assert saving(run.grows(1000, 1000), cache_ttl="1h") == exactly(62_000 * (3.75 - 6))


def test_five_minutes_pay_less_for_every_write():
    assert saving(Clean(HOUR).grows(20_000, 1000, 1000), cache_ttl="5m") == exactly(31_000 * (6 - 3.75))


def test_five_minutes_lose_the_cache_in_a_pause():
    run = Clean(HOUR).grows(20_000, 1000).wait(900).grows(1000, 1000)
    real = 32_000 * 6 + 30_000 * 0.3
    assert saving(run, cache_ttl="5m") == exactly(real - 62_000 * 3.75)


def test_a_pause_of_just_over_five_minutes_may_keep_the_cache():
    run = Clean(HOUR).grows(20_000, 1000).wait(320).grows(1000, 1000)
    writes = 32_000 * (6 - 3.75)
    assert saving(run, cache_ttl="5m") == (usd(writes - 30_000 * (3.75 - 0.3)), usd(writes))


def test_a_call_that_warms_the_cache_shortens_a_pause():
    run = Clean(HOUR).grows(20_000, 1000).wait(250)
    run.run.calls.append(ModelCall("warm", MODEL, run.now, Tokens(cache_read=30_000, output=1), aside=True))
    assert saving(run.wait(250).grows(1000, 1000), cache_ttl="5m") == exactly(32_000 * (6 - 3.75))


def test_the_lifetime_that_is_in_use_saves_nothing():
    assert saving(paused(900), cache_ttl="5m") == (0, 0)
    assert saving(
        Clean(HOUR).grows(20_000).wait(900).grows(1000).lapses(4000).grows(1000), cache_ttl="1h"
    ) == (0, 0)


@pytest.mark.parametrize("ttl", ["5m", "1h"])
@pytest.mark.parametrize(("model", "bucket"), [("gpt-5", "input"), ("gpt-5.6-sol", "cache_write_5m")])
def test_a_provider_with_one_lifetime_is_not_touched(ttl, model, bucket):
    run = Clean(bucket, model).grows(20_000).wait(900).grows(1000).lapses(1200).grows(1000)
    assert saving(run, cache_ttl=ttl) == (0, 0)


def test_the_low_figure_misses_a_living_cache_more_often_than_the_runs_did():
    stray = Clean(HOUR).grows(20_000)
    for number in range(40):
        (stray.lapses if number % 10 == 0 else stray.wait)(600).grows(1000)
    misses = history(stray).assumed["test-agent"][0].misses
    assert 0.1 < misses < 0.3
    low, high = saving(stray, paused(900), cache_ttl="1h")
    assert high - low == usd(misses * 30_000 * (6 - 0.3))
