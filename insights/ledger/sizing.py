"""Lay a run out: share the measured growth of its context among what was logged in between.

Estimates from the text give only the proportions. They stand as sizes where a call has no usage, or where the
context grew by more than the text can have been. The rest of such growth is `unlogged`.

- The prefix is the first context, less the prompt and whatever else was logged.
- A fork's copied steps are laid out as in the original, and the fork pays only for carrying them. History
  that the log lacks is `unlogged`; if its size is unknown too, the prefix is at most `USUAL_PREFIX`.
- A compaction ends all but the prefix. What the agent kept or attached without logging it is `unlogged`.
- Clearing ends the results that the log names, or else the oldest.
- If the context shrinks otherwise, thinking ends first at a new turn. With the cache still whole it was a
  rewind, and the newest segments end.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise, takewhile

from msgspec.structs import replace

from ingest.trace import ModelCall
from ingest.trace.sizes import Sizes, sizes_of
from insights.ledger import segments
from insights.ledger.amounts import share_out
from insights.ledger.conversation import SAME_CONTEXT, SAME_TEXT, context_of
from insights.ledger.entries import OWN_THINKING, Entry, Gap, logged, sum_of
from insights.ledger.segments import Layout, Origin, Segment, Send, Source
from insights.ledger.stack import Stack
from insights.timeline.timeline import Timeline, remembered

VERSION = 1  # raise it when a run is laid out otherwise. Stored runs are then profiled and analysed again

# The prefix of a run that goes on from history of unknown size is taken to be no larger than a plain agent's.
USUAL_PREFIX = 20_000
_LARGE_PREFIX = 50_000  # one beyond this may hold history that the log does not tell of
_SPARSEST = 0.5  # text is at least this part of its estimate. If less arrived, something else has left
_TELLING_TOKENS = 500  # in fewer, the wrapping hides how dense a text is, and whether thinking was sent again
_DENSE_SOURCES = (Source.RESULT, Source.OWN)  # code and output, where prompts and instructions are prose


@remembered
def layout_of(timeline: Timeline) -> Layout:
    """Lay a timeline out, once for all who ask."""
    known = timeline.known_sizes
    return _lay_out(timeline, [*known, *map(sizes_of, timeline.steps[len(known) :])])


def _lay_out(timeline: Timeline, sizes: Sequence[Sizes]) -> Layout:
    """Lay a run out from these estimates of its steps, which outlive their text."""
    calls = timeline.run.calls
    gaps, outputs, beside = logged(timeline, sizes)
    contexts = list(map(context_of, calls))
    growths = _plain_growths(gaps, contexts)
    if not _resends_thinking(growths):
        for gap in gaps:
            if gap.compaction is None:
                gap.entries = [each for each in gap.entries if each.origin != OWN_THINKING]
    sizer = _Sizer(calls, contexts, gaps, _density(growths))
    sends = [sizer.send(gap) for gap in gaps]
    apart = [
        Segment(_as_output(each.origin.part), each.step, each.tokens, index, index)
        for index, entries in enumerate(outputs)
        for each in entries
        if each.tokens
    ]
    apart += [
        Segment(Origin(Source.UNLOGGED, segments.SIDE_CALLS), None, tokens, index, index)
        for index in sorted(beside)
        if (tokens := contexts[index])
    ]
    return Layout(sends, sizer.stack.close(), apart)


@lru_cache(maxsize=1024)
def _as_output(part: str) -> Origin:
    return Origin(Source.OUTPUT, part)


def _plain_growths(gaps: list[Gap], contexts: Sequence[int]) -> list[tuple[Gap, int]]:
    """List the gaps inside a turn, between two measured calls, each with the growth of the context."""
    return [
        (gap, after - before)
        for previous, gap in pairwise(gaps)
        if not (gap.new_turn or gap.clears)
        if 0 < (before := contexts[previous.call]) <= (after := contexts[gap.call])
    ]


def _resends_thinking(growths: list[tuple[Gap, int]]) -> bool:
    """Tell whether the context grows by the model's thinking. Some providers never send it again."""
    fits = []
    for gap, growth in growths:
        for each in gap.entries:
            if each.tokens >= _TELLING_TOKENS and each.exact and each.origin == OWN_THINKING:
                fits.append(growth >= sum_of(entry for entry in gap.entries if entry.exact))
                break
    return sum(fits) >= SAME_TEXT * len(fits)


