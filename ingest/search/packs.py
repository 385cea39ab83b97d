"""A pack of steps as search reads it: its JSON is searched as a whole, and few steps are decoded."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate

import msgspec

from ingest.search.folding import beyond_ascii
from ingest.search.needles import Needle
from ingest.search.passages import Passage
from ingest.trace import Kind, Step

_LABELS = {Kind.PROMPT: "Prompt", Kind.REPLY: "Reply", Kind.THOUGHT: "Thinking", Kind.COMPACTION: "Summary"}
_ESCAPE = b"\\u001b"
_COLOURS = re.compile(rb"\\u001b(?<!\\\\u001b)\[[0-9;]*m")  # most of the escapes that folding takes out
_decode_step = msgspec.json.Decoder(Step).decode


class Pack:
    """Knows a step by its place in the pack. The JSON has no space between its steps."""

    def __init__(self, first_step: int, json: bytes) -> None:
        self._first_step, self.json, self._lower = first_step, json, json.lower()

    def having(self, pattern: re.Pattern[bytes], first: int = 0) -> Iterator[int]:
        """Give the steps, from the `first` on, whose JSON has a pattern."""
        start = self._starts[first] if first else 1
        while match := pattern.search(self._lower, start, len(self._lower) - 1):
            following = bisect(self._starts, match.start())
            yield following - 1
            start = self._starts[following]

    def has(self, place: int, pattern: re.Pattern[bytes]) -> bool:
        return place < len(self._steps) and bool(
            pattern.search(self._lower, *self._starts[place : place + 2])
        )

    def may_have(self, needle: Needle) -> Iterator[int]:
        """Give every step that may have a needle, the likeliest first."""
        given = set()
        for place in self._suspects(needle):
            if place not in given:
                given.add(place)
                yield place

    def passage(self, place: int, read: Callable[[Step], str]) -> Passage:
        step = _decode_step(self._steps[place])
        return Passage(self._first_step + place, _LABELS.get(step.kind) or step.tool, read(step))

    def _suspects(self, needle: Needle) -> Iterator[int]:
        if first := needle.typed_in_json.search(self._lower):
            place = max(bisect(self._starts, first.start()) - 1, 0)
            yield from self.having(needle.good_in_json, place)
            yield from self.having(needle.typed_in_json, place)
        # The rest may have it other than as typed: with other marks, with an accent, or in colours.
        if not needle.typed.isascii():
            yield from self.having(needle.plain_in_json)
        for character in sorted(beyond_ascii(self._lower)):
            if needle.may_be_spelt_with(character):
                yield from self._containing(character.encode())
            elif needle.may_be_marked_with(character):
                yield from (
                    p for p in self._containing(character.encode()) if self.has(p, needle.plain_in_json)
                )
        for place in self._containing(_ESCAPE):
            plain = _COLOURS.sub(b"", self._lower[self._starts[place] : self._starts[place + 1]])
            if _ESCAPE in plain or needle.plain_in_json.search(plain):
                yield place

    def _containing(self, part: bytes) -> Iterator[int]:
        return self.having(re.compile(re.escape(part))) if part in self._lower else iter(())

    @cached_property
    def _steps(self) -> list[msgspec.Raw]:
        return msgspec.json.decode(self.json, type=list[msgspec.Raw])

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(step) + 1 for step in self._steps), initial=1))
