"""A step or a line of a heading as search reads it, and the excerpt that shows a hit in it."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ingest.search.folding import BETWEEN_TEXTS, fold, place_in, without_escapes
from ingest.search.query import Needle

_BEFORE, _AFTER = 40, 110  # characters around the match
_LONGEST = 400  # of an excerpt, whose match may be a long phrase
_SPACES = re.compile(r"\s+")


class Hit(NamedTuple):
    step: int | None  # None in the run's heading
    label: str
    pieces: list[str]  # every second one is a match


class Passage:
    def __init__(self, step: int | None, label: str, text: str) -> None:
        self.step, self.label, self.text = step, label, text
        self._folded = fold(text)
        self._lower = self._folded.lower()

    def first(self, needle: Needle) -> tuple[int, int] | None:
        """Give the span of a needle's first match, in the folded text."""
        return next(needle.spans(self._folded, self._lower), None)

    def hit(self, needles: Sequence[Needle]) -> Hit:
        """Cut the text down to a match of the first needle, and mark all of them in that."""
        text = unicodedata.normalize("NFC", without_escapes(self.text))
        begin, end = (place_in(text, offset) for offset in self.first(needles[0]) or (0, 0))
        opening = text.rfind(BETWEEN_TEXTS, 0, begin) + 1
        closing = (text + BETWEEN_TEXTS).index(BETWEEN_TEXTS, end)
        start = max(begin - _BEFORE, opening)
        stop = min(end + _AFTER, start + _LONGEST, closing)
        excerpt = f"{'…' * (start > opening)}{text[start:stop].strip()}{'…' * (stop < closing)}"
        return Hit(self.step, self.label, [_SPACES.sub(" ", each) for each in _marked(excerpt, needles)])


def _marked(text: str, needles: Sequence[Needle]) -> list[str]:
    folded, cuts = fold(text), [0]
    for start, stop in sorted(span for needle in needles for span in needle.spans(folded, folded.lower())):
        if len(cuts) > 1 and start <= cuts[-1]:
            cuts[-1] = max(cuts[-1], stop)
        else:
            cuts += [start, stop]
    places = [0, *(place_in(text, cut) for cut in cuts[1:]), len(text)]
    return [text[start:stop] for start, stop in pairwise(places)]
