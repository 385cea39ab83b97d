"""The runs in which the index finds all of a query, and how well each one fits.

A run's score depends on its own text alone, so an order tells nothing of runs that are not in it.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from ingest.search.entries import HEADING
from ingest.search.query import Needle, Query
from ingest.search.words import Numbers, distinct
from ingest.store.search import lookup
from ingest.store.search.ids import block_of, run_of

# A block has one point for a needle, and with the whole word one more for each of `terms.LEVELS`.
_IN_HEADING = 5  # more points, so that a title beats any number of mentions
_ALL_IN_ONE_BLOCK = 2
_TOGETHER = 6
_PER_DOUBLING = 0.25  # of the number of blocks with a match. It is small, or the longest run would always win
# These bound the questions to the index. What they leave out only ranks, or is checked in the text.
_NEEDLES_WEIGHED = 5
_WORDS_ASKED = 6


class Block(NamedTuple):
    number: int
    needles: list[Needle]  # those that it may have
    together: bool  # whether it may have them in a row


class Candidates:
    """Holds a table of points, with a row for each needle and a column for each block that has any."""

    def __init__(self, query: Query) -> None:
        self._needles = query.needles
        with lookup.opened() as index:
            found = _blocks_of_each(index, query.needles)
            self._ids = distinct(np.concatenate(found))
            self._points = np.array([np.isin(self._ids, blocks) for blocks in found], np.int8)
            for points, needle in zip(self._points, query.needles[:_NEEDLES_WEIGHED], strict=False):
                if needle.words and points.any():
                    points *= self._weights(index, max(needle.words, key=len))
            has_all = self._points.all(axis=0)
            words = query.together.words if query.together else []
            self._together = np.isin(self._ids, index.with_pairs(self._ids[has_all], words) if words else [])
        self._runs = run_of(self._ids)
        self._bonus = _ALL_IN_ONE_BLOCK * has_all + _TOGETHER * self._together

    def scores(self) -> dict[int, float]:
        """Give the score of each run, by its id."""
        firsts = np.flatnonzero(np.diff(self._runs, prepend=-1))
        points = self._points + _IN_HEADING * ((self._points > 0) & (block_of(self._ids) == HEADING))
        scores = np.maximum.reduceat(np.vstack((points, self._bonus)), firsts, axis=1).sum(axis=0)
        spread = _PER_DOUBLING * np.log2(np.diff(firsts, append=len(self._runs)))
        return dict(zip(self._runs[firsts].tolist(), (scores + spread).tolist(), strict=True))

    def blocks_of(self, run: int) -> list[Block]:
        """List a run's blocks, with the likeliest to have its best step first, and its heading last."""
        own = slice(*np.searchsorted(self._runs, (run, run + 1)))
        points, together, numbers = self._points[:, own], self._together[own], block_of(self._ids[own])
        order = np.lexsort(
            (-points.sum(axis=0), -np.count_nonzero(points, axis=0), ~together, numbers == HEADING)
        )
        return [
            Block(int(numbers[i]), list(compress(self._needles, points[:, i].tolist())), bool(together[i]))
            for i in order.tolist()
        ]

    def _weights(self, index: lookup.Index, word: bytes) -> Numbers:
        weights = np.ones(len(self._ids), np.int8)
        for weight, blocks in enumerate(index.by_level(word), 2):
            weights[np.isin(self._ids, blocks)] = weight
        return weights


def _blocks_of_each(index: lookup.Index, needles: list[Needle]) -> list[Numbers]:
    """Find the blocks that may have each needle, in the runs that may have them all."""
    longest, *others = sorted(needles, key=lambda each: -len(each.typed))  # it leaves the fewest runs
    found = {longest: _blocks_with(index, longest, None)}
    runs = run_of(found[longest])
    for needle in others:
        found[needle] = _blocks_with(index, needle, runs)
        runs = run_of(found[needle])
    return [found[needle][np.isin(run_of(found[needle]), runs)] for needle in needles]


def _blocks_with(index: lookup.Index, needle: Needle, runs: Numbers | None) -> Numbers:
    if runs is not None and not len(runs):
        return runs
    last = len(needle.words) - 1
    wanted = {(word, i < last or not needle.is_open) for i, word in enumerate(needle.words)}
    longest = sorted(wanted, key=lambda each: (-len(each[0]), each))[:_WORDS_ASKED]
    blocks = index.with_word(*longest[0]) if longest else index.every_block()
    if runs is not None:
        blocks = blocks[np.isin(run_of(blocks), runs)]
    for word, whole in longest[1:]:
        if len(blocks):
            blocks = blocks[np.isin(blocks, index.with_word(word, whole))]
    return index.with_pairs(blocks, needle.words)
