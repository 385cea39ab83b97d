"""Read the stored text of the runs that may match: to prove what the index cannot, and to find their hits."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np
import zstandard
from django.db import connection

from ingest import models
from ingest.actions.naming import one_line
from ingest.models.runs import STEPS_PER_PACK
from ingest.search.entries import HEADING
from ingest.search.filters import probes_anywhere
from ingest.search.needles import Needle
from ingest.search.packs import Pack
from ingest.search.passages import Hit, Passage
from ingest.search.query import Query
from ingest.search.texts import caption_of, gist_of, text_of
from ingest.store.database import execute, select
from ingest.store.search import lookup
from ingest.store.search.candidates import Block, Candidate, Candidates
from ingest.store.search.entries import stored_heading
from ingest.store.search.ids import entry_id

_FEWEST_AT_ONCE, _MOST_AT_ONCE = 12, 64  # runs, whose likeliest packs are read in one query
_BLOCK_WORK = 10_000  # opening a block takes as long as looking through so many bytes
_BLOCKS_TRIED = 3  # of those that may have the needles in a row, for one that does
# So many steps with the longest needle are compared, for the one with most of so many needles.
_STEPS_COMPARED, _NEEDLES_COMPARED = 4, 5
_STEPS_AHEAD = 3  # after a hit, in which a better one is looked for

_Key = tuple[int, int]  # a run, and the number of a block


def readers(runs: Sequence[int], candidates: Candidates, expected: int = 0) -> Iterator["Reader"]:
    """Give a reader for each of these runs that may match, in order. The caller will use the `expected`."""
    for passed in candidates.narrow(runs):
        while some := passed[: min(max(expected, _FEWEST_AT_ONCE), _MOST_AT_ONCE)]:
            del passed[: len(some)]
            expected -= len(some)
            batch = _Batch(some, candidates)
            yield from (Reader(each, candidates.query, batch) for each in some)


class _Batch:
    """Fetches what the readers of some runs need in a few queries, once one of them asks."""

    def __init__(self, some: Sequence[Candidate], candidates: Candidates) -> None:
        self._some, self._candidates = some, candidates

    @cached_property
    def blocks(self) -> dict[int, list[Block]]:
        """Give each run's blocks, with the likeliest to have its best step first, and its heading last."""
        blocks = {each.run: self._candidates.blocks_of(each) for each in self._some}
        if together := self._candidates.query.together:
            every = len(self._candidates.query.needles)
            full = {
                entry_id(run, b.number): b for run in blocks for b in blocks[run] if len(b.needles) == every
            }
            probes = probes_anywhere(together.folded)._replace(grams=[])
            for entry in lookup.blocks_passing(probes, np.array([*full], np.int64)).tolist():
                full[entry].needles.insert(0, together)
        return {
            run: sorted(own, key=lambda b: (b.number == HEADING, -len(b.needles), -b.points, b.number))
            for run, own in blocks.items()
        }

    def pack(self, key: _Key) -> Pack:
        data = (self._packs if key in self._likeliest else _packs([key])).get(key, b"")
        try:
            return Pack(key[1] * STEPS_PER_PACK, zstandard.decompress(data))
        except zstandard.ZstdError:  # it was deleted just now, or is damaged
            return Pack(0, b"[]")

    @cached_property
    def _likeliest(self) -> set[_Key]:
        return {(run, blocks[0].number) for run, blocks in self.blocks.items()}

    @cached_property
    def _packs(self) -> dict[_Key, bytes]:
        return _packs(self._likeliest)


