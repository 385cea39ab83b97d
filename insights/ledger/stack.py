"""The segments that are in the context, as one model call follows another."""

from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Reversible

from insights.ledger.entries import OWN_THINKING
from insights.ledger.segments import Origin, Segment, Source


class Stack:
    def __init__(self) -> None:
        self.tokens = 0
        self.latest_call = 0
        self.results: dict[int | None, Segment] = {}  # by step, also once they have ended
        # The live segments by their identity: all under None, and each also under its `_sorts`.
        self._live: dict[Hashable, OrderedDict[int, Segment]] = defaultdict(OrderedDict)
        self._ended: dict[int, list[Segment]] = {}  # the parts that were cut from each
        self._pushed: list[Segment] = []

    def live(self, sort: Hashable = None) -> Reversible[Segment]:
        """Give the live segments from the bottom up: all, those of a source, or `OWN_THINKING`."""
        return self._live[sort].values()

    def history(self) -> Iterator[Segment]:
        """Give the live segments above the prefix."""
        return (each for each in self.live() if each.origin.source is not Source.PREFIX)

    def push(self, origin: Origin, step: int | None, tokens: int, call: int) -> None:
        if tokens > 0:
            segment = Segment(origin, step, tokens, call, call)
            self.tokens += tokens
            self._pushed.append(segment)
            if origin.source is Source.RESULT:
                self.results[step] = segment
            for sort in _sorts(origin):
                self._live[sort][id(segment)] = segment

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
            for sort in _sorts(segment.origin):
                del self._live[sort][id(segment)]

    def close(self) -> list[Segment]:
        """Give every segment that there was, in the order of the stack."""
        parts = []
        for segment in self._pushed:
            if segment.tokens:
                segment.last = self.latest_call
                parts.append(segment)
            parts += reversed(self._ended.get(id(segment), ()))
        return parts


def _sorts(origin: Origin) -> tuple[Hashable, ...]:
    return None, OWN_THINKING if origin == OWN_THINKING else origin.source
