"""Compare texts by wording: bands of MinHash signatures propose pairs, and TF-IDF vectors check them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from insights.detectors.repeated_ask.clusters import Bands, Vectors, distinct

# Character n-grams need no word breaks and forgive typing errors.
GRAM_LENGTHS = (3, 4, 5)
GRAM_BITS = 22  # n-grams are hashed to this many bits: few collide, and a table of counts stays small
DIMENSIONS = 1024  # a cosine near 0.6 is then off by about 0.02, and 100,000 vectors take 400 MB
BANDS, ROWS = 24, 2  # texts that share 40% of their n-grams meet in some bucket 98 times in 100
TEXTS_AT_ONCE = 512  # bounds the memory that n-grams take
# No n-gram counts as rarer than one in this many texts, or a large project would split on any odd word.
RAREST = 8
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def fingerprint(texts: Sequence[str]) -> tuple[Vectors, Bands]:
    """Return each text's vector and buckets. No text may be empty."""
    bands = _band_keys(texts)
    holders = np.zeros(1 << GRAM_BITS, np.int32)
    for _, _, grams in _batches(texts):
        np.add.at(holders, grams, np.int32(1))

    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    for batch, owners, grams in _batches(texts):
        # The root keeps one rare word, such as a name, from deciding a match.
        rarity = np.sqrt(np.log(((1 + len(texts)) / (1 + holders[grams])).clip(max=RAREST)) + 1)
        cells = owners * DIMENSIONS + (grams >> 1) % DIMENSIONS
        sums = np.bincount(cells, np.where(grams & 1, rarity, -rarity), vectors[batch].size)
        vectors[batch] = sums.reshape(-1, DIMENSIONS)
        vectors[batch] /= np.linalg.norm(vectors[batch], axis=1, keepdims=True).clip(min=1e-9)
    return vectors, bands


def _batches(texts: Sequence[str]) -> Iterator[tuple[slice, NDArray[np.int64], NDArray[np.int64]]]:
    """Yield, for some texts at a time, each distinct n-gram beside the text that holds it, text by text."""
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        batch = slice(start, start + TEXTS_AT_ONCE)
        padded = [f" {text} " for text in texts[batch]]
        characters = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32)
        owners = np.repeat(np.arange(len(padded)), [len(text) for text in padded])
        hashes = np.zeros(len(characters), np.uint64)
        within_word = np.ones(len(characters), bool)
        found = []
        for length in range(1, max(GRAM_LENGTHS) + 1):
            last = characters[length - 1 :]
            hashes = (hashes[: len(last)] ^ last) * _MIXER
            if length in GRAM_LENGTHS:
                # Texts are padded with spaces, so this also keeps an n-gram within one text.
                within_word = within_word[: len(last)] & (characters[length - 2 : -1] != ord(" "))
                grams = (hashes >> (64 - GRAM_BITS)).astype(np.int64)
                found.append((owners[: len(last)] << GRAM_BITS | grams)[within_word])
        pairs = distinct(np.concatenate(found))
        yield batch, pairs >> GRAM_BITS, pairs & ((1 << GRAM_BITS) - 1)


def _band_keys(texts: Sequence[str]) -> Bands:
    """Put each text in one LSH bucket for each band."""
    buckets = np.zeros((BANDS, len(texts)), np.uint64)
    if len(texts) == 1:
        return buckets
    from insights.detectors.repeated_ask.signatures import signatures_of  # it loads datasketch

    signatures = signatures_of(_gram_sets(texts), BANDS * ROWS)
    keys = signatures[:, ::ROWS] << np.uint64(32) | signatures[:, 1::ROWS]  # a band's two rows as one number
    for band, own in zip(buckets, keys.T, strict=True):
        _, first, bucket = np.unique(own, return_index=True, return_inverse=True)
        band[:] = first[bucket]  # a bucket is named for its first text
    # Within a bucket, texts that also share one in the band before come side by side.
    return buckets << np.uint64(32) | np.roll(buckets, 1, axis=0)


def _gram_sets(texts: Sequence[str]) -> Iterator[list[int]]:
    for _, owners, grams in _batches(texts):
        for own in np.split(grams, np.flatnonzero(np.diff(owners)) + 1):
            yield own.tolist()
