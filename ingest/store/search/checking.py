"""Read the stored text of the runs that the index names: to check their phrases, and to find their hits."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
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
from ingest.store.search import lookup
from ingest.store.search.candidates import Block, Candidates
from ingest.store.search.entries import stored_heading

_RUNS_AT_ONCE = 64  # whose likeliest packs are read in one query
# Work is counted in bytes of JSON that are looked through. Other things take as long as so many of those.
_BLOCK_WORK, _STEP_WORK, _CHARACTER_WORK = 50_000, 10_000, 3
_TERMS_WORK = 5000  # to fetch a run's terms, however short
_STEPS_COMPARED = 4  # of those with the longest needle, for the one with most of the others
_STEPS_AHEAD = 3  # after a hit, in which a better one is looked for
_LABELS = {
    trace.Kind.PROMPT: "Prompt",
    trace.Kind.REPLY: "Reply",
    trace.Kind.THOUGHT: "Thinking",
    trace.Kind.COMPACTION: "Summary",
}
_decode_step = msgspec.json.Decoder(trace.Step).decode


class Checked(NamedTuple):
    run: int
    matches: bool
    hit: Hit | None
    together: bool  # whether the hit has the needles in a row
    in_vain: int  # the work on blocks that lacked a needle


def check(runs: Sequence[int], query: Query, candidates: Candidates) -> Iterator[Checked]:
    """Check these runs in their order, as far as the caller goes on."""
    for batch in batches(runs, _RUNS_AT_ONCE):
        blocks, work = _blocks_to_read(batch, query, candidates)
        likeliest = _packs([(run, blocks[run][0].number) for run in blocks])
        for run in batch:
            if run in blocks:
                yield _Reader(run, query, likeliest).check(blocks[run])
            else:
                yield Checked(run, matches=False, hit=None, together=False, in_vain=work[run])


def _blocks_to_read(
    runs: Sequence[int], query: Query, candidates: Candidates
) -> tuple[dict[int, list[Block]], dict[int, int]]:
    """Give the blocks of each run that may match, and the work that it took to rule out each other run.

    The index knows only how words begin. For a needle that may be inside one, the runs' terms are read.
    """
    inner = [needle.inner for needle in query.needles if needle.inner]
    if not inner:
        return {run: candidates.blocks_of(run) for run in runs}, {}
    blocks, work = {}, {}
    for run, terms in lookup.terms_of(runs).items():
        if terms and all(any(part in each for each in terms.values()) for part in inner):
            narrowed = (
                block._replace(needles=[n for n in block.needles if n.inner in terms.get(block.number, "")])
                for block in candidates.blocks_of(run)
            )
            blocks[run] = sorted(narrowed, key=lambda block: (block.number == HEADING, -len(block.needles)))
        else:
            work[run] = _TERMS_WORK + sum(map(len, terms.values()))
    return blocks, work


class _Step:
    def __init__(self, number: int, json: msgspec.Raw) -> None:
        self.number, self.json = number, json

    @cached_property
    def lower(self) -> bytes:
        return bytes(self.json).lower()


class _Reader:
    """Reads one run, and decodes only the steps that may prove a needle or make its hit."""

    def __init__(self, run: int, query: Query, packs: dict[tuple[int, int], bytes]) -> None:
        self._run, self._query, self._packs = run, query, packs
        self._unproven = {needle for needle in query.needles if not needle.is_certain}
        self._best: Passage | None = None
        self._in_best: list[Needle] = []
        self._work = 0

    def check(self, blocks: list[Block]) -> Checked:
        in_vain = 0
        for block in blocks:
            if any(map(self._needs, block.needles)):
                self._work = _BLOCK_WORK
                self._read(block)
                in_vain += self._work if any(map(self._needs, block.needles)) else 0
        together = self._query.together in self._in_best
        marked = self._in_best[:1] if together else self._in_best
        hit = self._best.hit(marked) if self._best and not self._unproven else None
        return Checked(self._run, not self._unproven, hit, together, in_vain)

    def _needs(self, needle: Needle) -> bool:
        return needle in self._unproven or not self._best

    def _read(self, block: Block) -> None:
        needles = sorted(block.needles, key=lambda needle: -len(needle.typed))
        together = [self._query.together] if block.together and self._query.together else []
        wanted = together + needles  # the excerpt is of the first that is found
        if block.number == HEADING:
            for row in select(models.Run, "id = %s", self._run):
                for label, text in stored_heading(row):
                    self._look(Passage(None, label, text), wanted)
            return
        steps = self._steps(block.number)
        for needle in together:
            self._find(needle, self._likely(needle, steps), steps, wanted)
        for needle in filter(self._needs, needles):
            likely = self._likely(needle, steps)
            first = list(islice(likely, _STEPS_COMPARED if len(needles) > 1 and not self._best else 0))
            first.sort(key=lambda step: -sum(other.seems_in(step.lower) for other in needles))
            self._find(needle, chain(first, likely, self._unlikely(needle, steps)), steps, wanted)

    def _find(self, needle: Needle, tried: Iterator[_Step], steps: list[_Step], wanted: list[Needle]) -> None:
        """Read some of the steps, until one has the needle."""
        for step in tried:
            passage = _passage(step, text_of)
            self._work += _STEP_WORK + _CHARACTER_WORK * len(passage.text)
            if passage.first(needle):
                self._look(passage, wanted)
                if self._best is passage:
                    # A step that asks or does it says more than one that mentions it.
                    near = steps[step.number - steps[0].number :][: 1 + _STEPS_AHEAD]
                    gists = (_passage(each, gist_of) for each in near if needle.seems_in(each.lower))
                    self._best = next(
                        (gist for gist in gists if all(map(gist.first, self._in_best))), passage
                    )
                return

    def _likely(self, needle: Needle, steps: list[_Step]) -> Iterator[_Step]:
        for step in steps:
            self._work += len(step.json)
            if needle.seems_in(step.lower):
                yield step

    def _unlikely(self, needle: Needle, steps: list[_Step]) -> Iterator[_Step]:
        """Give the other steps that may have a needle, such as with an accent or in a terminal's colours."""
        for step in steps:
            self._work += 2 * len(step.json)
            may_have = all(map(step.lower.__contains__, needle.cues)) or not is_plain(step.lower)
            if may_have and not needle.seems_in(step.lower):
                yield step

    def _look(self, passage: Passage, wanted: list[Needle]) -> None:
        found = [needle for needle in wanted if passage.first(needle)]
        self._unproven.difference_update(found)
        if len(found) > len(self._in_best):
            self._best, self._in_best = passage, found

    def _steps(self, pack: int) -> list[_Step]:
        key = (self._run, pack)
        try:
            steps = unpack(self._packs.get(key) or _packs([key])[key], list[msgspec.Raw])
        except (KeyError, zstandard.ZstdError):  # it was deleted just now, or is damaged
            return []
        self._work += sum(map(len, steps))
        return [_Step(number, json) for number, json in enumerate(steps, pack * STEPS_PER_PACK)]


def _passage(stored: _Step, read: Callable[[trace.Step], str]) -> Passage:
    step = _decode_step(stored.json)
    return Passage(stored.number, _LABELS.get(step.kind) or one_line(step.tool), read(step))


def _packs(keys: Sequence[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
    """Read packs by their run and number."""
    if not keys:
        return {}
    rows = execute(
        f"SELECT run_id, number, data FROM (VALUES {', '.join(['(%s, %s)'] * len(keys))}) wanted "
        "JOIN ingest_steppack ON run_id = wanted.column1 AND number = wanted.column2",
        *(value for key in keys for value in key),
    )
    return {(run, number): data for run, number, data in rows}
