from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.reports import charts
from insights.text.amounts import money, tokens

MONDAY = date(2026, 3, 2)


def tips(chart):
    return [column.tip for column in chart.columns]


def test_each_day_has_its_values_even_when_nothing_happened():
    series = {"Stuck": {MONDAY: 1.5}, "Unused": {}, "Routine": {MONDAY: 2, MONDAY + timedelta(2): 4}}
    chart = charts.by_day("Waste", series, money)
    assert tips(chart) == [
        "2 Mar\nStuck: $1.50\nRoutine: $2.00\nTotal: $3.50",
        "3 Mar\n$0.00",
        "4 Mar\nRoutine: $4.00",
    ]
    assert chart.legend == [(0, "Stuck"), (2, "Routine")]
    assert chart.grid == [(140, "$0"), (70, "$2"), (0, "$4")]


@pytest.mark.parametrize(("days", "grain"), [(90, "day"), (365, "week"), (2000, "month"), (20_000, "year")])
def test_a_long_period_is_summed_into_fewer_columns(days, grain):
    chart = charts.by_day("Calls", {"Calls": {MONDAY: 1, MONDAY + timedelta(days): 1}}, tokens)
    assert chart.title == f"Calls by {grain}"
    assert len(chart.columns) <= 100


def test_a_rate_is_of_the_sums_and_not_a_sum_of_rates():
    tuesday = MONDAY + timedelta(1)
    failed, calls = {MONDAY: 1, tuesday: 1}, {MONDAY: 1, tuesday: 9}
    chart = charts.by_day(
        "Rate", {"Failed": failed}, "{:.0%}".format, until=MONDAY + timedelta(200), out_of=calls
    )
    assert tips(chart)[0] == "2 Mar\nFailed: 20%"


def test_nothing_is_drawn_for_no_data():
    assert charts.by_day("Waste", {"Stuck": {}}, money) is None
    assert charts.by_day("Waste", {"Stuck": {MONDAY: 0}}, money) is None


@given(st.lists(st.floats(1e-9, 1e12), min_size=1, max_size=30), st.sampled_from([money, tokens]))
def test_bars_stay_inside_the_plot(values, unit):
    chart = charts.bars("Title", list(map(str, values)), {"Series": values}, unit)
    assert 2 <= len(chart.grid) <= 4
    assert all(-0.1 <= bar.y < 140 for column in chart.columns for bar in column.bars)


@given(st.integers(1, 10**9))
def test_no_two_ticks_read_the_same(count):
    grid = charts.bars("Title", ["a"], {"Series": [count]}, tokens).grid
    assert len({tick.text for tick in grid}) == len(grid)


def test_a_sparkline_puts_each_day_in_its_place():
    last = MONDAY + timedelta(19)
    assert (
        charts.sparkline({MONDAY: 1, last: 4, last + timedelta(1): 9}, MONDAY, last) == "M2 20v-5M78 20v-20"
    )
