"""Share what each call paid for its context among the segments that were in it."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from insights.ledger.amounts import Band
from insights.ledger.segments import Layout, Segment

Group = TypeVar("Group", bound=Hashable)

_MOST_GROUPS = 4  # that are summed at once. Most follow one another, as days do, and a few take turns
_NOISE = 1e-6  # tokens that are left where sums of fractions cancel
_LIKE_ANY = 0, 0  # a segment that differs in nothing from tokens that were always there


def spread(
    layout: Layout, group_of: Callable[[int], Group], bands_of: Callable[[int], list[Band]]
) -> Iterator[tuple[Group, Segment, float, float]]:
    """Give the tokens and dollars that each segment cost in each group of calls, perhaps in several parts.

    `bands_of` gives a call's whole context from the bottom up, or nothing if the call does not count.
    """
    segments, sizes = layout.context, [segment.tokens for segment in layout.context]
    entering, ending = defaultdict(list), defaultdict(list)
    for index, segment in enumerate(segments):
        entering[segment.first].append(index)
        ending[segment.last].append(index)
    live: OrderedDict[int, int] = OrderedDict()  # the size of each segment that is sent, from the bottom up
    meters: dict[Group, _Meter] = {}

    def costs(indexes: Iterable[int]) -> Iterator[tuple[Group, Segment, float, float]]:
        for index in indexes:
            for group, meter in meters.items():
                tokens, usd = meter.own.pop(index, _LIKE_ANY)
                if (tokens := tokens + sizes[index] * meter.sent) > _NOISE:
                    usd += sizes[index] * meter.usd
                    yield group, segments[index], tokens, 0 if usd < 0 else usd

    for send in layout.sends:
        call, group = send.call, group_of(send.call)
        if len(meters) == _MOST_GROUPS and group not in meters:
            yield from costs(live)
            meters.clear()
        for index in entering.get(call, ()):
            size = live[index] = sizes[index]
            for meter in meters.values():
                meter.own[index] = -size * meter.sent, -size * meter.usd
        if bands := bands_of(call):
            (meters.get(group) or meters.setdefault(group, _Meter())).charge(bands, live)
        if call in ending:
            yield from costs(ending[call])
            for index in ending[call]:
                del live[index]


class _Meter:
    """Charges one group's calls: every live token at a call's widest band, and then the few outside that.

    So a call takes no longer for a higher stack.
    """

    def __init__(self) -> None:
        # How often a token that was always there has been sent, and at what cost.
        self.sent, self.usd = 0.0, 0.0
        # For each live segment: by how many tokens and dollars it differs from such tokens.
        self.own: dict[int, tuple[float, float]] = {}

    def charge(self, bands: list[Band], live: OrderedDict[int, int]) -> None:
        widest = max(bands)
        self.sent += widest.counted
        self.usd += widest.counted * widest.price
        at = bands.index(widest)
        if below := bands[:at]:
            self._put_right(below, widest, iter(live.items()))
        if above := bands[:at:-1]:
            self._put_right(above, widest, reversed(live.items()))

    def _put_right(self, bands: list[Band], widest: Band, segments: Iterator[tuple[int, int]]) -> None:
        """Charge the segments in these bands the difference, going inwards from one end of the stack."""
        own, left = self.own, 0  # the tokens that are left of the segment at hand
        for band in bands:
            tokens, more_sent = band.tokens, band.counted - widest.counted
            more_usd = band.counted * band.price - widest.counted * widest.price
            while tokens:
                if not left:
                    index, left = next(segments)
                part = left if left < tokens else tokens
                left, tokens = left - part, tokens - part
                sent, usd = own.get(index, _LIKE_ANY)
                own[index] = sent + part * more_sent, usd + part * more_usd
