"""The shape of a whole run, from its narrow rows: its steps, and the stretches that only repeat."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ingest.actions import Action
from ingest.trace import Kind, Outcome
from insights.queries.transcript import StepRow

MIN_ROUNDS = 5  # fewer are quicker to read than to expand
MAX_CYCLE = 4  # calls in one round
_WHOLE_TARGET = 100  # a shorter target was not cut, so it tells commands apart by itself
# Named here, since looking a member up is most of the time for each step of a long run.
_TOOL, _BREAKS = Kind.TOOL, {Kind.PROMPT, Kind.COMPACTION}
_COMMANDS = {Action.RUN, Action.POLL, Action.WAIT}


class Repeat(NamedTuple):
    """Steps `start` to `stop`, less the last, in which the calls of `cycle` come round and round."""

    start: int
    stop: int
    cycle: list[StepRow]
    rounds: int
    failures: int


def repeats_in(rows: Sequence[StepRow]) -> list[Repeat]:
    """Find the repeats, in order. One holds what the agent said between its calls, but never a prompt."""
    stretches = groupby(rows, lambda row: (row.kind in _BREAKS, row.inherited))
    calls = ([row for row in stretch if row.kind == _TOOL] for _, stretch in stretches)
    return [repeat for each in calls if len(each) >= MIN_ROUNDS for repeat in _repeats(each)]


def widened(rows: Sequence[StepRow], start: int, stop: int) -> tuple[int, int]:
    """Widen a range of steps until no repeat can cross its ends."""
    earlier = (number for number in range(start, 0, -1) if rows[number].kind in _BREAKS)
    later = (number for number in range(stop, len(rows)) if rows[number].kind in _BREAKS)
    return next(earlier, 0), next(later, len(rows))


def _repeats(calls: list[StepRow]) -> Iterator[Repeat]:
    keys = list(map(_key, calls))
    first = 0
    while first + MIN_ROUNDS <= len(calls):
        if keys[first] not in keys[first + 1 : first + 1 + MAX_CYCLE]:  # as most are, and quick to tell
            first += 1
            continue
        for size in range(1, MAX_CYCLE + 1):
            end = first + size
            while end < len(keys) and keys[end] == keys[end - size]:
                end += 1
            if (rounds := (end - first) // size) >= MIN_ROUNDS:
                repeated = calls[first : first + rounds * size]
                failures = sum(call.outcome == Outcome.ERROR for call in repeated)
                yield Repeat(repeated[0].number, repeated[-1].number + 1, repeated[:size], rounds, failures)
                first += len(repeated)
                break
        else:
            first += 1


def _key(call: StepRow) -> Hashable:
    """Tell calls apart. Where a target is only a file or a tool's name, sizes stand in for the arguments."""
    if call.action in _COMMANDS and 0 < len(call.target) < _WHOLE_TARGET:
        return call.tool, call.target, call.outcome
    return call.tool, call.target, call.outcome, call.text_tokens, call.result_tokens