def _density(growths: list[tuple[Gap, int]]) -> float:
    """Measure how many billed tokens this run's results have for each estimated one."""
    billed = estimated = 0
    for gap, growth in growths:
        estimate, most, room = 0, 0, growth
        for each in gap.entries:
            if each.exact:
                room -= each.tokens
            else:
                estimate, most = estimate + each.tokens, most + (each.most or 0)
        if estimate >= _TELLING_TOKENS and _SPARSEST * estimate <= room <= most:
            billed, estimated = billed + room, estimated + estimate
    return billed / estimated if estimated else 1


class _Sizer:
    """Takes a run's gaps in order, and keeps the stack as large as the context that each call was billed."""

    def __init__(
        self, calls: Sequence[ModelCall], contexts: list[int], gaps: list[Gap], density: float
    ) -> None:
        self.calls, self.contexts, self.density = calls, contexts, density
        self.stack = Stack()
        self.has_prefix = False
        # A compaction leaves the prefix and no history, so the prefix is no larger than what is left.
        left = (
            self.contexts[gap.call] - gap.entries[gap.compaction].tokens
            for gap in gaps[1:]
            if gap.compaction is not None
        )
        self.largest_prefix = min((tokens for tokens in left if tokens > 0), default=None)

    def send(self, gap: Gap) -> Send:
        stack, context = self.stack, self.contexts[gap.call]
        is_first, clears = not stack.tokens, gap.clears
        compacts = gap.compaction is not None and not self._only_cleared(gap, context)
        entries = gap.entries[gap.compaction :] if compacts else gap.entries
        if compacts:
            stack.drop(stack.history())
        if gap.cleared:
            stack.drop(stack.results[step] for step in gap.cleared if step in stack.results)
        if not is_first and (self.calls[gap.call].added or clears):
            entries = self._after_the_prefix(entries, compacts)
        if context and self.has_prefix and (gap.new_turn or clears or context < stack.tokens):
            entries = self._make_room(entries, gap, context)
        elif context and stack.tokens > context:
            stack.drop(reversed(stack.live()), stack.tokens - context)

        kept = stack.tokens
        if not context:
            sized = [(each, self._expected(each)) for each in entries]
        elif self.has_prefix:
            sized = self._share(entries, context - kept, segments.AFTER_COMPACTION if compacts else "")
        else:
            sized, self.has_prefix = self._open(entries, context - kept, gap.history), True
        if is_first:
            sized.sort(key=lambda pair: pair[0].origin.source is not Source.PREFIX)
        stack.push(sized, gap.call)
        return Send(gap.call, stack.tokens, kept, is_first or compacts)

    def _only_cleared(self, gap: Gap, context: int) -> bool:
        """Whether a compaction has no summary and left most of the context, so that it cleared results."""
        has_text = gap.entries[gap.compaction or 0].most is not None
        history = self.stack.tokens - self._prefix()
        return not has_text and context - self._prefix() > _SPARSEST * history > 0

    def _prefix(self) -> int:
        return sum(each.tokens for each in self.stack.live(Source.PREFIX))

    def _after_the_prefix(self, entries: list[Entry], compacts: bool) -> list[Entry]:
        """Count later instructions as injected, but for those of the prefix that a compaction logs again."""
        known = {each.origin for each in self.stack.live()} if compacts else set()
        return [
            replace(each, origin=Origin(Source.INJECTED, each.origin.part))
            if each.origin.source is Source.PREFIX
            else each
            for each in entries
            if each.origin not in known and (compacts or each.origin.source is not Source.SUMMARY)
        ]

    def _expected(self, entry: Entry) -> int:
        is_dense = entry.origin.source in _DENSE_SOURCES and not entry.exact
        return round(entry.tokens * self.density) if is_dense else entry.tokens

    def _make_room(self, entries: list[Entry], gap: Gap, context: int) -> list[Entry]:
        """End what must have left the context, if it grew too little. Gives the entries that did arrive."""
        stack = self.stack

        def lack() -> int:
            return stack.tokens + sum(map(self._expected, entries)) - context

        least = sum(each.tokens * (1 if each.exact else _SPARSEST) for each in entries)
        if gap.new_turn and context - stack.tokens < least:  # providers drop thinking when a turn ends
            thinking = sum(each.tokens for each in entries if each.origin == OWN_THINKING)
            if thinking * _SPARSEST <= lack():
                entries = [each for each in entries if each.origin != OWN_THINKING]
            stack.drop(reversed(stack.live(OWN_THINKING)), lack())
        if context < stack.tokens or (gap.clears and context - stack.tokens < least):
            stack.drop(self._first_to_leave(gap, stack.tokens - lack()), lack())
            stack.drop(reversed(stack.live()), stack.tokens - context)
        return entries

    def _first_to_leave(self, gap: Gap, staying: int) -> Iterable[Segment]:
        """Order the history: the newest first if the cache is whole, as after a rewind, else old results."""
        stack, tokens = self.stack, self.calls[gap.call].tokens
        if not gap.clears and tokens and tokens.cache_read >= SAME_CONTEXT * staying:
            return takewhile(lambda each: each.origin.source is not Source.PREFIX, reversed(stack.live()))
        # Thinking whose size the log does not tell is among what is unlogged.
        unlogged = reversed(stack.live(Source.UNLOGGED)) if gap.new_turn and not gap.clears else ()
        return chain(unlogged, stack.live(Source.RESULT), stack.history())

    def _share(self, entries: list[Entry], room: int, part: str) -> list[tuple[Entry, int]]:
        """Divide the growth of the context. What the entries cannot have been is an unlogged `part`."""
        whole, most, exact, loose, unknown = room, 0, [], [], []
        for each in entries:
            if each.exact:
                exact.append((each, each.tokens))
                room -= each.tokens
            elif each.most is None:
                unknown.append(each)
            else:
                loose.append(each)
                most += each.most
        if room < 0:
            return self._in_proportion(entries, whole)
        if len(loose) == 1 and not unknown and room <= most:  # as after most calls
            return [*exact, (loose[0], room)]
        if (not unknown and room <= most) or room <= (expected := sum(map(self._expected, loose))):
            return exact + self._in_proportion(loose, room)
        rest = unknown or [Entry(Origin(Source.UNLOGGED, part), None, 1, None)]
        return exact + self._in_proportion(loose, expected) + self._in_proportion(rest, room - expected)

    def _in_proportion(self, entries: list[Entry], tokens: int) -> list[tuple[Entry, int]]:
        return list(zip(entries, share_out(tokens, list(map(self._expected, entries))), strict=True))

    def _open(self, entries: list[Entry], room: int, history: int | None) -> list[tuple[Entry, int]]:
        """Divide the first measured context: what is neither logged nor history is the prefix."""
        expected = sum(map(self._expected, entries))
        if room <= expected:
            return self._in_proportion(entries, room)
        named = sum(each.tokens for each in entries if each.origin.source is Source.PREFIX)
        prefix = named + max(room - expected - (history or 0), 0)
        if history == 0:
            prefix = min(prefix, USUAL_PREFIX)
        if prefix > _LARGE_PREFIX and self.largest_prefix and self.largest_prefix < SAME_TEXT * prefix:
            prefix = self.largest_prefix
        unnamed = max(prefix - named, 0)
        return [
            (Entry(Origin(Source.PREFIX, segments.UNNAMED_PREFIX), None, 0, None), unnamed),
            (Entry(Origin(Source.UNLOGGED, segments.HISTORY), None, 0, None), room - expected - unnamed),
            *self._in_proportion(entries, expected),
        ]
