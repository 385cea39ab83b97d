"""What the index tells of a query: which runs surely match, which others may, and how well each one fits.

A run's score depends on its own text alone, so an order tells nothing of runs that are not in it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ingest.search.entries import HEADING
from ingest.search.filters import probes_anywhere, probes_as_words
from ingest.search.needles import Needle
from ingest.search.query import Query
from ingest.search.terms import stem_of
from ingest.search.words import Numbers, among, distinct, without_repeats
from ingest.store.search import lookup
from ingest.store.search.ids import block_of, run_of

# A block has one point for a needle's terms, and with the whole word one more for each of `terms.LEVELS`.
_IN_HEADING = 5  # more points, so that a title beats any number of mentions
_ALL_IN_ONE_BLOCK = 2
_IN_A_ROW = 20
_ALL_IN_THE_RUN = 1000  # more than all the rest, so that a match inside a word comes after the others
_PER_DOUBLING = 0.25  # of the number of blocks with a match. It is small, or the longest run would always win
# These bound the questions to the index. What they leave out only ranks, or is checked in the text.
_NEEDLES_ASKED = 16
_NEEDLES_WEIGHED = 3
_WORDS_ASKED = 3
_RUNS_TRIED_IN_A_ROW = 500
# Among many runs, a word that all of the first few have is slow to ask for, and tells little.
_MANY_RUNS, _FEW_RUNS = 5000, 16
# Filters are asked for so many runs, then so many, and then for the rest. The first few may well fill a page.
_FIRST_RUNS = (64, 256, 1024)
_NO_BLOCKS = np.zeros(0, np.int64)


class Block(NamedTuple):
    number: int
    needles: list[Needle]  # those that it may have
    points: int


class Candidate(NamedTuple):
    place: int  # among the runs that were given
    run: int
    unproven: dict[Needle, list[int]]  # what only its text can tell, and the blocks to look in


class Candidates:
    """Holds a table of points, with a row for each needle and a column for each block that has any."""

    def __init__(self, query: Query, runs: Sequence[int]) -> None:
        self._query, self._given = query, np.array(runs, np.int64)
        index, wanted = lookup.Index(), np.sort(self._given)
        asked = _worth_asking(query, runs)
        self._found = {needle: _with_terms(index, needle) for needle in asked}
        found = dict.fromkeys(query.needles, _NO_BLOCKS) | self._found
        blocks = distinct(np.concatenate(list(found.values())))
        self._blocks = blocks[among(run_of(blocks), wanted)]
        self._runs = run_of(self._blocks)
        self._points = np.array([among(self._blocks, found[each]) for each in query.needles], np.int8)
        for points, needle in zip(self._points, query.needles, strict=True):
            if needle in asked[:_NEEDLES_WEIGHED] and points.any():
                points *= self._weights(index, max(needle.words, key=len))
        self._is_asked = np.array([each in asked for each in query.needles])

        having = {
            n: without_repeats(self._runs[p > 0]) for n, p in zip(query.needles, self._points, strict=True)
        }
        self._rarest_first = sorted(
            query.needles, key=lambda n: (bool(n.terms) and n not in asked, len(having[n]))
        )
        self._proven = {needle: runs if needle.is_term else _NO_BLOCKS for needle, runs in having.items()}
        self.sure = len(reduce(_common, self._proven.values()))  # the runs that match without being read

    def by_score(self) -> list[int]:
        """Give the runs with the best first. Equals keep their order."""
        lacking = (self._points[self._is_asked] == 0).sum(axis=0)
        bonus = _ALL_IN_ONE_BLOCK * (lacking == 0)
        ordered = self._ordered(bonus)
        probes = probes_as_words((self._query.together or self._query.needles[0]).folded)
        if probes.pairs:
            # A text that was pasted may begin inside a word.
            tried = (lacking <= 1) & among(self._runs, np.sort(ordered[:_RUNS_TRIED_IN_A_ROW]))
            in_a_row = lookup.blocks_passing(probes, self._blocks[tried])
            ordered = self._ordered(bonus + _IN_A_ROW * among(self._blocks, in_a_row))
        runs: list[int] = ordered.tolist()
        return runs

    def narrow(self, runs: Sequence[int]) -> Iterator[list[Candidate]]:
        """Give those of these runs that may match, in their order, some at a time."""
        probes = {needle: probes_anywhere(needle.folded) for needle in self._rarest_first}
        for start, stop in pairwise((0, *accumulate(_FIRST_RUNS), len(runs))):
            batch = np.array(runs[start:stop], np.int64)
            left, passed = np.sort(batch), {}
            for needle in self._rarest_first:
                is_proven = among(left, self._proven[needle])
                passed[needle] = self._with_words(
                    needle, lookup.passing_in_runs(probes[needle], left[~is_proven])
                )
                left = left[is_proven | among(left, run_of(passed[needle]))]
            unproven: dict[int, dict[Needle, list[int]]] = defaultdict(dict)
            for needle, blocks in passed.items():
                for block in blocks[among(run_of(blocks), left)].tolist():
                    unproven[run_of(block)].setdefault(needle, []).append(block_of(block))
            places = np.flatnonzero(among(batch, left)) + start
            yield [Candidate(place, runs[place], unproven[runs[place]]) for place in places.tolist()]

    def blocks_of(self, candidate: Candidate) -> list[Block]:
        """List the blocks of a run that may have any needle."""
        own = slice(*self._runs.searchsorted((candidate.run, candidate.run + 1)))
        numbers = map(block_of, self._blocks[own].tolist())
        needles: dict[int, list[Needle]] = defaultdict(list)
        points: dict[int, int] = defaultdict(int)
        for number, column in zip(numbers, self._points[:, own].T.tolist(), strict=True):
            for needle, each in zip(self._query.needles, column, strict=True):
                points[number] += each
                if each and needle not in candidate.unproven:
                    needles[number].append(needle)
        for needle, passed in candidate.unproven.items():
            for number in passed:
                needles[number].append(needle)
        return [Block(number, may_have, points[number]) for number, may_have in needles.items()]

    def _with_words(self, needle: Needle, blocks: Numbers) -> Numbers:
        """Keep the blocks that have a needle's longest words, be it inside others."""
        if needle not in self._found:
            return blocks
        is_found = among(blocks, self._found[needle])
        others = blocks[~is_found]
        for word in sorted(needle.words, key=len, reverse=True)[:_WORDS_ASKED]:
            others = lookup.with_part(others, word)
        kept: Numbers = blocks[is_found | among(blocks, others)]
        return kept

    def _ordered(self, bonus: Numbers) -> Numbers:
        """Sort the runs by their best block for each needle, and their best `bonus`."""
        if not len(self._blocks):
            return self._given
        firsts = np.flatnonzero(np.diff(self._runs, prepend=-1))
        points = self._points + np.int8(_IN_HEADING) * (
            (self._points > 0) & (block_of(self._blocks) == HEADING)
        )
        best = np.maximum.reduceat(points, firsts, axis=1)
        scores = best.sum(axis=0) + _ALL_IN_THE_RUN * best[self._is_asked].all(axis=0)
        scores += np.maximum.reduceat(bonus, firsts)
        scores = scores + _PER_DOUBLING * np.log2(np.diff(firsts, append=len(self._runs)))
        scored = self._runs[firsts]
        given = scores.take(scored.searchsorted(self._given), mode="clip") * among(self._given, scored)
        return self._given[np.argsort(-given, kind="stable")]

    def _weights(self, index: lookup.Index, word: bytes) -> Numbers:
        weights = np.ones(len(self._blocks), np.int8)
        for weight, blocks in enumerate(index.by_level(word), 2):
            weights[among(self._blocks, blocks)] = weight
        return weights


def _worth_asking(query: Query, runs: Sequence[int]) -> list[Needle]:
    """Choose the needles whose words are looked up in the index, the longest first."""
    needles = sorted((each for each in query.needles if each.terms), key=lambda each: -len(each.folded))
    if len(runs) > _MANY_RUNS and (others := needles[_NEEDLES_WEIGHED:]):
        sample = lookup.terms_of(runs[:_FEW_RUNS])
        needles[_NEEDLES_WEIGHED:] = [
            needle
            for needle in others
            if not all(f" {stem_of(word)}_" in terms for terms in sample for word in needle.words)
        ]
    return needles[:_NEEDLES_ASKED]


def _with_terms(index: lookup.Index, needle: Needle) -> Numbers:
    """Find the blocks that have the longest words of a good match."""
    longest, *others = sorted(needle.terms, key=lambda each: (-len(each[0]), each))[:_WORDS_ASKED]
    blocks = index.with_word(*longest)
    for word, whole in others:
        if len(blocks):
            blocks = _common(blocks, index.with_word(word, whole))
    return blocks


def _common(numbers: Numbers, ordered: Numbers) -> Numbers:
    kept: Numbers = numbers[among(numbers, ordered)]
    return kept
