"""The runs in which the index finds all of a query, and how well each one fits.

A run's score depends on its own text alone, so an order tells nothing of runs that are not in it.
"""

from collections.abc import Callable, Sequence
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
_NEEDLES_WEIGHED = 3
_WORDS_ASKED = 4
_RUNS_TRIED_TOGETHER = 2000
# Of more blocks than this a sample is tried first. If most of that passes its filters, the rest is not tried.
_MANY_BLOCKS, _SAMPLE, _MOST = 4000, 400, 0.75


class Block(NamedTuple):
    number: int
    needles: list[Needle]  # those that it may have
    together: bool  # whether it may have them in a row


class Candidates:
    """Holds a table of points, with a row for each needle and a column for each block that has any."""

    def __init__(self, query: Query, select: Callable[[list[int]], Sequence[int]]) -> None:
        """`select` is given the runs that have the words. It lists, in its order, those that are wanted."""
        self._query, index = query, lookup.Index()
        needles = sorted(query.needles, key=lambda each: -len(each.typed))  # the first leaves the fewest runs
        found: dict[Needle, Numbers] = {}
        runs = None
        for needle in needles:
            found[needle] = _with_terms(index, needle, runs)
            runs = distinct(run_of(found[needle]))
        assert runs is not None
        wanted = np.array(select(runs.tolist()), np.int64)
        runs = np.sort(wanted[_among(wanted, runs)])
        for needle in needles:
            found[needle] = _in_a_row(_within(found[needle], runs), needle)
            runs = distinct(run_of(found[needle]))
        self.runs: list[int] = wanted[_among(wanted, runs)].tolist()

        self._ids = _within(distinct(np.concatenate(list(found.values()))), runs)
        self._runs = run_of(self._ids)
        self._points = np.array([_among(self._ids, found[needle]) for needle in query.needles], np.int8)
        for points, needle in zip(self._points, query.needles, strict=True):
            if needle in needles[:_NEEDLES_WEIGHED] and needle.words and self.runs:
                points *= self._weights(index, max(needle.words, key=len))
        self._together = np.zeros(len(self._ids), bool)

    def by_score(self) -> list[int]:
        """Give `runs` with the best first. Equals keep their order."""
        firsts = np.flatnonzero(np.diff(self._runs, prepend=-1))
        # Any block may have a needle without terms, so that tells nothing.
        known = self._points * np.array([[bool(needle.terms)] for needle in self._query.needles])
        points = known + np.int8(_IN_HEADING) * ((known > 0) & (block_of(self._ids) == HEADING))
        bonus = _ALL_IN_ONE_BLOCK * self._points.all(axis=0) + _TOGETHER * self._together
        best = np.maximum.reduceat(np.vstack((points, bonus), dtype=np.int8), firsts, axis=1).sum(axis=0)
        scores = best + _PER_DOUBLING * np.log2(np.add.reduceat(known.any(axis=0), firsts).clip(1))
        given = np.array(self.runs, np.int64)
        order = np.argsort(-scores[np.searchsorted(self._runs[firsts], given)], kind="stable")
        ordered: list[int] = given[order].tolist()
        return ordered

    def try_together(self, runs: Sequence[int]) -> None:
        """Note which blocks of the first of these runs may have the needles in a row."""
        if self._query.together:
            tried = _among(self._runs, np.sort(runs[:_RUNS_TRIED_TOGETHER])) & self._points.all(axis=0)
            self._together = _among(
                self._ids, lookup.with_pairs(self._ids[tried], self._query.together.words)
            )

    def blocks_of(self, run: int) -> list[Block]:
        """List a run's blocks, with the likeliest to have its best step first, and its heading last."""
        own = slice(*np.searchsorted(self._runs, (run, run + 1)))
        columns = zip(
            self._ids[own].tolist(),
            self._points[:, own].T.tolist(),
            self._together[own].tolist(),
            strict=True,
        )
        blocks = [
            (Block(block_of(entry), list(compress(self._query.needles, points)), together), sum(points))
            for entry, points, together in columns
        ]
        return [block for block, _ in sorted(blocks, key=lambda each: _promise(*each), reverse=True)]

    def _weights(self, index: lookup.Index, word: bytes) -> Numbers:
        weights = np.ones(len(self._ids), np.int8)
        for weight, blocks in enumerate(index.by_level(word), 2):
            weights[_among(self._ids, blocks)] = weight
        return weights


def _promise(block: Block, points: int) -> tuple[int, ...]:
    return block.number != HEADING, block.together, len(block.needles), points


def _with_terms(index: lookup.Index, needle: Needle, runs: Numbers | None) -> Numbers:
    """Find the blocks that have a needle's words, in these runs or in any."""
    if runs is not None and not len(runs):
        return runs
    longest = sorted(needle.terms, key=lambda each: (-len(each[0]), each))[:_WORDS_ASKED]
    blocks = index.with_word(*longest[0]) if longest else index.every_block()
    if runs is not None:
        blocks = _within(blocks, runs)
    for word, whole in longest[1:]:
        if len(blocks):
            blocks = blocks[_among(blocks, index.with_word(word, whole))]
    return blocks


def _in_a_row(blocks: Numbers, needle: Needle) -> Numbers:
    """Leave out blocks in which a needle's words do not follow each other, unless those are few."""
    if len(blocks) > _MANY_BLOCKS:
        sample = blocks[:: len(blocks) // _SAMPLE]
        if len(lookup.with_pairs(sample, needle.words)) > _MOST * len(sample):
            return blocks
    return lookup.with_pairs(blocks, needle.words)


def _within(blocks: Numbers, runs: Numbers) -> Numbers:
    kept: Numbers = blocks[_among(run_of(blocks), runs)]
    return kept


def _among(numbers: Numbers, ordered: Numbers) -> Numbers:
    """Do as `np.isin`, and several times as fast, since the second array is sorted."""
    if not len(ordered):
        return np.zeros(len(numbers), bool)
    found: Numbers = ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers
    return found
