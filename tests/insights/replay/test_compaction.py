import pytest
from msgspec.structs import replace

from insights.replay.assumptions import Compacting, ends_for
from insights.replay.changes import Changes
from insights.replay.savings import saving_of
from insights.replay.wording import assumptions_of
from tests.insights.replay.samples import Clean, bill, history, saving, savings_by_call, usd

# A compaction leaves 10,000 + 5,000 tokens, and 3,000 are read again in 2 calls. Its summary writes 2,000.
KNOWN = replace(ends_for("test-agent", [])[1], compacting=Compacting(5000, 1600, 1, 3000, 2), written=2000)


def by_call(run, assumed=KNOWN, **changes):
    runs = history(run)
    return savings_by_call(runs.bills[0], [Changes(**changes)], assumed, runs.list_rates)


def long_run(later=2, **fields):
    """Contexts of 10,000, 60,000 and 110,000, and then 1,000 more in each later call."""
    return Clean(**fields).grows(50_000, 50_000, *[1000] * (later + 1))


def compacted(reread=0, **fields):
    """A run that grows by 1,000 a call, and by `reread` more after its compaction."""
    return Clean(**fields).grows(60_000, *[1000] * 24).compacts(4000).grows(1000 + reread, *[1000] * 21)


# The summary call's input costs what the real call's did.
COMPACTION = 2000 * 15 + 10_000 * 0.3 + 8000 * 3.75 + 2 * (18_000 * 0.3 + 400 * 15)


def test_a_compaction_is_paid_for_and_later_calls_carry_less():
    less = usd((110_000 - 18_000) * 0.3)
    assert by_call(long_run(), compact_at=100_000) == [0, 0, usd(-COMPACTION), less, less]


def test_a_summary_that_misses_the_cache_pays_the_plain_price():
    missed = 110_000 * 3 - (60_000 * 0.3 + 50_000 * 3.75)
    uncached = replace(KNOWN, summary_cached=False)
    assert by_call(long_run(), uncached, compact_at=100_000)[2] == usd(-COMPACTION - missed)


def test_the_usual_figures_give_the_range():
    def worked(left, written, cached, rereads):
        size = 10_000 + left
        paid = written * 15 + cached * 0.3 + (size - cached) * 3.75 + rereads * (size * 0.3 + 400 * 15)
        return usd(40 * (110_000 - size) * 0.3 - paid)

    run = long_run(40, agent="claude-code")
    assert saving(run, compact_at=109_000) == (worked(53_000, 15_000, 4000, 4), worked(5000, 2000, 9000, 0))


def test_compacting_at_the_end_of_a_run_is_a_loss():
    assert saving(long_run(0), compact_at=100_000).high_usd < 0


def test_a_threshold_that_no_context_passes_saves_nothing():
    assert saving(long_run(), compacted(), compact_at=112_000) == (0, 0)


def test_a_compaction_ends_the_long_context_price():
    run = Clean().grows(140_000, 60_000, 1000)  # the last call has 210,000, or else 78,000
    real = 150_000 * 0.6 + 60_000 * 7.5 + 100 * 22.5
    assert by_call(run, compact_at=100_000)[2] == usd(real - (18_000 * 0.3 + 60_000 * 3.75 + 100 * 15))


def test_what_a_compaction_drops_is_not_saved_again_by_a_limit():
    run = Clean().grows(30_000, *[9000] * 10, 1000, 1000)
    alone, both = by_call(run, compact_at=95_000), by_call(run, compact_at=95_000, output_limit=29_000)
    assert both[1] == usd(900 * 3.75)
    assert both[-3:] == [pytest.approx(each) for each in alone[-3:]]


def test_an_earlier_compaction_takes_the_place_of_a_real_one():
    """It comes a call sooner, at 93,000, and leaves the 4,000 that the real one did."""
    like_real = replace(KNOWN, compacting=Compacting(4000, 4000, 1, 0, 0))
    paid = 2000 * 15 + 10_000 * 0.3 + 4000 * 3.75
    # The real summary call is not made, and the call after it finds all of its context in the cache.
    spared = 93_000 * 0.3 + 2000 * 15 + 4000 * (3.75 - 0.3)
    assert (
        by_call(compacted(), like_real, compact_at=92_500) == [0] * 24 + [usd(-paid), usd(spared)] + [0] * 21
    )


@pytest.mark.parametrize("threshold", [1, 5000, 18_000])
def test_a_threshold_that_leaves_no_room_is_a_loss_that_does_not_come_at_every_call(threshold):
    savings = by_call(Clean().grows(*[1000] * 100), compact_at=threshold)
    assert max(savings) == 0
    assert 9 <= sum(each < 0 for each in savings) <= 10


def test_the_assumptions_say_when_a_threshold_leaves_no_room():
    def said(threshold):
        return " ".join(assumptions_of(history(long_run()), [Changes(compact_at=threshold)]))

    assert "no room" in said(15_000)
    assert "no room" not in said(100_000)
    assert "other teams' real compactions" in said(100_000)


def test_rereading_is_the_growth_beyond_the_usual():
    [real] = bill(compacted(reread=7000)).compactions
    assert (real.before, real.left, real.summary, real.cached) == (93_000, 4000, 4000, 1)
    assert (real.reread, real.rereads) == (7000, 1)


def test_five_compactions_give_the_range_and_four_do_not():
    runs = [compacted(reread) for reread in (5000, 6000, 7000, 8000, 9000)]
    assert history(*runs[:4]).assumed["test-agent"] == ends_for("test-agent", [])
    low, high = history(*runs).assumed["test-agent"]
    margin = 2 * (1 / 5 + 1 / 10) ** 0.5 * 2_500_000**0.5
    assert (high.compacting.reread, low.compacting.reread) == pytest.approx((7000 - margin, 7000 + margin))
    assert low.compacting.left == high.compacting.left == 4000


def test_compactions_that_are_copied_or_tiny_tell_nothing():
    copied = bill(compacted(), set(range(30)))
    tiny = bill(Clean().grows(5000, 5000, 5000).compacts(500).grows(1000))
    assert ends_for("test-agent", [copied, tiny] * 5)[0].measured == 0


def test_the_lowest_of_two_thresholds_holds():
    both = [Changes(compact_at=120_000), Changes(compact_at=100_000)]
    assert saving_of(history(long_run(30)), both) == saving(long_run(30), compact_at=100_000)


def test_an_agent_that_keeps_part_of_its_history_carries_that_on():
    """Gemini CLI leaves a summary of at least 800 tokens, and 30% of the 90,000 above the prefix."""
    savings = by_call(long_run(), ends_for("gemini-cli", [])[1], compact_at=100_000)
    assert savings[-1] == usd((110_000 - 10_000 - 800 - 27_000) * 0.3)
