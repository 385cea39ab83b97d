"""Price calls as the store does, from a small file of the rates that were needed before.

The price list takes a quarter of a second to load, so it is asked only once for each model and day.
"""

import json
import os
import time
from importlib.machinery import PathFinder
from operator import mul

from insights.live.logs import kept
from insights.live.logs.context import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ingest.trace import pricing

DOWNLOADED = "price-list"  # the copy of a refreshed list, in the data folder
OWN = "guard/own-prices.json"  # and that of the store's own prices
DAY = 86_400

# From this second of the day, and from this size of context: the five rates, and the fee for a search.
Row = tuple[int, int, list[float], float]

_VERSION = 1  # raise it when the same lists give a call another price
_NAME = "rates"
_MOST_KEPT = 100  # pairs of a model and a day: many more than are in use at once


class Prices:
    def __init__(self, home: str) -> None:
        self._home, self._folder = home, os.path.join(home, "guard")
        installed = PathFinder.find_spec("genai_prices")
        lists = (installed and installed.origin, *(os.path.join(home, name) for name in (DOWNLOADED, OWN)))
        self.edition = str([_VERSION, *(_changed(path or "") for path in lists)])
        self.assumed = False  # whether any price that was given is that of a model's older version
        known = kept.load(self._folder, _NAME, self.edition)
        self._days: dict[str, tuple[bool, list[Row]]] = json.loads(known or b"{}")
        self._lists: pricing.Prices | None = None  # once they had to be loaded

    def cost(self, call: Usage) -> float | None:
        """Give a call's cost, or None if its model has no price."""
        day, second = divmod(int(call.at or time.time()), DAY)
        key = f"{day} {call.tier} {call.provider} {call.model}"
        if key not in self._days:
            from insights.live.logs import rates

            self._lists = self._lists or rates.lists_in(self._home)
            self._days[key] = rates.rates_on(day, call, self._lists)
        assumed, rows = self._days[key]
        self.assumed |= assumed
        sent = call.sent
        for since, least, by_bucket, fee in reversed(rows):
            if since <= second and least <= sent:
                return float(sum(map(mul, call.tokens, by_bucket)) + call.searches * fee)
        return None

    def save(self) -> None:
        if self._lists:
            latest = dict(list(self._days.items())[-_MOST_KEPT:])
            kept.save(self._folder, _NAME, self.edition, json.dumps(latest).encode())


def _changed(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
