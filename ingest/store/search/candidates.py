"""The runs that may match a query, as far as the index can tell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ingest.search.filters import probes_anywhere
from ingest.search.needles import Needle
from ingest.search.query import Query
from ingest.search.words import Numbers, among, without_repeats
from ingest.store.search import lookup
from ingest.store.search.ids import block_of, run_of
from ingest.store.search.ranking import Ranking

# Filters are asked for so many runs, then so many, and then for the rest. The first few may well fill a page.
_FIRST_RUNS = (64, 256, 1024)


class Block(NamedTuple):
    number: int
    needles: list[Needle]  # those that it may have
    points: int


class Candidate(NamedTuple):
    place: int  # among the runs that were given
    run: int
    unproven: dict[Needle, list[int]]  # what only its text can tell, and the blocks to look in


class Candidates:
    def __init__(self, query: Query, ranking: Ranking) -> None:
        self.query, self._ranking = query, ranking
        having = {needle: without_repeats(run_of(blocks)) for needle, blocks in ranking.found.items()}
        self._proven = {needle: runs for needle, runs in having.items() if needle.is_term}
        # Marks alone are first. Words that the index was not asked for are last, since they are common.
        rarest_first = [
            *(needle for needle in query.needles if not needle.terms),
            *sorted(having, key=lambda needle: len(having[needle])),
            *query.needles,
        ]
        self._probes = {needle: probes_anywhere(needle.folded) for needle in dict.fromkeys(rarest_first)}

    def undecided(self, runs: Sequence[int]) -> list[int]:
        """Leave out the runs whose terms alone prove that they match."""
        given = np.array(runs, np.int64)
        is_proven = np.all([self._is_proven(needle, given) for needle in self._probes], axis=0)
        left: list[int] = given[~is_proven].tolist()
        return left

    def narrow(self, runs: Sequence[int]) -> Iterator[list[Candidate]]:
        """Give those of these runs that may match, in their order, some at a time."""
        for start, stop in pairwise((0, *accumulate(_FIRST_RUNS), len(runs))):
            batch = np.array(runs[start:stop], np.int64)
            left, passed = np.sort(batch), {}
            for needle in self._probes:
                is_proven = self._is_proven(needle, left)
                passed[needle] = self._may_have(needle, left[~is_proven])
                left = left[is_proven | among(left, run_of(passed[needle]))]
            unproven: dict[int, dict[Needle, list[int]]] = defaultdict(dict)
            for needle, blocks in passed.items():
                for block in blocks[among(run_of(blocks), left)].tolist():
                    unproven[run_of(block)].setdefault(needle, []).append(block_of(block))
            places = np.flatnonzero(among(batch, left)) + start
            yield [Candidate(place, runs[place], unproven[runs[place]]) for place in places.tolist()]

    def blocks_of(self, candidate: Candidate) -> list[Block]:
        """List the blocks of a run that may have any needle."""
        points = self._ranking.points_of(candidate.run)
        needles: dict[int, list[Needle]] = defaultdict(list)
        for needle in self.query.needles:
            for number in candidate.unproven.get(needle) or [n for n in points if needle in points[n]]:
                needles[number].append(needle)
        return [Block(n, may_have, sum(points.get(n, {}).values())) for n, may_have in needles.items()]

    def _is_proven(self, needle: Needle, runs: Numbers) -> Numbers:
        return among(runs, self._proven.get(needle, runs[:0]))

    def _may_have(self, needle: Needle, runs: Numbers) -> Numbers:
        """Find the blocks that pass a needle's filters and have its longest words, be it inside others."""
        blocks = lookup.passing_in_runs(self._probes[needle], runs)
        if needle not in self._ranking.found:
            return blocks
        has_terms = among(blocks, self._ranking.found[needle])
        others = blocks[~has_terms]
        for word, _ in needle.terms:
            others = lookup.with_part(others, word)
        kept: Numbers = blocks[has_terms | among(blocks, others)]
        return kept
