"""Find a text's words, and list each distinct one once, as a term of the index.

A history has millions of words, so none becomes a Python object. They stay in arrays, as numbers: a word's
head is its first eight bytes, and its tail the next eight.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingest.search.folding import WORD
from ingest.search.terms import LEVELS, TERM_BYTES, level_mark

Numbers = NDArray[Any]

BLANKED = re.sub(rb"[^%b]" % WORD, b" ", bytes(range(256))).lower()  # leaves only words, in lower case
MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], "<u8")  # masks, by their length
_MARGIN = b" " * TERM_BYTES  # lets a number be read at either end of a text
_MARKS = np.array(
    [f"{level_mark(sum(count >= each for each in LEVELS) - 1)} " for count in range(LEVELS[-1] + 1)], "S8"
)


class Words:
    """The words of a folded text. Places count from the start of `text`, which has a margin."""

    def __init__(self, folded: bytes) -> None:
        self.text = b"".join((_MARGIN, folded, _MARGIN))
        self._blanked = blanked = self.text.translate(BLANKED)
        self.eights = windows(blanked, "<u8")
        self.in_word = np.frombuffer(blanked, np.uint8) != ord(" ")
        changes = np.flatnonzero(self.in_word[1:] != self.in_word[:-1]) + 1
        self.starts, self.ends = changes[::2], changes[1::2]
        self.lengths = self.ends - self.starts
        self.heads = self._read(self.starts, self.lengths)

    def terms(self) -> bytes:
        """Give each distinct word, with the mark of how often it is there and a space."""
        long = np.flatnonzero(self.lengths > 8)
        heads, tails = self.heads[long], self._read(self.starts[long] + 8, self.lengths[long] - 8)
        order = np.argsort(heads * MIXER + tails)  # brings equal words together
        short = self.heads.copy()
        short[long] = 0
        short.sort()
        return _counted(short[len(long) :]) + _counted(heads[order], tails[order])

    def long_words(self) -> bytes:
        """Give each distinct word that its term cuts short, with spaces between them."""
        long = np.flatnonzero(self.lengths > TERM_BYTES)
        spans = zip(self.starts[long].tolist(), self.ends[long].tolist(), strict=True)
        return b" ".join(dict.fromkeys(self._blanked[start:end] for start, end in spans))

    def _read(self, starts: Numbers, lengths: Numbers) -> Numbers:
        """Give up to eight bytes from each start, as one number."""
        read: Numbers = self.eights[starts] & FIRST_BYTES.take(lengths, mode="clip")
        return read


def windows(text: bytes, kind: str) -> Numbers:
    """View the bytes from each place on as one number of this kind."""
    return np.ndarray(len(text) - np.dtype(kind).itemsize + 1, kind, text, strides=(1,))


def distinct(numbers: Numbers) -> Numbers:
    """Do as `np.unique`, which in newer releases hashes, and is several times as slow."""
    return without_repeats(np.sort(numbers))


def without_repeats(ordered: Numbers) -> Numbers:
    return ordered[_firsts(ordered)]


def among(numbers: Numbers, ordered: Numbers) -> Numbers:
    """Do as `np.isin`, and several times as fast, since the second array is sorted."""
    if not len(ordered):
        return np.zeros(len(numbers), bool)
    found: Numbers = ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers
    return found


def _counted(*columns: Numbers) -> bytes:
    """Write a term for each run of equal rows."""
    firsts = _firsts(*columns)
    counts = np.append(firsts[1:], len(columns[0]))[: len(firsts)] - firsts
    marks = _MARKS.view("<u8").take(counts, mode="clip")
    return np.column_stack([*(each[firsts] for each in columns), marks]).tobytes().translate(None, b"\0")


def _firsts(first: Numbers, *others: Numbers) -> Numbers:
    """Find the rows that differ from the one before."""
    differs = np.empty(len(first), bool)
    differs[:1] = True
    np.not_equal(first[1:], first[:-1], out=differs[1:])
    for each in others:
        differs[1:] |= each[1:] != each[:-1]
    return differs.nonzero()[0]
