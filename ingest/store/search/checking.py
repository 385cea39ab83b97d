"""Read the stored text of the runs that the index names: to check their phrases, and to find their hits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import zstandard

from ingest import models, trace
from ingest.actions.naming import one_line
from ingest.models.runs import STEPS_PER_PACK
from ingest.search.entries import HEADING
from ingest.search.passages import Hit, Passage
from ingest.search.query import Needle, Query
from ingest.search.texts import gist_of, text_of
from ingest.store.database import batches, execute, select, unpack
from ingest.store.search.candidates import Block, Candidates
from ingest.store.search.entries import stored_heading

_RUNS_AT_ONCE = 64  # whose likeliest packs are read in one query
_STEP_COST = 1000  # characters that take as long to read as a step does to open
_LABELS = {
    trace.Kind.PROMPT: "Prompt",
    trace.Kind.REPLY: "Reply",
    trace.Kind.THOUGHT: "Thinking",
    trace.Kind.COMPACTION: "Summary",
}


class Checked(NamedTuple):
    run: int
    matches: bool
    hit: Hit | None
    work: int  # characters that were read


def check(runs: Sequence[int], query: Query, candidates: Candidates) -> Iterator[Checked]:
    """Check these runs in their order, as far as the caller goes on."""
    for batch in batches(runs, _RUNS_AT_ONCE):
        likeliest = _packs([(run, candidates.blocks_of(run)[0].number) for run in batch])
        for run in batch:
            yield _Reader(run, query, likeliest).check(candidates.blocks_of(run))


class _Reader:
    """Reads one run, no further than it must."""

    def __init__(self, run: int, query: Query, packs: dict[tuple[int, int], bytes]) -> None:
        self._run, self._query, self._packs = run, query, packs
        self._unproven = {needle for needle in query.needles if not needle.is_certain}
        self._best: Passage | None = None
        self._in_best: list[Needle] = []
        self._work = 0

    def check(self, blocks: list[Block]) -> Checked:
        for block in blocks:
            if not self._best or not self._unproven.isdisjoint(block.needles):
                self._read(block)
        hit = self._best.hit(self._in_best) if self._best and not self._unproven else None
        return Checked(self._run, not self._unproven, hit, self._work)

    def _read(self, block: Block) -> None:
        wanted = sorted(block.needles, key=lambda needle: -len(needle.typed))  # the excerpt is of the first
        if block.together and self._query.together:
            wanted.insert(0, self._query.together)
        if block.number == HEADING:
            rows = select(models.Run, "id = %s", self._run)
            self._look((Passage(None, *line) for row in rows for line in stored_heading(row)), wanted)
            return
        steps = self._steps(block.number)
        if (whole := self._look(_passages(steps, text_of), wanted)) and whole is self._best:
            # A step that asks or does it says more than one whose output mentions it.
            gists = _passages([each for each in steps if each[0] >= (whole.step or 0)], gist_of)
            self._best = next((each for each in gists if all(map(each.first, wanted))), whole)

    def _look(self, passages: Iterable[Passage], wanted: list[Needle]) -> Passage | None:
        """Note what these passages have, up to the first that has all that is wanted, and give that."""
        for passage in passages:
            self._work += _STEP_COST + len(passage.text)
            found = [needle for needle in wanted if passage.first(needle)]
            self._unproven.difference_update(found)
            if len(found) > len(self._in_best):
                self._best, self._in_best = passage, found
            if len(found) == len(wanted):
                return passage
        return None

    def _steps(self, pack: int) -> list[tuple[int, trace.Step]]:
        key = (self._run, pack)
        try:
            steps = unpack(self._packs.get(key) or _packs([key])[key], list[trace.Step])
        except (KeyError, zstandard.ZstdError):  # it was deleted just now, or is damaged
            return []
        return list(enumerate(steps, pack * STEPS_PER_PACK))


def _passages(steps: list[tuple[int, trace.Step]], read: Callable[[trace.Step], str]) -> Iterator[Passage]:
    for number, step in steps:
        if text := read(step):
            yield Passage(number, _LABELS.get(step.kind) or one_line(step.tool), text)


def _packs(keys: Sequence[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
    """Read packs by their run and number."""
    rows = execute(
        f"SELECT run_id, number, data FROM (VALUES {', '.join(['(%s, %s)'] * len(keys))}) wanted "
        "JOIN ingest_steppack ON run_id = wanted.column1 AND number = wanted.column2",
        *(value for key in keys for value in key),
    )
    return {(run, number): data for run, number, data in rows}
