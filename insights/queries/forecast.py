"""What the rest of a month will cost, at the recent pace. `benchmarks/forecast.py` tests the range."""

import math
from collections.abc import Mapping
from datetime import date, timedelta
from statistics import fmean
from typing import NamedTuple

PACE_DAYS = 14  # whole weeks, and few, since a team's use changes fast
FEWEST_DAYS = 3  # fewer say nothing of how days differ
LOOK_BACK = timedelta(days=2 * PACE_DAYS)  # to tell idle days from those before the logs begin
_SPREADS = 1.645  # standard deviations that hold nine in ten


class Forecast(NamedTuple):
    usd: float
    low_usd: float
    high_usd: float
    weekday_usd: float
    weekend_day_usd: float
    days: int  # of history


def still_to_come(
    spend: Mapping[date, float], today: date, last_day: date, day_left: float = 1.0
) -> Forecast | None:
    """Forecast the spend from now to the end of `last_day`. `day_left` is the share of today that is to come.

    It reads whole days only, and none before the first with spend. None with too few, or none with spend.
    """
    first = min((day for day, usd in spend.items() if usd and today - LOOK_BACK <= day), default=today)
    past = [today - timedelta(days=ago) for ago in range(1, min((today - first).days, PACE_DAYS) + 1)]
    costs = {day: spend.get(day, 0.0) for day in past}
    if len(past) < FEWEST_DAYS or not any(costs.values()):
        return None
    alike = {
        weekend: [usd for day, usd in costs.items() if _is_weekend(day) == weekend]
        for weekend in (False, True)
    }
    pace = {weekend: fmean(seen or costs.values()) for weekend, seen in alike.items()}
    squares = sum((usd - pace[_is_weekend(day)]) ** 2 for day, usd in costs.items())
    variance = squares / (len(past) - sum(map(bool, alike.values())))

    later = [today + timedelta(days=ahead) for ahead in range(1, (last_day - today).days + 1)]
    usd = day_left * pace[_is_weekend(today)] + sum(pace[_is_weekend(day)] for day in later)
    left = day_left + len(later)
    # Days differ by chance, those to come and those that gave the pace. And the pace may halve or double.
    chance = _SPREADS * math.sqrt(variance * left * (1 + left / len(past)))
    low, high = usd - math.hypot(chance, usd / 2), usd + math.hypot(chance, usd)
    return Forecast(usd, max(low, 0.0), high, pace[False], pace[True], len(past))


def _is_weekend(day: date) -> bool:
    return day.weekday() >= 5
