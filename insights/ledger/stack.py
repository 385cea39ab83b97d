"""The segments that are in the context, as one model call follows another."""

from collections.abc import Iterable

from insights.ledger.entries import OWN_THINKING
from insights.ledger.segments import Origin, Segment


class Stack:
    def __init__(self) -> None:
        self.tokens = 0
        self.live: list[Segment] = []  # from the bottom up
        self.thoughts: list[Segment] = []  # those of them that are thinking
        self.latest_call = 0
        self._pushed: list[Segment] = []
        self._ended: dict[int, list[Segment]] = {}  # by the identity of the segment that they were cut from

    def push(self, origin: Origin, step: int | None, tokens: int, call: int) -> None:
        if tokens > 0:
            segment = Segment(origin, step, tokens, call, call)
            self.tokens += tokens
            self.live.append(segment)
            self._pushed.append(segment)
            if origin == OWN_THINKING:
                self.thoughts.append(segment)

    def drop(self, chosen: Iterable[Segment], most: int | None = None) -> None:
        """End these segments at the latest call, in this order, until `most` tokens are gone."""
        before = self.tokens
        floor = 0 if most is None else before - most
        for segment in chosen:
            if self.tokens <= floor:
                break
            if cut := min(segment.tokens, self.tokens - floor):
                ended = Segment(segment.origin, segment.step, cut, segment.first, self.latest_call)
                self._ended.setdefault(id(segment), []).append(ended)
                segment.tokens -= cut
                self.tokens -= cut
        if self.tokens < before:
            self.live = [segment for segment in self.live if segment.tokens]
            self.thoughts = [segment for segment in self.thoughts if segment.tokens]

    def close(self) -> list[Segment]:
        """End what is left, and give every segment that there was, in the order of the stack."""
        self.drop(self.live)
        return [part for segment in self._pushed for part in reversed(self._ended[id(segment)])]
