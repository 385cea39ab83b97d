"""The geometry of charts. Draw one with `{% include "parts/chart.html" with chart=chart %}`.

Across, everything is a percentage, so that a chart fits any width while its text keeps its size.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from django.utils import dateformat

from insights.text.days import monday_of

_HEIGHT = 140  # of the plot, in pixels, as in the template
_GRID_STEPS = 3  # at most, above the baseline
_LABELS = 6  # at most, along the bottom; a narrow screen hides every second one
_BAR_SHARE = 0.72  # of its column
_WIDEST_BAR = 4.0  # percent: a lone bar should not fill the chart
_THINNEST_BAR = 1.0  # pixels: a small value is still not nothing
_LONGEST_BY_DAY, _LONGEST_BY_WEEK, _LONGEST_BY_MONTH = 100, 730, 3650  # days: about a hundred columns each
_SPARK_BARS, _SPARK_HEIGHT = 20, 20  # as in the template
_ZEROS = re.compile(r"\.0+(?!\d)")  # an axis says $5 and 10k, not $5.00 and 10.0k

Unit = Callable[[float], str]


class Bar(NamedTuple):
    colour: int
    y: float
    height: float


class Column(NamedTuple):
    x: float
    middle: float
    bar_x: float
    bars: list[Bar]
    tip: str


class Label(NamedTuple):
    at: float
    text: str


class Stroke(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float


@dataclass(frozen=True)
class Chart:
    title: str
    legend: list[tuple[int, str]]
    columns: list[Column]
    column_width: float
    bar_width: float
    grid: list[Label]
    labels: list[Label]
    marks: list[Label]
    strokes: Sequence[Stroke] = ()


def bars(
    title: str,
    names: Sequence[str],
    series: Mapping[str, Sequence[float]],
    unit: Unit,
    marks: Mapping[int, str] | None = None,
) -> Chart | None:
    """Chart stacked bars, a column for each name, coloured by position. None if all is zero."""
    stacks = list(zip(*series.values(), strict=True))
    if not (highest := max(map(sum, stacks), default=0)):
        return None
    top, grid = grid_of(highest, unit, _HEIGHT)
    width = 100 / len(names)
    bar_width = min(width * _BAR_SHARE, _WIDEST_BAR)
    columns = []
    for index, (name, values) in enumerate(zip(names, stacks, strict=True)):
        lines = [f"{label}: {unit(value)}" for label, value in zip(series, values, strict=True) if value]
        total = [f"Total: {unit(sum(values))}"] if len(lines) > 1 else []
        middle = (index + 0.5) * width
        x, middle, bar_x = (round(at, 3) for at in (index * width, middle, middle - bar_width / 2))
        tip = "\n".join([name, *(lines or [unit(0)]), *total])
        columns.append(Column(x, middle, bar_x, _stack(values, top), tip))
    every = math.ceil(len(names) / _LABELS)
    return Chart(
        title=title,
        legend=[
            (colour, name) for colour, name in enumerate(series) if any(series[name]) and len(series) > 1
        ],
        columns=columns,
        column_width=round(width, 3),
        bar_width=round(bar_width, 3),
        grid=grid,
        labels=[
            Label(columns[i].middle, names[i]) for i in range(every // 2, len(names) - every // 3, every)
        ],
        marks=[Label(columns[i].middle, text) for i, text in (marks or {}).items()],
    )


def ranges(
    title: str,
    names: Sequence[str],
    ends: Sequence[tuple[float, float]],
    unit: Unit,
    marks: Mapping[int, str],
) -> Chart | None:
    """Chart a low and a high curve, with a bar between them in each column. They may go below zero."""
    highest, lowest = max(0, *(high for _, high in ends)), min(0, *(low for low, _ in ends))
    if highest == lowest:
        return None
    step = _ticks(max(highest, -lowest), unit)[1]
    top, bottom = math.ceil(highest / step), math.floor(lowest / step)

    def y_of(value: float) -> float:
        return round(_HEIGHT * (top - value / step) / (top - bottom), 1)

    width, columns = 100 / len(names), []
    bar_width = _WIDEST_BAR / 3
    for index, (name, (low, high)) in enumerate(zip(names, ends, strict=True)):
        x, middle = round(index * width, 3), round((index + 0.5) * width, 3)
        bar = Bar(0, y_of(high) - _THINNEST_BAR, round(y_of(low) - y_of(high) + 2 * _THINNEST_BAR, 1))
        tip = f"{name}\nHigh: {unit(high)}\nLow: {unit(low)}"
        columns.append(Column(x, middle, round(middle - bar_width / 2, 3), [bar], tip))
    return Chart(
        title=title,
        legend=[],
        columns=columns,
        column_width=round(width, 3),
        bar_width=round(bar_width, 3),
        grid=[Label(y_of(i * step), _ZEROS.sub("", unit(i * step))) for i in range(bottom, top + 1)],
        labels=[Label(column.middle, name) for column, name in zip(columns, names, strict=True)],
        marks=[Label(columns[i].middle, text) for i, text in marks.items()],
        strokes=[
            Stroke(left.middle, y_of(start), right.middle, y_of(end))
            for (left, starts), (right, stops) in pairwise(zip(columns, ends, strict=True))
            for start, end in zip(starts, stops, strict=True)
        ],
    )


def by_day(
    title: str,
    series: Mapping[str, Mapping[date, float]],
    unit: Unit,
    since: date | None = None,
    until: date | None = None,
    marks: Mapping[date, str] | None = None,
    *,
    out_of: Mapping[date, float] | None = None,
) -> Chart | None:
    """Chart bars over time: by day or, for a long period, by week, month or year, as the title then says.

    With `out_of`, each bar is a share of that.
    """
    days = [day for values in series.values() for day in values]
    if not days:
        return None
    days += marks or {}
    first, last = since or min(days), until or max(days)
    grain, start_of, pattern = _grain(first, last)
    starts = [start_of(last)]
    while starts[-1] > first:
        starts.append(start_of(starts[-1] - timedelta(days=1)))
    starts.reverse()
    place = {start: index for index, start in enumerate(starts)}

    def sums(values: Mapping[date, float]) -> list[float]:
        columns = [0.0] * len(starts)
        for day, value in values.items():
            if first <= day <= last:
                columns[place[start_of(day)]] += value
        return columns

    wholes = sums(out_of) if out_of else [1.0] * len(starts)
    summed = {
        name: [part / whole if whole else 0 for part, whole in zip(sums(values), wholes, strict=True)]
        for name, values in series.items()
    }
    marked = {place[start_of(day)]: text for day, text in (marks or {}).items() if first <= day <= last}
    names = [dateformat.format(start, pattern) for start in starts]
    return bars(f"{title} by {grain}", names, summed, unit, marked)


def sparkline(values: Mapping[date, float], since: date, until: date) -> str:
    """Draw the path for `{% include "parts/sparkline.html" with path=path %}`."""
    days = (until - since).days + 1
    sums = [0.0] * _SPARK_BARS
    for day, value in values.items():
        if since <= day <= until:
            sums[int(((day - since).days + 0.5) / days * _SPARK_BARS)] += value
    return "".join(
        f"M{index * 4 + 2} {_SPARK_HEIGHT}v-{max(2, round(value / max(sums) * _SPARK_HEIGHT))}"
        for index, value in enumerate(sums)
        if value
    )


def _grain(first: date, last: date) -> tuple[str, Callable[[date], date], str]:
    length = (last - first).days
    pattern = "j M" if first.year == last.year else "j M Y"
    if length <= _LONGEST_BY_DAY:
        return "day", lambda day: day, pattern
    if length <= _LONGEST_BY_WEEK:
        return "week", monday_of, pattern
    if length <= _LONGEST_BY_MONTH:
        return "month", lambda day: day.replace(day=1), "M Y"
    return "year", lambda day: day.replace(month=1, day=1), "Y"


def grid_of(highest: float, unit: Unit, height: int) -> tuple[float, list[Label]]:
    """Give the value at the top of an axis that is `height` pixels tall, and its lines."""
    ticks = _ticks(highest, unit)
    top = ticks[-1]
    return top, [Label(round(height * (1 - tick / top)), _ZEROS.sub("", unit(tick))) for tick in ticks]


def _ticks(highest: float, unit: Unit) -> list[float]:
    """Mark the axis from zero to the top, in few round steps that the unit can tell apart."""
    power = 10.0 ** math.floor(math.log10(highest / _GRID_STEPS))
    for step in (power * 10**tens * factor for tens in range(2) for factor in (1, 2, 5)):
        ticks = [i * step for i in range(math.ceil(round(highest / step, 9)) + 1)]
        if len(ticks) <= _GRID_STEPS + 1 and len(set(map(unit, ticks))) == len(ticks):
            break
    return ticks


def _stack(values: Sequence[float], top: float) -> list[Bar]:
    stack, y = [], float(_HEIGHT)
    for colour, value in enumerate(values):
        if value > 0:
            height = max(value / top * _HEIGHT, _THINNEST_BAR)
            y -= height
            stack.append(Bar(colour, round(y, 1), round(height, 1)))
    return stack