class Reader:
    """Reads one run, and decodes only the steps that may prove a needle or make its hit."""

    def __init__(self, candidate: Candidate, query: Query, batch: _Batch) -> None:
        self.place, self.run, unproven = candidate
        self._query, self._batch = query, batch
        self._unproven = [*unproven]  # the rarest first
        self._wants_hit = False
        self._best: Passage | None = None
        self._in_best: list[Needle] = []
        self._opened: dict[int, Pack] = {}
        self.work = 0  # about the bytes that it has looked through

    def matches(self, wants_hit: bool) -> bool:
        self._wants_hit = wants_hit
        if wants_hit and (together := self._query.together):
            self._find(together, _BLOCKS_TRIED)
        while self._unproven:
            if not self._find(self._unproven[0]):
                return False
        if wants_hit and not self._best:
            for block in self._batch.blocks[self.run]:
                if self._read(block, max(self._apart(block), key=lambda each: len(each.folded))):
                    break
        return True

    @property
    def is_in_a_row(self) -> bool:
        """Whether its hit has all needles in a row."""
        return self._query.together in self._in_best

    def hit(self) -> Hit | None:
        if not self._best:
            return None
        hit = self._best.hit(self._in_best[: 1 if self.is_in_a_row else None])
        return hit._replace(label=one_line(hit.label))

    def _find(self, needle: Needle, most_blocks: int | None = None) -> bool:
        blocks = [block for block in self._batch.blocks[self.run] if needle in block.needles]
        return any(self._read(block, needle) for block in blocks[:most_blocks])

    def _apart(self, block: Block) -> list[Needle]:
        return [each for each in block.needles if each is not self._query.together]

    def _read(self, block: Block, needle: Needle) -> bool:
        """Tell whether a block has a needle, and note what else the first passage with it has."""
        self.work += _BLOCK_WORK
        for passage in self._passages(block, needle):
            if passage.first(needle):
                found = [each for each in block.needles if each is needle or passage.first(each)]
                self._unproven = [each for each in self._unproven if each not in found]
                if self._wants_hit and len(found) > len(self._in_best) and not self.is_in_a_row:
                    self._in_best = sorted(found, key=lambda each: -len(each.folded))
                    self._best = next(self._gists(passage), passage)
                return True
        return False

    def _passages(self, block: Block, needle: Needle) -> Iterator[Passage]:
        """Give every passage of a block that may have a needle, the likeliest to make a good hit first."""
        if block.number == HEADING:
            for row in select(models.Run, "id = %s", self.run):
                yield from (Passage(None, label, text) for label, text in stored_heading(row))
            return
        pack = self._pack(block.number)
        yield from (pack.passage(place, text_of) for place in self._places(pack, block, needle))
        if needle is not self._query.together:
            yield from _captions_with(needle, self.run, block.number)

    def _places(self, pack: Pack, block: Block, needle: Needle) -> Iterable[int]:
        if needle is self._query.together:  # it only makes a better hit, so a quick look is enough
            return pack.having(needle.typed_in_json)
        others = [each for each in self._apart(block) if each is not needle]
        if self._best or not (self._wants_hit and others):
            return pack.may_have(needle)
        first = sorted(
            islice(pack.having(needle.good_in_json), _STEPS_COMPARED),
            key=lambda place: -sum(pack.has(place, each.good_in_json) for each in others[:_NEEDLES_COMPARED]),
        )
        return chain(first, pack.may_have(needle))

    def _gists(self, passage: Passage) -> Iterator[Passage]:
        """Find a step nearby that asks or does what the best has. It says more than one that mentions it."""
        if passage.step is not None:
            number, place = divmod(passage.step, STEPS_PER_PACK)
            pack = self._pack(number)
            for each in range(place, place + 1 + _STEPS_AHEAD):
                if pack.has(each, self._in_best[0].good_in_json):
                    gist = pack.passage(each, gist_of)
                    if all(map(gist.first, self._in_best)):
                        yield gist

    def _pack(self, number: int) -> Pack:
        if number not in self._opened:
            if len(self._opened) >= _BLOCKS_TRIED:
                self._opened.popitem()
            self._opened[number] = self._batch.pack((self.run, number))
            self.work += len(self._opened[number].json)
        return self._opened[number]


def _packs(keys: Collection[_Key]) -> dict[_Key, bytes]:
    values = ", ".join(f"({run:d}, {block:d})" for run, block in keys)
    rows = execute(
        f"SELECT run_id, number, data FROM (VALUES {values}) wanted "
        "JOIN ingest_steppack ON run_id = column1 AND number = column2"
    )
    return {(run, number): data for run, number, data in rows}


def _captions_with(needle: Needle, run: int, block: int) -> list[Passage]:
    """Give the captions of a block's calls, unless none can have the needle, which one text shows sooner."""
    calls = "FROM ingest_step WHERE run_id = %s AND number >= %s AND number < %s AND target != ''"
    place = (run, block * STEPS_PER_PACK, (block + 1) * STEPS_PER_PACK)
    join = "group_concat" if connection.vendor == "sqlite" else "string_agg"
    [(all_in_one,)] = execute(f"SELECT {join}(tool || ' ' || target, ' ') {calls}", *place)
    if not Passage(None, "", all_in_one or "").first(needle):
        return []
    rows = execute(f"SELECT number, tool, target {calls} ORDER BY number", *place)
    return [Passage(number, tool, caption_of(tool, target)) for number, tool, target in rows]
