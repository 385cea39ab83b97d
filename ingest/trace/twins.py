"""Find the same event in two accounts of one session, such as its log and its telemetry."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ingest.trace import ModelCall


class Traits(NamedTuple):
    """What an event is known by: an id where the account has one, and else what it looks like."""

    id: str | None
    looks: Hashable


def traits_of(call: ModelCall) -> Traits:
    """Describe a model call. Its input is as good as an id, since every call of a session sends more."""
    tokens = call.tokens
    return Traits(call.request, tokens and (tokens.input, tokens.cache_read, tokens.cache_write))


def twins(first: Sequence[Traits], second: Sequence[Traits]) -> dict[int, int]:
    """Give, for each position in `first`, that of its twin in `second`. No event has two.

    Events with one id are twins. So are those that look alike, in order, unless both have ids.
    """
    found: dict[int, int] = {}
    by_id: dict[str | None, deque[int]] = defaultdict(deque)
    for position, event in enumerate(second):
        by_id[event.id].append(position)
    for position, event in enumerate(first):
        if event.id and by_id[event.id]:
            found[position] = by_id[event.id].popleft()

    taken = set(found.values())
    by_looks: dict[tuple[Hashable, bool], deque[int]] = defaultdict(deque)
    for position, event in enumerate(second):
        if position not in taken:
            by_looks[event.looks, bool(event.id)].append(position)
    for position, event in enumerate(first):
        alike = (not event.id and by_looks[event.looks, True]) or by_looks[event.looks, False]
        if alike and position not in found:
            found[position] = alike.popleft()
    return found
