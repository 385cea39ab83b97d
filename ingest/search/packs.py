"""A pack of steps as search reads it: its JSON is searched as a whole, and few steps are decoded."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain

import msgspec

from ingest.actions.naming import one_line
from ingest.search.needles import Needle
from ingest.search.passages import Passage
from ingest.trace import Kind, Step

_LABELS = {Kind.PROMPT: "Prompt", Kind.REPLY: "Reply", Kind.THOUGHT: "Thinking", Kind.COMPACTION: "Summary"}
# Most of what folding takes out. `Needle.disguises_in` sees to any other escape.
_COLOURS = re.compile(rb"\\u001b(?<!\\\\u001b)\[[0-9;]*m")
_decode_step = msgspec.json.Decoder(Step).decode


class Pack:
    """Knows a step by its place in the pack."""

    def __init__(self, first_step: int, steps: Sequence[msgspec.Raw]) -> None:
        self._first_step, self._steps = first_step, steps
        self._lower = _COLOURS.sub(b"", b"\n".join(steps)).lower()
        self._starts = [0, *accumulate(len(each) + 1 for each in self._lower.split(b"\n"))]
        self.size = len(self._lower)

    def having(self, pattern: re.Pattern[bytes]) -> Iterator[int]:
        start = 0
        while self._steps and (match := pattern.search(self._lower, start)):
            following = bisect(self._starts, match.start())
            yield following - 1
            start = self._starts[following]

    def has(self, place: int, pattern: re.Pattern[bytes]) -> bool:
        return place < len(self._steps) and bool(pattern.search(self._lower, *self._starts[place : place + 2]))

    def may_have(self, needle: Needle) -> Iterator[int]:
        """Give every step that may have a needle, the likeliest first."""
        as_typed = (needle.good_in_json, needle.typed_in_json) if needle.typed_in_json.search(self._lower) else ()
        given = set()
        for pattern in chain(as_typed, needle.disguises_in(self._lower)):
            for place in self.having(pattern):
                if place not in given:
                    given.add(place)
                    yield place

    def passage(self, place: int, read: Callable[[Step], str]) -> Passage:
        step = _decode_step(self._steps[place])
        return Passage(self._first_step + place, _LABELS.get(step.kind) or one_line(step.tool), read(step))
