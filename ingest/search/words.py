"""Index a text: list each of its distinct words once, and make a filter of its pairs of neighbouring words.

A history has millions of words, so none becomes a Python object. They stay in arrays, as numbers: a word's
head is its first eight bytes, and its tail the next eight.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ingest.search.folding import SYMBOL_START, WORD
from ingest.search.terms import LEVELS, SHORTEST_START, TERM_BYTES, as_flag, level_mark, stem_of, symbols_in

Numbers = NDArray[Any]

_BLANKED = re.sub(rb"[^%b]" % WORD, b" ", bytes(range(256))).lower()  # leaves only words, in lower case
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], "<u8")  # masks, by their length
_MARKS = np.array(
    [f"{level_mark(sum(count >= each for each in LEVELS) - 1)} " for count in range(LEVELS[-1] + 1)], "S8"
)
_BYTES_AT_ONCE = 1 << 20  # the arrays take some twenty times as much
# With four probes, the filter then lets through one in 400 of the pairs that its text lacks.
_BITS_PER_PAIR = 16
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number, as are the next
_PROBES = np.array([[0x85EBCA6B], [0xC2B2AE35], [0x27D4EB2F], [0x165667B1]], np.uint32)


class _Words(NamedTuple):
    starts: Numbers
    lengths: Numbers
    heads: Numbers


def terms_and_pairs(folded: bytes) -> tuple[str, bytes]:
    """Give a text's terms, with a space after each, and the Bloom filter of its pairs."""
    terms, pairs = [], []
    for text in map(_Text, _pieces(folded)):
        parts, within = text.parts()
        pairs += [_pairs(text.words.heads[:-1], text.words.heads[1:])]
        pairs += [_pairs(parts.heads, text.words.heads.take(within + 1, mode="clip"))]
        terms += [text.terms(words).decode("latin-1") for words in (text.words, parts)]
        terms += [f"{stem_of(word)}{level_mark(0)} " for word in (*text.symbols(), *text.flags())]
    return "".join(terms), _filter_of(distinct(np.concatenate(pairs)))


def probes_of(words: Sequence[bytes]) -> list[int]:
    """List the bits, modulo its size, that a text's filter has if these words follow each other there."""
    heads = _Text(b" ".join(words)).words.heads
    probes: list[int] = (_pairs(heads[:-1], heads[1:]) * _PROBES).T.ravel().tolist()
    return probes


def distinct(numbers: Numbers) -> Numbers:
    """Do as `np.unique`, which in newer releases hashes, and is several times as slow."""
    ordered = np.sort(numbers)
    return ordered[_firsts(ordered)]


def _pieces(folded: bytes) -> Iterator[bytes]:
    """Cut a giant text between words. Each piece begins with the last word of the one before."""
    start = stop = 0
    blanked = folded.translate(_BLANKED) if len(folded) > _BYTES_AT_ONCE else b""
    while (stop := blanked.find(b" ", stop + _BYTES_AT_ONCE)) > 0:
        yield folded[start:stop]
        start += blanked[start:stop].rstrip().rfind(b" ") + 1
    yield folded[start:]


class _Text:
    """A folded text, and its words."""

    def __init__(self, folded: bytes) -> None:
        padded = b"".join((b"  ", folded, b" " * TERM_BYTES))
        blanked = padded.translate(_BLANKED)
        self._bytes = np.frombuffer(padded, np.uint8)
        self._eights = _eights(blanked)
        self._in_word = np.frombuffer(blanked, np.uint8) != ord(" ")
        edges = np.flatnonzero(self._in_word[1:] != self._in_word[:-1])
        self.words = self._words(edges[::2] + 1, edges[1::2] + 1)

    def parts(self) -> tuple[_Words, Numbers]:
        """Give the rest of a word from each of its parts, as `terms` defines them, and that word's number."""
        data, in_word = self._bytes, self._in_word
        lower, upper = data - np.uint8(ord("a")) < 26, data - np.uint8(ord("A")) < 26
        digit = data - np.uint8(ord("0")) < 10

        def at(mask: Numbers, distance: int) -> Numbers:
            return mask[2 + distance : len(mask) - 3 + distance]

        capitalised = at(in_word, -1) & at(lower, 1) & at(lower, 2)
        acronym = at(lower, -1) & at(upper, 1) & at(upper, 2)
        numbered = ~at(in_word, -2) & at(lower | upper, -1) & at(digit, 0)
        escaped = at(data == ord("\\"), -2) & at((data == ord("n")) | (data == ord("t")), -1) & at(in_word, 0)
        starts = np.flatnonzero(at(upper, 0) & (capitalised | acronym) | numbered | escaped) + 2
        within = np.searchsorted(self.words.starts, starts) - 1
        return self._words(starts, self.words.starts[within] + self.words.lengths[within]), within

    def symbols(self) -> list[bytes]:
        starts = np.flatnonzero(self._bytes == SYMBOL_START)
        return symbols_in(distinct(_eights(self._bytes.data)[starts]).tobytes())

    def flags(self) -> list[bytes]:
        dashes = self._bytes == ord("-")
        starts = np.flatnonzero(dashes[:-2] & dashes[1:-1] & self._in_word[2:]) + 2
        heads = self.words.heads[np.searchsorted(self.words.starts, starts)]
        return list(map(as_flag, distinct(heads).view("S8").tolist()))

    def terms(self, words: _Words) -> bytes:
        """Give each distinct one of these words, with the mark of how often it is there."""
        long = np.flatnonzero(words.lengths > 8)
        heads, tails = words.heads[long], self._read(words.starts[long] + 8, words.lengths[long] - 8)
        order = np.argsort(heads * _MIXER + tails)  # brings equal words together
        short = words.heads.copy()
        short[long] = 0
        short.sort()
        return _counted(short[len(long) :]) + _counted(heads[order], tails[order])

    def _words(self, starts: Numbers, ends: Numbers) -> _Words:
        lengths = ends - starts
        return _Words(starts, lengths, self._read(starts, lengths))

    def _read(self, starts: Numbers, lengths: Numbers) -> Numbers:
        """Give up to eight bytes from each start, as one number."""
        read: Numbers = self._eights[starts] & _FIRST_BYTES.take(lengths, mode="clip")
        return read


def _eights(text: bytes | memoryview) -> Numbers:
    """View the eight bytes from each place on as one number."""
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


def _counted(*columns: Numbers) -> bytes:
    """Write a term for each run of equal rows."""
    firsts = _firsts(*columns)
    counts = np.append(firsts[1:], len(columns[0]))[: len(firsts)] - firsts
    marks = _MARKS.view("<u8").take(counts, mode="clip")
    return np.column_stack([*(each[firsts] for each in columns), marks]).tobytes().translate(None, b"\0")


def _firsts(*columns: Numbers) -> Numbers:
    """Find the rows that differ from the one before."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for each in columns:
        differs[1:] |= each[1:] != each[:-1]
    return np.flatnonzero(differs)


def _pairs(heads: Numbers, following: Numbers) -> Numbers:
    """Hash each word with the start of the next, which is all that a query may have of it."""
    hashes: Numbers = (heads * _MIXER + (following & _FIRST_BYTES[SHORTEST_START])) * _MIXER >> 32
    return hashes.astype(np.uint32)


def _filter_of(pairs: Numbers) -> bytes:
    bits = np.zeros(8 * (len(pairs) * _BITS_PER_PAIR // 8 + 1), bool)
    for probe in _PROBES:
        bits[(pairs * probe % np.uint32(len(bits))).astype(np.intp)] = True
    return np.packbits(bits, bitorder="little").tobytes()
