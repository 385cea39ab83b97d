"""Read the stored text of the runs that may match: to prove what the index cannot, and to find their hits."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import Any

import msgspec
import numpy as np
import zstandard

from ingest import models, trace
from ingest.actions.naming import one_line
from ingest.models.runs import STEPS_PER_PACK
from ingest.search.entries import HEADING
from ingest.search.filters import probes_anywhere
from ingest.search.folding import BETWEEN_TEXTS
from ingest.search.needles import Needle
from ingest.search.passages import Hit, Passage
from ingest.search.query import Query
from ingest.search.texts import caption_of, gist_of, text_of
from ingest.store.database import batches, execute, select, unpack
from ingest.store.search import lookup
from ingest.store.search.candidates import Block, Candidate, Candidates
from ingest.store.search.entries import stored_heading
from ingest.store.search.ids import entry_id

_RUNS_AT_ONCE = 64  # whose likeliest packs are read in one query
_BLOCK_WORK = 20_000  # opening a block takes as long as looking through so many bytes
# So many steps with the longest needle are compared, for the one with most of so many needles.
_STEPS_COMPARED, _NEEDLES_COMPARED = 4, 5
_STEPS_AHEAD = 3  # after a hit, in which a better one is looked for
_LABELS = {
    trace.Kind.PROMPT: "Prompt",
    trace.Kind.REPLY: "Reply",
    trace.Kind.THOUGHT: "Thinking",
    trace.Kind.COMPACTION: "Summary",
}
_decode_step = msgspec.json.Decoder(trace.Step).decode

_Key = tuple[int, int]  # a run, and the number of a block
_Call = tuple[int, str, str]  # a step's number, tool and target


def readers(runs: Sequence[int], query: Query, candidates: Candidates) -> Iterator["Reader"]:
    """Give a reader for each of these runs that may match, in their order."""
    for passed in candidates.narrow(runs):
        for some in batches(passed, _RUNS_AT_ONCE):
            batch = _Batch(some, query, candidates)
            yield from (Reader(each, query, batch) for each in some)


class _Batch:
    """Fetches what the readers of some runs need in a few queries, once one of them asks."""

    def __init__(self, some: Sequence[Candidate], query: Query, candidates: Candidates) -> None:
        self._query = query
        self._some, self._candidates = some, candidates

    @cached_property
    def blocks(self) -> dict[int, list[tuple[Block, bool]]]:
        """Give each run's blocks, and whether they may have the needles in a row.

        The likeliest to have its best step is first, and its heading is last.
        """
        blocks = {each.run: self._candidates.blocks_of(each) for each in self._some}
        every = len(self._query.needles)
        full = [entry_id(run, b.number) for run in blocks for b in blocks[run] if len(b.needles) == every]
        in_a_row = set()
        if together := self._query.together:
            probes = probes_anywhere(together.folded)._replace(grams=[])
            in_a_row = set(lookup.blocks_passing(probes, np.array(full, np.int64)).tolist())
        return {
            run: sorted(((b, entry_id(run, b.number) in in_a_row) for b in own), key=_promise)
            for run, own in blocks.items()
        }

    def pack(self, key: _Key) -> bytes:
        return (self._packs if key in self._likeliest else _packs([key])).get(key, b"")

    def calls(self, key: _Key) -> list[_Call]:
        return (self._calls if key in self._likeliest else _calls([key])).get(key, [])

    @cached_property
    def _likeliest(self) -> set[_Key]:
        return {(run, blocks[0][0].number) for run, blocks in self.blocks.items()}

    @cached_property
    def _packs(self) -> dict[_Key, bytes]:
        return _packs(self._likeliest)

    @cached_property
    def _calls(self) -> dict[_Key, list[_Call]]:
        return _calls(self._likeliest)


def _promise(pair: tuple[Block, bool]) -> tuple[int, ...]:
    block, in_a_row = pair
    return block.number == HEADING, not in_a_row, -len(block.needles), -block.points, block.number


class _Pack:
    """A pack's steps as JSON, which is searched as a whole. A step is known by its place in the pack."""

    def __init__(self, number: int, data: bytes) -> None:
        try:
            self._steps = unpack(data, list[msgspec.Raw])
        except (msgspec.DecodeError, zstandard.ZstdError):  # it was deleted just now, or is damaged
            self._steps = []
        self._first = number * STEPS_PER_PACK
        self.lower = b"".join(self._steps).lower()
        self._starts = [0, *accumulate(map(len, self._steps))]

    def having(self, pattern: re.Pattern[bytes]) -> Iterator[int]:
        start = 0
        while match := pattern.search(self.lower, start):
            following = bisect(self._starts, match.start())
            yield following - 1
            start = self._starts[following]

    def has(self, place: int, pattern: re.Pattern[bytes]) -> bool:
        return place < len(self._steps) and bool(pattern.search(self.lower, *self._starts[place : place + 2]))

    def may_have(self, needle: Needle) -> Iterator[int]:
        """Give every step that may have a needle, the likeliest first."""
        as_typed = (needle.good_in_json, needle.typed_in_json)
        given = set()
        for pattern in chain(as_typed, needle.disguises_in(self.lower)):
            for place in self.having(pattern):
                if place not in given:
                    given.add(place)
                    yield place

    def passage(self, place: int, read: Callable[[trace.Step], str]) -> Passage:
        step = _decode_step(self._steps[place])
        return Passage(self._first + place, _LABELS.get(step.kind) or one_line(step.tool), read(step))


