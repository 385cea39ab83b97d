import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.queries.change.causes import Calls, Cause, Work, split
from insights.queries.change.wording import Portion, ProjectChange, in_cents, sentence


def calls(count=100, first=2000, resent=90_000, output=300, missed=0.02, price=3e-6, fee=0.001):
    first, resent, output = count * first, count * resent, count * output
    usd = [first * 1.25 * price, resent * price / 10, output * 5 * price, resent * missed * 1.15 * price]
    return Calls(
        count, sum(usd) + count * fee, first, usd[0], resent, usd[1], output, usd[2], resent * missed, usd[3]
    )


def work(runs=10, **models):
    done = Work()
    done.runs, done.models = set(range(runs)), models
    return done


SMALL = {"price": 1e-6}
BEFORE = work(large=calls(), small=calls(**SMALL))


@pytest.mark.parametrize(
    ("after", "cause", "said"),
    [
        (work(20, large=calls(200), small=calls(200, **SMALL)), "runs", "more runs: 20 runs, up from 10"),
        (work(0), "runs", "fewer runs: 0 runs, down from 10"),
        (work(large=calls(50), small=calls(50, **SMALL)), "calls", "shorter runs: 10 calls a run, down"),
        (
            work(large=calls(resent=190_000), small=calls(**SMALL)),
            "context",
            "142k tokens a call, up from 92.0k",
        ),
        (
            work(large=calls(first=3000), small=calls(**SMALL)),
            "context",
            "2.5k uncached tokens a call, up from 2.0k",
        ),
        (work(large=calls(output=900), small=calls(**SMALL)), "context", "longer replies: 600 output tokens"),
        (work(large=calls(missed=0), small=calls(**SMALL)), "cache", "fewer cache misses: 1.0% of resent"),
        (work(large=calls(150), small=calls(50, **SMALL)), "models", "75% of calls on large, up from 50%"),
        (work(new=calls(200, **SMALL)), "models", "cheaper models: the same tokens cost 48% less, with 100%"),
        (work(large=calls(price=5e-6), small=calls(**SMALL)), "models", "the same tokens cost 48% more"),
        (work(large=calls(fee=0.1), small=calls(**SMALL)), "models", "dearer models"),
    ],
)
def test_one_change_is_one_part(after, cause, said):
    found = split(BEFORE, after)
    change = after.whole.usd - BEFORE.whole.usd
    assert found.parts == pytest.approx(dict.fromkeys(Cause, 0) | {cause: change}, abs=1e-9)
    portion = Portion(Cause(cause), ProjectChange("shop", BEFORE, after, found), round(100 * change))
    assert said in f"{portion.name}: {portion.figures}"


def test_two_changes_share_what_they_add_together():
    one = calls().usd
    parts = split(work(10, a=calls(100)), work(20, a=calls(600))).parts
    assert (parts["runs"], parts["calls"]) == pytest.approx((2 * one, 3 * one))


def test_a_model_that_was_tried_once_and_then_taken_up_is_no_larger_context():
    before = work(old=calls(999), new=calls(1, resent=1000, price=6e-6))
    parts = split(before, work(new=calls(1000, price=6e-6))).parts
    assert 0 < parts["context"] < parts["models"] / 100


sizes, some = st.integers(0, 10**6), st.sampled_from([0, 0.01, 1])
any_calls = st.builds(calls, st.integers(1, 10**4), sizes, sizes, sizes, some, some.map((1e-5).__mul__), some)
any_work = st.just(work(0)) | st.builds(
    lambda runs, models: work(runs, **models),
    st.integers(1, 50),
    st.dictionaries(st.sampled_from("abc"), any_calls, min_size=1),
)


@given(any_work, any_work)
def test_the_parts_add_up_and_going_back_undoes_each(before, after):
    there, back = split(before, after).parts, split(after, before).parts
    assert sum(there.values()) == pytest.approx(after.whole.usd - before.whole.usd, abs=1e-6)
    assert there == pytest.approx({cause: -usd for cause, usd in back.items()}, abs=1e-6)


@given(st.lists(st.floats(-99, 99), min_size=1, max_size=5), st.floats(500, 600))
def test_parts_as_shown_add_up_to_the_totals_as_shown(parts, before):
    after = before + sum(parts)
    cents = in_cents([0, *parts], before, after)
    assert sum(cents) == int(f"{after:.2f}".replace(".", "")) - int(f"{before:.2f}".replace(".", ""))
    assert cents[0] == 0 and cents[1:] == pytest.approx([100 * usd for usd in parts], abs=1.5)


@pytest.mark.parametrize(
    ("total", "with_it", "against", "said"),
    [
        (100, 100, 0, "Spend rose $1.00, mostly from more runs in shop (+$0.60: 20 runs, up from 10)."),
        (120, 120, 0, "Spend rose $1.20, led by more runs in shop (+$0.60: 20 runs, up from 10)."),
        (10, 150, -70, "up from 10), while fewer cache misses in shop took off $0.70."),
    ],
)
def test_mostly_is_said_only_when_true(total, with_it, against, said):
    shop = ProjectChange("shop", BEFORE, work(20), None)
    back = Portion(Cause.CACHE, shop, against) if against else None
    assert sentence(total, Portion(Cause.RUNS, shop, 60), with_it, back).endswith(said)
