"""A block's two Bloom filters, which tell that some characters are nowhere in it without reading its text.

A text that has a needle, even inside its words, has all of the needle's pairs and grams.

- A *pair* is the end of a word with the start of the next, whatever lies between them.
- A *gram* is up to four bytes in a row, without a space: in a word, or from a mark on.

Lesser pairs go with the grams, so that the filter of pairs, which a phrase asks first, is small.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ingest.search.words import (
    BLANKED,
    FIRST_BYTES,
    MIXER,
    Numbers,
    Words,
    distinct,
    windows,
    without_repeats,
)

_GRAM_BYTES, _SIDE_BYTES = 4, 3
# The bytes that a lesser pair has of each word. It serves a needle that begins or ends with a short word.
_LESSER_SIDES = ((2, 1), (1, 2))
_LAST_BYTES = FIRST_BYTES[_SIDE_BYTES] ^ FIRST_BYTES[_SIDE_BYTES::-1]  # masks for a word's end, by its length
# A filter then lets through one in 150 of the pairs that its text lacks, and one in 25 of the grams.
# Most needles have many grams, and a phrase of two words may have only one pair that tells.
_BITS_PER_PAIR, _BITS_PER_GRAM = 11, 7
_SPARE_BITS = 1024  # make that far rarer for a small text, such as a heading, at little cost
# A key sets one bit for each of these, which are any large odd numbers.
_PAIR_FACTORS = np.array([[0x85EBCA6B], [0xC2B2AE35], [0x27D4EB2F], [0x165667B1], [0x9E3779B1]], np.uint32)
_GRAM_FACTORS = _PAIR_FACTORS[:3]
_BITS_ASKED, _KEYS_OF_A_KIND = 48, 12  # of a long needle. More would rule out little more
_BYTES_AT_ONCE = 1 << 20  # the arrays take some twenty times as much
_CASE_BITS = np.uint32(0x20202020)  # setting them is the quickest way to lower case
_SPACE = ord(" ")
_LAST_BREAK = ord("\r")  # the bytes up to it, such as tabs, begin no gram


class Probes(NamedTuple):
    """Some bits, modulo its size, that each filter must have."""

    pairs: list[int]
    grams: list[int]


class Summary(NamedTuple):
    """All that the index keeps of a text."""

    terms: str  # with a space after each
    long_words: str
    pairs: bytes  # a filter, as is the next
    grams: bytes


def summary_of(folded: bytes) -> Summary:
    terms: list[bytes] = []
    long_words: list[bytes] = []
    pairs: list[Numbers] = []
    grams: list[Numbers] = []
    for words in map(Words, _pieces(folded)):
        terms.append(words.terms())
        long_words.append(words.long_words())
        pairs.append(distinct(_pairs(words)))
        grams.append(distinct(_hashed([pairs[-1] & _mask(*sides) for sides in _LESSER_SIDES])))
        # These have all of its words, in a tenth of its length.
        grams.append(_hashed([*_grams(words, terms[-1].replace(b"_", b" ") + long_words[-1])]))
    return Summary(
        b"".join(terms).decode("latin-1"),
        b" ".join(long_words).decode("latin-1"),
        _filter_of(_hashed(pairs), _BITS_PER_PAIR, _PAIR_FACTORS),
        _filter_of(np.concatenate(grams), _BITS_PER_GRAM, _GRAM_FACTORS),
    )


def probes_anywhere(needle: bytes) -> Probes:
    """Give the bits that are set for a text that has this folded needle."""
    words = Words(needle)
    pairs = _pairs(words)
    # A word at either end may be longer in the text, so a pair takes no more of it than the needle has.
    before, after = np.full((2, len(pairs)), _SIDE_BYTES)
    blanked = needle.translate(BLANKED)
    if not blanked.startswith(b" "):
        before[:1] = words.lengths[:1]
    if not blanked.endswith(b" "):
        after[-1:] = words.lengths[-1:]
    is_whole = (before >= _SIDE_BYTES) & (after >= _SIDE_BYTES)
    is_outer = np.isin(np.arange(len(pairs)), (0, len(pairs) - 1))
    lesser = [
        pairs[is_outer & (before >= end) & (after >= start)] & _mask(end, start)
        for end, start in _LESSER_SIDES
    ]
    longest, *shorter = _grams(words, blanked)
    # A gram that begins a longer one tells little more.
    own = [np.setdiff1d(each, longer >> 8) for longer, each in pairwise((longest, *shorter))]
    return Probes(
        _probes([pairs[is_whole]], _PAIR_FACTORS), _probes([*lesser, longest, *own, *shorter], _GRAM_FACTORS)
    )


def probes_as_words(needle: bytes) -> Probes:
    """Give the bits that are set for a text in which the words of this needle follow each other."""
    return Probes(_probes([_pairs(Words(needle))], _PAIR_FACTORS), [])


def _pieces(folded: bytes) -> Iterator[bytes]:
    """Cut a giant text between words. Each piece begins with enough of the one before to lose no key."""
    start = stop = 0
    blanked = folded.translate(BLANKED) if len(folded) > _BYTES_AT_ONCE else b""
    while (stop := blanked.find(b" ", stop + _BYTES_AT_ONCE)) > 0:
        yield folded[start:stop]
        start += blanked[start : stop - _GRAM_BYTES].rstrip().rfind(b" ") + 1
    yield folded[start:]


def _grams(words: Words, spaced_words: bytes) -> Iterator[Numbers]:
    """Give the distinct grams of each length, from the longest. Their first byte is the highest."""
    in_words = windows(spaced_words + b" " * _GRAM_BYTES, ">u4")
    text = np.frombuffer(words.text, np.uint8)
    marks = np.flatnonzero((text > _LAST_BREAK) & (text != _SPACE) & ~words.in_word)
    with_marks = windows(words.text, ">u4")[marks]
    grams = np.concatenate((in_words, with_marks), dtype=np.uint32)
    grams |= _CASE_BITS
    grams.sort()
    for _ in range(_GRAM_BYTES):
        grams = without_repeats(grams)
        yield grams[(grams.view(np.uint8) == _SPACE).view(np.uint32) == 0]
        grams >>= 8


def _pairs(words: Words) -> Numbers:
    """Give the end of each word and the start of the next, as one number. Zeros pad a short word."""
    ends = words.eights[words.ends[:-1] - _SIDE_BYTES] & _LAST_BYTES.take(words.lengths[:-1], mode="clip")
    pairs: Numbers = ends | (words.heads[1:] & FIRST_BYTES[_SIDE_BYTES]) << 8 * _SIDE_BYTES
    return pairs


def _mask(end: int, start: int) -> np.uint64:
    """Give the bits of a pair that hold so many bytes of the one word's end and of the other's start."""
    return np.uint64(((1 << 8 * (end + start)) - 1) << 8 * (_SIDE_BYTES - end))


def _hashed(keys: list[Numbers]) -> Numbers:
    hashes: Numbers = np.concatenate(keys, dtype=np.uint64) * MIXER >> 32
    return hashes.astype(np.uint32)


def _probes(keys: list[Numbers], factors: Numbers) -> list[int]:
    hashes = _hashed([each[:_KEYS_OF_A_KIND] for each in keys])
    return [*dict.fromkeys((hashes * factors).T.ravel().tolist())][:_BITS_ASKED]


def _filter_of(keys: Numbers, bits_per_key: int, factors: Numbers) -> bytes:
    size = len(keys) * bits_per_key // 8 * 8 + _SPARE_BITS
    probes = (keys * factors).ravel()
    probes -= probes // size * size  # NumPy's `%` takes several times as long
    bits = np.zeros(size, bool)
    bits[probes.astype(np.intp)] = True
    return np.packbits(bits, bitorder="little").tobytes()
