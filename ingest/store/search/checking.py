"""Read the stored text of the runs that the index names: to check their phrases, and to find their hits."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import zstandard

from ingest import models, trace
from ingest.actions.naming import one_line
from ingest.models.runs import STEPS_PER_PACK
from ingest.search.entries import HEADING
from ingest.search.folding import is_plain
from ingest.search.passages import Hit, Passage
from ingest.search.query import Needle, Query
from ingest.search.texts import gist_of, text_of
from ingest.store.database import batches, execute, select, unpack
from ingest.store.search.candidates import Block, Candidates
from ingest.store.search.entries import stored_heading

_RUNS_AT_ONCE = 64  # whose likeliest packs are read in one query
# Work is counted in bytes of text. Opening a step, or a block, takes as long as reading this many.
_STEP_WORK, _BLOCK_WORK = 1000, 100_000
_STEPS_AHEAD = 3  # after a hit, in which a better one is looked for
_LABELS = {
    trace.Kind.PROMPT: "Prompt",
    trace.Kind.REPLY: "Reply",
    trace.Kind.THOUGHT: "Thinking",
    trace.Kind.COMPACTION: "Summary",
}
_decode_step = msgspec.json.Decoder(trace.Step).decode

Steps = list[tuple[int, msgspec.Raw]]  # each one's number and JSON
Glance = Callable[[bytes, list[Needle]], list[Needle]]  # picks the needles that a step's JSON may have


class Checked(NamedTuple):
    run: int
    matches: bool
    hit: Hit | None
    together: bool  # whether the hit has the needles in a row
    in_vain: int  # the work on blocks that lacked a needle


def check(runs: Sequence[int], query: Query, candidates: Candidates) -> Iterator[Checked]:
    """Check these runs in their order, as far as the caller goes on."""
    for batch in batches(runs, _RUNS_AT_ONCE):
        blocks = {run: candidates.blocks_of(run) for run in batch}
        likeliest = _packs([(run, blocks[run][0].number) for run in batch])
        for run in batch:
            yield _Reader(run, query, likeliest).check(blocks[run])


class _Reader:
    """Reads one run, and decodes only the steps that may prove a needle or make a better hit."""

    def __init__(self, run: int, query: Query, packs: dict[tuple[int, int], bytes]) -> None:
        self._run, self._query, self._packs = run, query, packs
        self._unproven = {needle for needle in query.needles if not needle.is_certain}
        self._best: Passage | None = None
        self._in_best: list[Needle] = []
        self._work = 0

    def check(self, blocks: list[Block]) -> Checked:
        in_vain = 0
        for block in blocks:
            if self._needs(block.needles):
                self._work = _BLOCK_WORK
                self._read(block)
                in_vain += self._work if self._needs(block.needles) else 0
        hit = self._best.hit(self._in_best) if self._best and not self._unproven else None
        return Checked(self._run, not self._unproven, hit, self._query.together in self._in_best, in_vain)

    def _needs(self, needles: list[Needle]) -> bool:
        return not (self._best and self._unproven.isdisjoint(needles))

    def _read(self, block: Block) -> None:
        wanted = sorted(block.needles, key=lambda needle: -len(needle.typed))  # the excerpt is of the first
        if block.together and self._query.together:
            wanted.insert(0, self._query.together)
        if block.number == HEADING:
            for row in select(models.Run, "id = %s", self._run):
                for label, text in stored_heading(row):
                    self._look(Passage(None, label, text), wanted)
        else:
            steps = self._steps(block.number)
            for glance in (_likely, _possible):
                if self._needs(wanted):
                    self._go_through(steps, wanted, glance)

    def _go_through(self, steps: Steps, wanted: list[Needle], glance: Glance) -> None:
        for place, (number, json) in enumerate(steps):
            self._work += _STEP_WORK + len(json)
            seen = glance(bytes(json), wanted)
            if len(seen) > len(self._in_best) or not self._unproven.isdisjoint(seen):
                self._look(_passage(number, json, text_of), wanted)
                if len(self._in_best) >= len(wanted) and not self._needs(wanted):
                    # A step that asks or does it says more than one that mentions it.
                    gists = (_passage(*step, gist_of) for step in steps[place : place + 1 + _STEPS_AHEAD])
                    doing = (gist for gist in gists if all(map(gist.first, self._in_best)))
                    self._best = next(doing, self._best)
                    return

    def _look(self, passage: Passage, wanted: list[Needle]) -> None:
        self._work += 2 * (_STEP_WORK + len(passage.text))  # it was decoded, and folded
        found = [needle for needle in wanted if passage.first(needle)]
        self._unproven.difference_update(found)
        if len(found) > len(self._in_best):
            self._best, self._in_best = passage, found

    def _steps(self, pack: int) -> Steps:
        key = (self._run, pack)
        try:
            steps = unpack(self._packs.get(key) or _packs([key])[key], list[msgspec.Raw])
        except (KeyError, zstandard.ZstdError):  # it was deleted just now, or is damaged
            return []
        return list(enumerate(steps, pack * STEPS_PER_PACK))


def _likely(json: bytes, needles: list[Needle]) -> list[Needle]:
    """Pick what is there as it stands. This is quick, and misses what has an accent or an escape."""
    lower = json.lower()
    return [needle for needle in needles if needle.pattern.search(lower)]


def _possible(json: bytes, needles: list[Needle]) -> list[Needle]:
    """Pick all but what is surely not there."""
    lower = json.lower()
    cued = [needle for needle in needles if all(map(lower.__contains__, needle.cues))]
    return cued if cued == needles or is_plain(json) else needles


def _passage(number: int, json: msgspec.Raw, read: Callable[[trace.Step], str]) -> Passage:
    step = _decode_step(json)
    return Passage(number, _LABELS.get(step.kind) or one_line(step.tool), read(step))


def _packs(keys: Sequence[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
    """Read packs by their run and number."""
    rows = execute(
        f"SELECT run_id, number, data FROM (VALUES {', '.join(['(%s, %s)'] * len(keys))}) wanted "
        "JOIN ingest_steppack ON run_id = wanted.column1 AND number = wanted.column2",
        *(value for key in keys for value in key),
    )
    return {(run, number): data for run, number, data in rows}
