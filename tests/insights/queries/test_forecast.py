from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.queries.forecast import still_to_come

MONDAY, END = date(2026, 3, 16), date(2026, 3, 31)


def history(*costs, today=MONDAY):
    return {today - timedelta(days=ago): usd for ago, usd in enumerate(reversed(costs), 1)}


def test_weekdays_and_weekends_each_keep_their_own_pace():
    forecast = still_to_come(history(*[10, 10, 10, 10, 10, 1, 1] * 2), MONDAY, END, day_left=0.5)
    assert forecast.usd == pytest.approx(11.5 * 10 + 4 * 1)
    assert (forecast.low_usd, forecast.high_usd) == pytest.approx((forecast.usd / 2, forecast.usd * 2))


def test_uneven_days_widen_the_range():
    even, uneven = (
        still_to_come(history(*week * 2), MONDAY, END) for week in ([6] * 7, [30, 0, 0, 0, 0, 6, 6])
    )
    assert uneven.usd == even.usd and uneven.low_usd < even.low_usd and uneven.high_usd > even.high_usd


def test_days_before_the_logs_begin_do_not_count_but_idle_days_do():
    assert still_to_come(history(7, 7, 7), MONDAY, MONDAY).usd == 7
    assert still_to_come(history(7, *[0] * 17, 7, 7, 7), MONDAY, MONDAY).usd == pytest.approx(0.7)


@pytest.mark.parametrize("spend", [{}, {MONDAY: 9}, {END: 9}, history(9, 9), history(9, *[0] * 14)])
def test_too_little_history_gives_no_forecast(spend):
    assert still_to_come(spend, MONDAY, END) is None


@given(st.lists(st.floats(0.01, 1e6), min_size=3, max_size=40), st.integers(0, 30), st.floats(0, 1))
def test_the_range_holds_the_forecast_and_later_days_do_not_move_it(costs, ago, day_left):
    today = END - timedelta(days=ago)
    spend = history(*costs, today=today)
    forecast = still_to_come(spend, today, END, day_left)
    assert 0 <= forecast.low_usd <= forecast.usd <= forecast.high_usd
    assert still_to_come(spend | {today: 1e9, END: 1e9}, today, END, day_left) == forecast
