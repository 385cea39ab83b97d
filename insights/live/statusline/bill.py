"""The sum of a session's calls, with each counted once however often its logs repeat it."""

import json
from collections.abc import Sequence
from zlib import crc32

from insights.live.logs.context import Usage
from insights.live.logs.prices import Prices

# The calls are kept in this many parts, so that a new one is compared with few of a long session's.
_PARTS = 256


class Bill:
    def __init__(self, lines: Sequence[bytes] = ()) -> None:
        """Begin with no calls, or go on from what `lines` gave."""
        sums, *self._parts = lines or [b"[0, false, null]", *[b"{}"] * _PARTS]
        self.usd: float
        self.assumed: bool  # whether some of that is at an assumed price
        self.unpriced: str | None  # the latest model that has no price
        self.usd, self.assumed, self.unpriced = json.loads(sums)
        self._opened: dict[int, dict[str, list[float]]] = {}  # by part and key, each call's output and cost

    def add(self, key: str, call: Usage, prices: Prices) -> None:
        """Count a call. Early copies of a streamed one hold a partial count, so the most output wins."""
        if (usd := prices.cost(call)) is None:
            self.unpriced = call.model if any(call.tokens) else self.unpriced
            return
        number = crc32(key.encode(errors="replace")) % _PARTS
        if number not in self._opened:
            self._opened[number] = json.loads(self._parts[number])
        known = self._opened[number].get(key, [0, 0])
        if (told := [call.tokens[-1], usd]) > known:
            self._opened[number][key] = told
            self.usd += usd - known[1]
            self.assumed |= prices.assumed

    def lines(self) -> list[bytes]:
        for number, calls in self._opened.items():
            self._parts[number] = json.dumps(calls).encode()
        return [json.dumps([self.usd, self.assumed, self.unpriced]).encode(), *self._parts]
