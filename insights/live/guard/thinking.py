"""Test quickly whether an agent has been doing nothing but think aloud."""

from itertools import takewhile

from insights.live.guard.window import Call
from insights.timeline.thinking import thought_in

# It is `echo`'s fewest rounds, but that module is too slow to load.
_FEWEST = 6


def thoughts_at_end(calls: list[Call]) -> list[Call]:
    """Give the latest calls if they only record thoughts, and are enough to be a loop."""
    count = len(list(takewhile(lambda call: thought_in(call.tool, call.arguments), reversed(calls))))
    return calls[-count:] if count >= _FEWEST else []
