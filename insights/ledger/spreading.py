"""Share what each call paid for its context among the segments that were in it."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from msgspec.structs import astuple

from insights.ledger.amounts import Amount, Band
from insights.ledger.segments import Layout, Segment

Group = TypeVar("Group", bound=Hashable)

_MOST_GROUPS = 4  # that are summed at once. Most follow one another, as days do, and a few take turns
_NOISE = 1e-6  # tokens that are left where sums of fractions cancel


def spread(
    layout: Layout, group_of: Callable[[int], Group], bands_of: Callable[[int], list[Band]]
) -> Iterator[tuple[Group, Segment, Amount]]:
    """Give what each segment cost in each group of calls, perhaps in several parts.

    `bands_of` gives a call's whole context from the bottom up, or nothing if the call does not count.
    """
    entering, ending = defaultdict(list), defaultdict(list)
    for index, segment in enumerate(layout.context):
        entering[segment.first].append(index)
        ending[segment.last].append(index)
    meter = _Meter[Group](layout.context)
    for send in layout.sends:
        group = group_of(send.call)
        if group not in meter.each_token and len(meter.each_token) == _MOST_GROUPS:
            live = list(meter.live)
            yield from meter.leave(live)
            meter = _Meter[Group](layout.context)
            meter.enter(live)
        meter.enter(entering.get(send.call, ()))
        if bands := bands_of(send.call):
            meter.charge(group, bands)
        if send.call in ending:
            yield from meter.leave(ending[send.call])


class _Meter(Generic[Group]):
    """Charges every live token at a call's widest band, and puts right the few segments outside that.

    So a call takes no longer for a higher stack.
    """

    def __init__(self, segments: list[Segment]) -> None:
        self._segments = segments
        # How often a token that was always there has been sent, and at what cost.
        self.each_token: dict[Group, tuple[float, float]] = {}
        # For each segment, from the bottom up: by how many tokens and dollars it differs from such tokens.
        self.live: OrderedDict[int, dict[Group, tuple[float, float]]] = OrderedDict()

    def enter(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            size = self._segments[index].tokens
            self.live[index] = {
                group: (-size * sent, -size * usd) for group, (sent, usd) in self.each_token.items()
            }

    def charge(self, group: Group, bands: list[Band]) -> None:
        widest = max(bands)
        sent, usd = self.each_token.get(group, (0, 0))
        self.each_token[group] = sent + widest.counted, usd + widest.counted * widest.price
        at = bands.index(widest)
        for others, indexes in ((bands[:at], iter(self.live)), (bands[:at:-1], reversed(self.live))):
            left = 0  # of the segment at hand
            for tokens, price, counted in map(astuple, others):
                while tokens:
                    if not left:
                        index = next(indexes)
                        left = self._segments[index].tokens
                    part = min(left, tokens)
                    left, tokens = left - part, tokens - part
                    sent, usd = self.live[index].get(group, (0, 0))
                    self.live[index][group] = (
                        sent + part * (counted - widest.counted),
                        usd + part * (counted * price - widest.counted * widest.price),
                    )

    def leave(self, indexes: Iterable[int]) -> Iterator[tuple[Group, Segment, Amount]]:
        for index in indexes:
            segment, own = self._segments[index], self.live.pop(index)
            for group, (sent, price) in self.each_token.items():
                tokens, usd = own.get(group, (0, 0))
                if (tokens := tokens + segment.tokens * sent) > _NOISE:
                    yield group, segment, Amount(tokens, max(usd + segment.tokens * price, 0))
