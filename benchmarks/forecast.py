"""Test the forecast of budgets on stored history, as if a month ended on each day in turn.

Import traces first, then run `python benchmarks/forecast.py PROJECT…`.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from statistics import fmean, median

from insights.queries.forecast import Forecast, still_to_come
from insights.upkeep.startup import open_store

DAYS_AHEAD = (range(1, 8), range(8, 15), range(15, 32))


def trials(spend: Mapping[date, float], lengths: range) -> Iterator[tuple[Forecast, float]]:
    """Pair each morning's forecast with what was then spent. The last day is cut short, and left out."""
    days = [min(spend) + timedelta(days=number) for number in range((max(spend) - min(spend)).days)]
    for index, today in enumerate(days):
        known = {day: usd for day, usd in spend.items() if day < today}
        for length in lengths:
            ahead = days[index : index + length]
            if len(ahead) == length and (forecast := still_to_come(known, today, ahead[-1])):
                yield forecast, sum(spend.get(day, 0) for day in ahead)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    open_store()
    from insights.accounts.access import LOCAL
    from insights.queries import daily
    from insights.queries.filters import Filter

    print("| Project | Days left | Forecasts | In range | Above | Below | Median error |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for project in sys.argv[1:]:
        spend = daily.spend(Filter(project=project), LOCAL)
        for lengths in DAYS_AHEAD:
            if tried := list(trials(spend, lengths) if spend else ()):
                above = fmean(spent > forecast.high_usd for forecast, spent in tried)
                below = fmean(spent < forecast.low_usd for forecast, spent in tried)
                error = median(abs(forecast.usd / spent - 1) for forecast, spent in tried if spent)
                shares = " | ".join(f"{share:.0%}" for share in (1 - above - below, above, below, error))
                print(f"| {project} | {lengths[0]} to {lengths[-1]} | {len(tried)} | {shares} |")


if __name__ == "__main__":
    main()
