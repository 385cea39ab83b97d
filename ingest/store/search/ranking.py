"""What the index's terms tell of a query: which blocks have its words, and how well each run fits.

A run's score depends on its own text alone, so an order tells nothing of runs that are not in it.
"""

from collections.abc import Sequence

import numpy as np

from ingest.search.entries import HEADING
from ingest.search.filters import probes_as_words
from ingest.search.needles import Needle
from ingest.search.query import Query
from ingest.search.terms import stem_of
from ingest.search.words import Numbers, among, distinct
from ingest.store.search import lookup
from ingest.store.search.ids import block_of, run_of

# A block has one point for a needle's terms, and with the whole word one more for each of `terms.LEVELS`.
_IN_HEADING = 5  # more points, so that a title beats any number of mentions
_ALL_IN_ONE_BLOCK = 2
_IN_A_ROW = 20  # more than how often the words are there can make up for
_ALL_IN_THE_RUN = 1000  # more than all the rest, so that a match inside a word comes after the others
_PER_DOUBLING = 0.25  # of the number of blocks with a match. It is small, or the longest run would always win
# These bound the questions to the index. What they leave out only ranks, or is checked in the text.
_NEEDLES_ASKED = 16
_NEEDLES_WEIGHED = 3
_RUNS_TRIED_IN_A_ROW = 500
# Among many runs, a word that all of the first few have is slow to ask for, and tells little.
_MANY_RUNS, _FEW_RUNS = 5000, 16
_ALWAYS_ASKED = 2  # the longest needles, however common


class Ranking:
    """Holds a table of points, with a row for each needle asked for and a column for each block with any."""

    def __init__(self, query: Query, runs: Sequence[int]) -> None:
        self._query, self._given = query, np.array(runs, np.int64)
        index, wanted = lookup.Index(), np.sort(self._given)
        self.found: dict[Needle, Numbers] = {}  # the blocks of these runs that have each needle's terms
        for needle in _worth_asking(query, runs):
            blocks = _with_terms(index, needle)
            self.found[needle] = blocks[among(run_of(blocks), wanted)]
        self._blocks = distinct(np.concatenate([wanted[:0], *self.found.values()]))
        self._runs = run_of(self._blocks)
        self._points = np.zeros((len(self.found), len(self._blocks)), np.int8)
        for row, (needle, blocks) in enumerate(self.found.items()):
            self._points[row] = among(self._blocks, blocks)
            if row < _NEEDLES_WEIGHED and len(blocks):
                self._points[row] *= self._weights(index, max(needle.words, key=len))

    def by_score(self) -> list[int]:
        """Give the runs with the best first. Equals keep their order."""
        lacking = (self._points == 0).sum(axis=0)
        bonus = _ALL_IN_ONE_BLOCK * (lacking == 0)
        ordered = self._ordered(bonus)
        probes = probes_as_words((self._query.together or self._query.needles[0]).folded)
        if probes.pairs:
            # One needle may be lacking, since a text that was pasted may begin inside a word.
            tried = (lacking <= 1) & among(self._runs, np.sort(ordered[:_RUNS_TRIED_IN_A_ROW]))
            in_a_row = lookup.blocks_passing(probes, self._blocks[tried])
            ordered = self._ordered(bonus + _IN_A_ROW * among(self._blocks, in_a_row))
        runs: list[int] = ordered.tolist()
        return runs

    def points_of(self, run: int) -> dict[int, dict[Needle, int]]:
        """Give the points that each block of a run has, by its number."""
        own = slice(*self._runs.searchsorted((run, run + 1)))
        return {
            block_of(block): {needle: each for needle, each in zip(self.found, points, strict=True) if each}
            for block, points in zip(self._blocks[own].tolist(), self._points[:, own].T.tolist(), strict=True)
        }

    def _ordered(self, bonus: Numbers) -> Numbers:
        """Sort the runs by their best block for each needle, and their best `bonus`."""
        if not len(self._blocks):
            return self._given
        firsts = np.flatnonzero(np.diff(self._runs, prepend=-1))
        in_heading = (self._points > 0) & (block_of(self._blocks) == HEADING)
        best = np.maximum.reduceat(self._points + np.int8(_IN_HEADING) * in_heading, firsts, axis=1)
        scores = best.sum(axis=0) + _ALL_IN_THE_RUN * best.all(axis=0) + np.maximum.reduceat(bonus, firsts)
        scores = scores + _PER_DOUBLING * np.log2(np.diff(firsts, append=len(self._runs)))
        scored = self._runs[firsts]
        places = scored.searchsorted(self._given)
        given = scores.take(places, mode="clip") * (scored.take(places, mode="clip") == self._given)
        return self._given[np.argsort(-given, kind="stable")]

    def _weights(self, index: lookup.Index, word: bytes) -> Numbers:
        weights = np.ones(len(self._blocks), np.int8)
        for weight, blocks in enumerate(index.by_level(word), 2):
            weights[among(self._blocks, blocks)] = weight
        return weights


def _worth_asking(query: Query, runs: Sequence[int]) -> list[Needle]:
    """Choose the needles whose words are looked up in the index, the longest first."""
    needles = sorted((each for each in query.needles if each.terms), key=lambda each: -len(each.folded))
    if len(runs) > _MANY_RUNS and (others := needles[_ALWAYS_ASKED:]):
        sample = lookup.terms_of(runs[:_FEW_RUNS])
        needles[_ALWAYS_ASKED:] = [
            needle
            for needle in others
            if not all(f" {stem_of(word)}_" in terms for terms in sample for word in needle.words)
        ]
    return needles[:_NEEDLES_ASKED]


def _with_terms(index: lookup.Index, needle: Needle) -> Numbers:
    blocks = index.with_word(*needle.terms[0])
    for word, whole in needle.terms[1:]:
        if len(blocks):
            blocks = blocks[among(blocks, index.with_word(word, whole))]
    return blocks
