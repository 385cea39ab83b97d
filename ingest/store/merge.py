"""Merge two copies of a run that the same reader made, keeping all that either has."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from ingest.formats.shared.additions import in_order
from ingest.formats.shared.request_changes import one_each
from ingest.trace import Author, ModelCall, Outcome, Run, Sort, Step
from ingest.trace.reading import times_in

Item = TypeVar("Item", Step, ModelCall)
Join = Callable[[Item, Item], Item]
_WORK = ("branch", "skill", "pull_request")
_SUMMING_SECONDS = 5  # by which a turn's sums are printed after its last record


def merge(stored: Run, new: Run, size: int = 0) -> Run:
    """Join two copies. Where both are as complete, the longer one is believed, and then the new one.

    If `new` is only some of a copy, `size` counts the steps and model calls in all of that.
    """
    longer, shorter = (stored, new) if _length(stored) > _length(new) else (new, stored)
    first, second = longer, shorter  # the first gives the order
    if size > _length(new)[0] and size >= _length(stored)[0]:
        longer, shorter, first, second = new, stored, stored, new
    known = {name: getattr(shorter, name) for name in Run.__struct_fields__ if getattr(longer, name) is None}
    join_steps, join_calls = joins(second_is_longer=first is not longer)
    steps = union(first.steps, second.steps, join_steps)
    first, second = (_within(steps, copy) for copy in (first, second))
    calls = union(_not_summed(first, second), _not_summed(second, first), join_calls)
    return replace(longer, steps=steps, calls=calls, **known)


def joins(second_is_longer: bool) -> tuple[Join[Step], Join[ModelCall]]:
    """Give what joins two copies of a step, and two of a model call."""
    if second_is_longer:
        return lambda one, other: _better_step(other, one), lambda one, other: _joined_call(other, one)
    return _better_step, _joined_call


def _within(steps: list[Step], copy: Run) -> Run:
    """Take from a copy its mark of a history that it lacks, if the run's steps begin before its own.

    A later window of a conversation also repeats its instructions, which were sent before.
    """
    if not copy.steps or copy.steps[0].key == steps[0].key:
        return copy
    sent = (Sort.HISTORY, Sort.INSTRUCTIONS) if copy.label else (Sort.HISTORY,)
    calls = [
        replace(call, added=tuple(each for each in call.added if each.sort not in sent))
        if call.added
        else call
        for call in copy.calls
    ]
    return replace(copy, calls=calls)


def _not_summed(run: Run, other: Run) -> list[ModelCall]:
    """Leave out the sums for unshown calls in Claude Code's printed output, where `other` is its transcript.

    The logs beside a transcript have those calls one by one.
    """
    if run.agent != "claude-code" or not any(call.is_sum for call in run.calls):
        return run.calls
    if any(call.estimated for call in other.calls) or all(s.author is not Author.PERSON for s in other.steps):
        return run.calls
    logged, end = {call.key for call in other.calls}, max(times_in(other), default=0) + _SUMMING_SECONDS
    calls, is_logged = [], False
    for call in run.calls:
        if not call.is_sum:
            is_logged = call.key in logged
            calls.append(call)
        elif not (is_logged or (call.at and call.at <= end)):
            calls.append(call)
    return calls


def interleave(first: list[Item], second: list[Item]) -> list[Item]:
    """Join lists that have no key in common: by time, else `second` after `first`."""
    return union(first, second, lambda one, _: one)


def _length(run: Run) -> tuple[int, int]:
    return len(run.steps) + len(run.calls), sum(call.tokens.total for call in run.calls if call.tokens)


def _better_step(one: Step, other: Step) -> Step:
    better = max(one, other, key=_step_completeness)
    return better if better.at is not None or one.at == other.at else replace(better, at=one.at or other.at)


def _joined_call(one: ModelCall, other: ModelCall) -> ModelCall:
    """Give the more complete of two copies of a call, with all that either knows of its context and work."""
    if one == other:
        return one
    work = {
        name: max(filter(None, (getattr(one, name), getattr(other, name))), default=None) for name in _WORK
    }
    added = one.added if one.added == other.added else in_order((*one.added, *other.added))
    better = max(one, other, key=_call_completeness)
    changed = one_each((*one.changed, *other.changed))
    return replace(better, added=() if better.aside else added, changed=changed, **work)


def _step_completeness(step: Step) -> tuple[int, ...]:
    return (
        -1 if step.result is None else len(step.result),
        len(step.text),
        step.arguments is not None,
        step.outcome is not Outcome.UNKNOWN,
        step.child is not None,
        step.server is not None,
        -1 if step.cleared is None else len(step.cleared),
    )


def _call_completeness(call: ModelCall) -> tuple[int, ...]:
    measured = call.tokens.total if call.tokens and not call.estimated else 0
    return measured, *(each is not None for each in (call.tokens, call.model, call.recorded_cost, call.at))


def union(first: list[Item], second: list[Item], join: Join[Item]) -> list[Item]:
    """Join two lists. What only `second` has goes between the items that both have, and there by time."""
    keys = {item.key for item in first}
    twins: dict[str, Item] = {}
    after: dict[str | None, list[Item]] = defaultdict(list)
    anchor = None
    for item in second:
        if item.key in keys:
            anchor = item.key
            twins[anchor] = item
        else:
            after[anchor].append(item)

    merged: list[Item] = []
    waiting = deque(after[None])
    first_times, second_times = _times(first), _times(second)
    for item in first:
        while waiting and (
            item.key in twins or _earlier(second_times[waiting[0].key], first_times[item.key])
        ):
            merged.append(waiting.popleft())
        merged.append(join(item, twins[item.key]) if item.key in twins else item)
        waiting.extend(after.get(item.key, ()))
    return merged + list(waiting)


def _times(items: list[Item]) -> dict[str, float | None]:
    """Give each item's time by its key. One that has none takes that of the item before, or the first."""
    at = next((item.at for item in items if item.at is not None), None)
    return {item.key: (at := at if item.at is None else item.at) for item in items}


def _earlier(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and one < other
