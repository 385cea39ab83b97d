"""The segments that are in the context, as one model call follows another."""

from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Reversible

from insights.ledger.entries import OWN_THINKING, Entry
from insights.ledger.segments import Origin, Segment, Source


class Stack:
    def __init__(self) -> None:
        self.tokens = 0
        self.latest_call = 0
        self.results: dict[int | None, Segment] = {}  # by step, also once they have ended
        # The live segments by their identity: all under None, and each also under its `_sort`.
        self._live: dict[Hashable, OrderedDict[int, Segment]] = defaultdict(OrderedDict)
        self._ended: dict[int, list[Segment]] = {}  # the parts that were cut from each
        self._pushed: list[Segment] = []

    def live(self, sort: Hashable = None) -> Reversible[Segment]:
        """Give the live segments from the bottom up: all, those of a source, or `OWN_THINKING`."""
        return self._live[sort].values()

    def history(self) -> Iterator[Segment]:
        """Give the live segments above the prefix."""
        return (each for each in self.live() if each.origin.source is not Source.PREFIX)

    def push(self, sized: Iterable[tuple[Entry, int]], call: int) -> None:
        """Add what is new to the next call, in these sizes."""
        self.latest_call, live, result = call, self._live, Source.RESULT
        for entry, tokens in sized:
            if tokens > 0:
                origin = entry.origin
                segment = Segment(origin, entry.step, tokens, call, call)
                self.tokens += tokens
                self._pushed.append(segment)
                if origin.source is result:
                    self.results[entry.step] = segment
                live[None][id(segment)] = live[_sort(origin)][id(segment)] = segment

    def drop(self, chosen: Iterable[Segment], most: int | None = None) -> None:
        """End these segments at the latest call, in this order, until `most` tokens are gone."""
        floor, gone = 0 if most is None else self.tokens - most, []
        for segment in chosen:
            if self.tokens <= floor:
                break
            if cut := min(segment.tokens, self.tokens - floor):
                ended = Segment(segment.origin, segment.step, cut, segment.first, self.latest_call)
                self._ended.setdefault(id(segment), []).append(ended)
                segment.tokens -= cut
                self.tokens -= cut
                if not segment.tokens:
                    gone.append(segment)
        for segment in gone:
            del self._live[None][id(segment)], self._live[_sort(segment.origin)][id(segment)]

    def close(self) -> list[Segment]:
        """Give every segment that there was, in the order of the stack."""
        parts = []
        for segment in self._pushed:
            if segment.tokens:
                segment.last = self.latest_call
                parts.append(segment)
            if ended := self._ended.get(id(segment)):
                parts += reversed(ended)
        return parts


def _sort(origin: Origin) -> Hashable:
    return OWN_THINKING if origin == OWN_THINKING else origin.source
