"""When calls made beside the conversation last kept its cache alive."""

from bisect import bisect_right
from collections.abc import Sequence

from ingest.trace import ModelCall
from insights.ledger.caching import SAME_PROMPT

# Hardly more calls than this lie between a warming and the conversation's next one. It bounds the search.
_LOOKED_BACK = 16


class Warmings:
    def __init__(self, calls: Sequence[ModelCall]) -> None:
        self._calls = sorted(
            (call.at, call.model or "", call.tokens.cache_read + call.tokens.cache_write)
            for call in calls
            if call.aside and call.tokens and call.at is not None
        )

    def last_use(self, model: str, context: int, since: float, until: float) -> float:
        """Give the time, up to `until`, at which a context that was sent at `since` was last in use."""
        end = bisect_right(self._calls, until, key=lambda call: call[0])
        recent = self._calls[max(end - _LOOKED_BACK, 0) : end]
        uses = (at for at, used, cached in recent if used == model and cached >= SAME_PROMPT * context)
        return max([since, *uses])