class Reader:
    """Reads one run, and decodes only the steps that may prove a needle or make its hit."""

    def __init__(self, candidate: Candidate, query: Query, batch: _Batch) -> None:
        self.place, self.run, unproven = candidate
        self._query, self._batch = query, batch
        self._unproven = set(unproven)
        self._wants_hit = False
        self._best: Passage | None = None
        self._in_best: list[Needle] = []
        self.work = 0  # about the bytes that it has looked through

    def matches(self, wants_hit: bool) -> bool:
        self._wants_hit = wants_hit
        if wants_hit or self._unproven:
            for block, in_a_row in self._batch.blocks[self.run]:
                if any(map(self._needs, block.needles)):
                    self._read(block, in_a_row and wants_hit)
        return not self._unproven

    def hit(self) -> Hit | None:
        together = self._query.together in self._in_best
        return self._best.hit(self._in_best[:1] if together else self._in_best) if self._best else None

    def _needs(self, needle: Needle) -> bool:
        return needle in self._unproven or (self._wants_hit and not self._best)

    def _read(self, block: Block, in_a_row: bool) -> None:
        needles = sorted(block.needles, key=lambda needle: -len(needle.folded))
        together = [self._query.together] if in_a_row and self._query.together else []
        wanted = together + needles  # the excerpt is of the first that is found
        self.work += _BLOCK_WORK
        if block.number == HEADING:
            for row in select(models.Run, "id = %s", self.run):
                for label, text in stored_heading(row):
                    self._look(Passage(None, label, text), wanted)
            return
        pack = _Pack(block.number, self._batch.pack((self.run, block.number)))
        self.work += len(pack.lower)
        for needle in together:
            self._find(needle, pack, pack.having(needle.typed_in_json), wanted)
        for needle in filter(self._needs, needles):
            compared = _STEPS_COMPARED if len(needles) > 1 and self._wants_hit and not self._best else 0
            first = list(islice(pack.having(needle.good_in_json), compared))
            others = [
                each.good_in_json for each in needles[:_NEEDLES_COMPARED] if first and each is not needle
            ]
            first.sort(key=lambda place: -sum(pack.has(place, each) for each in others))
            self._find(needle, pack, chain(first, pack.may_have(needle)), wanted)
        if lacking := [*filter(self._needs, needles)]:
            self._read_captions(block, lacking, wanted)

    def _read_captions(self, block: Block, lacking: list[Needle], wanted: list[Needle]) -> None:
        calls = self._batch.calls((self.run, block.number))
        captions = [caption_of(tool, target) for _, tool, target in calls]
        if any(map(Passage(None, "", BETWEEN_TEXTS.join(captions)).first, lacking)):
            for (number, tool, _), caption in zip(calls, captions, strict=True):
                self._look(Passage(number, one_line(tool), caption), wanted)

    def _find(self, needle: Needle, pack: _Pack, places: Iterator[int], wanted: list[Needle]) -> None:
        """Read some steps, until one has the needle."""
        for place in places:
            passage = pack.passage(place, text_of)
            if passage.first(needle):
                self._look(passage, wanted)
                if self._best is passage and self._wants_hit:
                    # A step that asks or does it says more than one that mentions it.
                    near = range(place, place + 1 + _STEPS_AHEAD)
                    gists = (
                        pack.passage(each, gist_of) for each in near if pack.has(each, needle.good_in_json)
                    )
                    self._best = next(
                        (gist for gist in gists if all(map(gist.first, self._in_best))), passage
                    )
                return

    def _look(self, passage: Passage, wanted: list[Needle]) -> None:
        found = [needle for needle in wanted if passage.first(needle)]
        self._unproven.difference_update(found)
        if len(found) > len(self._in_best):
            self._best, self._in_best = passage, found


def _packs(keys: Collection[_Key]) -> dict[_Key, bytes]:
    rows = _joined(keys, "number, data", "ingest_steppack ON run_id = column1 AND number = column2")
    return {(run, number): data for run, number, data in rows}


def _calls(keys: Collection[_Key]) -> dict[_Key, list[_Call]]:
    rows = _joined(
        keys,
        "column2, number, tool, target",
        f"ingest_step ON run_id = column1 AND number >= column2 * {STEPS_PER_PACK} "
        f"AND number < (column2 + 1) * {STEPS_PER_PACK} WHERE target != ''",
    )
    calls = defaultdict(list)
    for run, block, number, tool, target in sorted(rows):
        calls[run, block].append((number, tool, target))
    return calls


def _joined(keys: Collection[_Key], columns: str, table: str) -> list[tuple[Any, ...]]:
    """Select the run and some columns of a table that is joined to keys, as `column1` and `column2`."""
    values = ", ".join(f"({run:d}, {block:d})" for run, block in keys)
    return execute(f"SELECT run_id, {columns} FROM (VALUES {values}) wanted JOIN {table}")
