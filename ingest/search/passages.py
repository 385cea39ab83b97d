"""A step or a line of a heading as search reads it, and the excerpt that shows a hit in it."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ingest.search.folding import BETWEEN_TEXTS, fold, place_in, without_escapes
from ingest.search.needles import Needle

_AROUND_FIRST, _AROUND_OTHERS = (40, 80), (20, 30)  # characters before and after a match
_MOST_EXCERPTS = 3
_LONGEST = 400  # of an excerpt, whose match may be a long phrase
_SPACES = re.compile(r"\s+")


class Hit(NamedTuple):
    step: int | None  # None in the run's heading
    label: str
    pieces: list[str]  # every second one is a match


class Passage:
    def __init__(self, step: int | None, label: str, text: str) -> None:
        self.step, self.label, self.text = step, label, text
        self._lower = fold(text).lower()

    def first(self, needle: Needle) -> tuple[int, int] | None:
        """Give the span of a needle's first good match, or else its first, in the folded text."""
        return next(needle.spans(self._lower), None)

    def hit(self, needles: Sequence[Needle]) -> Hit:
        """Cut the text down to a match of each of the first needles, and mark all of them in that."""
        text = unicodedata.normalize("NFC", without_escapes(self.text))
        pieces = [""]
        for start, stop in sorted(self._excerpts(text, needles)):
            opening = (
                "…" if start and text[start - 1] != BETWEEN_TEXTS and not pieces[-1].endswith("… ") else ""
            )
            closing = "… " if stop < len(text) and text[stop] != BETWEEN_TEXTS else " "
            first, *others = _marked(f"{opening}{text[start:stop].strip()}{closing}", needles)
            pieces[-1:] = [pieces[-1] + first, *others]
        pieces[-1] = pieces[-1].rstrip()
        return Hit(self.step, self.label, [_SPACES.sub(" ", each) for each in pieces])

    def _excerpts(self, text: str, needles: Sequence[Needle]) -> list[tuple[int, int]]:
        """Choose parts of the text that do not overlap, each within one argument or result."""
        chosen: list[tuple[int, int]] = []
        for needle in needles:
            shown = fold(BETWEEN_TEXTS.join(text[start:stop] for start, stop in chosen)).lower()
            if len(chosen) < _MOST_EXCERPTS and not any(needle.spans(shown)):
                first, last = self.first(needle) or (0, 0)
                begin = place_in(text, first)
                end = begin + place_in(text[begin : begin + _LONGEST], last - first)
                opening = text.rfind(BETWEEN_TEXTS, 0, begin) + 1
                closing = (text + BETWEEN_TEXTS).index(BETWEEN_TEXTS, end)
                before, after = _AROUND_OTHERS if chosen else _AROUND_FIRST
                start, stop = max(begin - before, opening), min(end + after, begin + _LONGEST, closing)
                for other in [each for each in chosen if each[0] <= stop and start <= each[1]]:
                    chosen.remove(other)
                    start, stop = min(start, other[0]), max(stop, other[1])
                chosen.append((start, stop))
        return chosen


def _marked(text: str, needles: Sequence[Needle]) -> list[str]:
    folded, cuts = fold(text).lower(), [0]
    for start, stop in sorted(span for needle in needles for span in needle.spans(folded)):
        if len(cuts) > 1 and start <= cuts[-1]:
            cuts[-1] = max(cuts[-1], stop)
        else:
            cuts += [start, stop]
    places = [0, *(place_in(text, cut) for cut in cuts[1:]), len(text)]
    return [text[start:stop] for start, stop in pairwise(places)]
