"""The shape of a whole run, from its narrow rows: its steps, and the stretches that only repeat."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ingest.actions import Action
from ingest.models import Run
from ingest.trace import Kind, Outcome

MIN_ROUNDS = 5  # fewer are quicker to read than to unfold
MAX_CYCLE = 4  # calls in one round
_WHOLE_TARGET = 100  # a shorter target was not cut, so it tells commands apart by itself


class Row(NamedTuple):
    number: int
    kind: str
    at: float | None
    call: int | None
    inherited: bool
    tool: str
    action: str
    target: str
    outcome: str
    text_tokens: int
    result_tokens: int | None


class Fold(NamedTuple):
    """Steps `start` to `stop`, less the last, in which the calls of `cycle` come round and round."""

    start: int
    stop: int
    cycle: list[Row]
    rounds: int
    failures: int


def rows_of(run: Run) -> list[Row]:
    return list(map(Row._make, run.steps.order_by("number").values_list(*Row._fields)))


def folds_of(rows: Sequence[Row]) -> list[Fold]:
    """In order. What the agent said between the calls is folded with them, but a prompt never is."""
    stretches = groupby(rows, lambda row: (row.kind in (Kind.PROMPT, Kind.COMPACTION), row.inherited))
    return [
        fold for _, stretch in stretches for fold in _folds([row for row in stretch if row.kind == Kind.TOOL])
    ]


def _folds(calls: list[Row]) -> Iterator[Fold]:
    keys = list(map(_key, calls))
    first = 0
    while first + MIN_ROUNDS <= len(calls):
        for size in range(1, MAX_CYCLE + 1):
            end = first + size
            while end < len(keys) and keys[end] == keys[end - size]:
                end += 1
            if (rounds := (end - first) // size) >= MIN_ROUNDS:
                folded = calls[first : first + rounds * size]
                failures = sum(call.outcome == Outcome.ERROR for call in folded)
                yield Fold(folded[0].number, folded[-1].number + 1, folded[:size], rounds, failures)
                first += len(folded)
                break
        else:
            first += 1


def _key(call: Row) -> Hashable:
    """The sizes stand in for a call's arguments, where its target is only a file or a tool's name."""
    if call.action in (Action.RUN, Action.POLL, Action.WAIT) and 0 < len(call.target) < _WHOLE_TARGET:
        return call.tool, call.target, call.outcome
    return call.tool, call.target, call.outcome, call.text_tokens, call.result_tokens
