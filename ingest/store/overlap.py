"""Tell whether two labelled runs are copies of one conversation, and which of their steps are the same.

Their keys are only places in a file, so it goes by what the steps say, and when.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from ingest.formats.shared.values import as_text, hash_of
from ingest.trace import Kind, ModelCall, Run, Step
from ingest.trace.twins import Traits, twins

Item = TypeVar("Item", Step, ModelCall)

_MOST_TRIED = 8  # of the steps with one time, kind and tool, which keeps the search linear
_PLACE = ("repository", "service", "cwd", "batch")
# From such a mark on, two readings of one text may differ.
_SECRET = re.compile(r"\[redacted-")
_SECRET_OR_IMAGE = re.compile(r"\[(?:redacted-|image|input_image)")


class _Stretch(NamedTuple):
    """Steps in a row that both runs have: where they begin in each, and how many they are."""

    stored: int
    new: int
    length: int


class Overlap:
    """What a stored run and a new one have in common. `by_one_reader` is False if their versions differ."""

    def __init__(self, stored: Run, new: Run, by_one_reader: bool) -> None:
        self.stored, self.new, self._by_one_reader = stored, new, by_one_reader
        self._calls = [{call.key: call for call in run.calls} for run in (stored, new)]
        self._times = [{step.at for step in run.steps if step.at} for run in (stored, new)]
        # A single time dates a whole file, and may be that of its export.
        self._timed = [len(times) > 1 for times in self._times]
        self.head = self._length_from(0, 0, by_time=all(self._timed))  # the steps that both begin with

    @property
    def is_one_conversation(self) -> bool:
        if not self.new.label_is_unique:
            told = ((getattr(self.stored, name), getattr(self.new, name)) for name in _PLACE)
            if self._by_one_reader and any(None not in pair and pair[0] != pair[1] for pair in told):
                return False
        if self._is_prefix:
            return bool(self.head) or self.stored.source_id == self.new.source_id
        return self.is_window

    @cached_property
    def is_window(self) -> bool:
        """Whether the times show that they tell different stretches of one conversation."""
        if self._is_prefix or not (all(self._times) and any(self._timed)):
            return False
        if self.new.label_is_unique:
            has_shared_reply = any(step.at and step.call for step in self.new.steps[: self.head])
            return bool(self._stretches) or has_shared_reply or not self._is_another_attempt
        if len(self._stretches) != 1:
            return False
        [(stored, new, length)] = self._stretches
        ends_one = stored + length == len(self.stored.steps) or new + length == len(self.new.steps)
        return ends_one and self.head in (stored, new)

    @property
    def is_read_again(self) -> bool:
        """Whether the new run is the stored one from its start, with steps that its reader did not find."""
        if self._by_one_reader or not self.head or self._is_prefix:
            return False
        rest = iter(self.new.steps)
        return all(any(self._alike(step, each) for each in rest) for step in self.stored.steps)

    def told_in_place(self) -> set[str]:
        """Give the keys of the stored steps that the new run has under the same key."""
        new = {step.key: step for step in self.new.steps}
        return {s.key for s in self.stored.steps if s.key in new and self._alike(s, new[s.key])}

    def parting(self) -> str:
        """Hash where and how the new run leaves the stored one. It stays the same as either grows.

        Runs that leave it in different ways must hash apart, or each is compared with all before it.
        """
        old, new = (run.steps[self.head : self.head + 1] for run in (self.stored, self.new))
        told: list[object] = [getattr(self.new, name) for name in _PLACE]
        for step in new:
            told.append(_said(step))
            if old and _said(old[0]) == _said(step):
                call = self._calls[1].get(step.call or "")
                told += [step.result, call and (call.model, _context(call))]
        return hash_of(self.stored.source_id, self.head, told)

    def rekeyed(self) -> Run:
        """Give the new run with the stored one's keys for what both have, and other keys for the rest."""
        stretches = [_Stretch(0, 0, self.head), *([] if self._is_prefix else self._stretches)]
        pairs = [
            (self.stored.steps[stored + n], self.new.steps[new + n])
            for stored, new, length in stretches
            for n in range(length)
        ]
        if self._is_prefix and all((old.key, old.call) == (new.key, new.call) for old, new in pairs):
            return self.new
        steps = _keys(self.stored.steps, self.new.steps, {new.key: old.key for old, new in pairs})
        calls = _keys(self.stored.calls, self.new.calls, self._same_calls(pairs))
        return replace(
            self.new,
            steps=[replace(s, key=steps[s.key], call=calls.get(s.call or "")) for s in self.new.steps],
            calls=[replace(call, key=calls[call.key]) for call in self.new.calls],
        )

    @property
    def _is_prefix(self) -> bool:
        return self.head == min(len(self.stored.steps), len(self.new.steps))

    @property
    def _is_another_attempt(self) -> bool:
        """Whether they ran at the same time, or both start from the beginning. Then the id is a task's."""
        first, last = min(self._times[1]), max(self._times[1])
        if not self.head and any(first < at < last for at in self._times[0]):
            return True
        for one, other in zip(self.stored.calls[:1], self.new.calls[:1], strict=False):
            if _differ(_context(one), _context(other)) and not _differ(one.model, other.model):
                return False  # one of them sent a history
        return self._alike(self.stored.steps[0], self.new.steps[0], by_time=False)

    @cached_property
    def _stretches(self) -> list[_Stretch]:
        """Find in order the stretches after the head that both have, and that hold a step with a time."""
        places = defaultdict(list)
        for number, step in enumerate(self.stored.steps):
            if step.at:
                places[step.at, step.kind, step.tool].append(number)
        found = []
        stored_end = new_end = self.head
        for new, step in enumerate(self.new.steps):
            if new < new_end or not (numbers := places.get((step.at or 0, step.kind, step.tool))):
                continue
            first = bisect_left(numbers, stored_end)
            lengths = {each: self._length_from(each, new) for each in numbers[first : first + _MOST_TRIED]}
            if not any(lengths.values()):
                continue
            stored, back = max(lengths, key=lengths.__getitem__), 0
            while back < min(stored - stored_end, new - new_end) and self._alike(
                self.stored.steps[stored - back - 1], self.new.steps[new - back - 1]
            ):
                back += 1
            found.append(_Stretch(stored - back, new - back, lengths[stored] + back))
            stored_end, new_end = stored + lengths[stored], new + lengths[stored]
        return found

    def _length_from(self, stored: int, new: int, by_time: bool = True) -> int:
        one, other = self.stored.steps, self.new.steps
        most = min(len(one) - stored, len(other) - new)
        unlike = (n for n in range(most) if not self._alike(one[stored + n], other[new + n], by_time))
        return next(unlike, most)

    def _alike(self, old: Step, new: Step, by_time: bool = True) -> bool:
        if (old.kind, old.tool) != (new.kind, new.tool) or (by_time and _differ(old.at, new.at)):
            return False
        # An id of its own outweighs what a later copy may tell otherwise: results, usage, a reply's end.
        is_sure = self.new.label_is_unique
        if not is_sure and (self._by_one_reader or old.is_blank) and old.call and new.call:
            one, other = self._calls[0].get(old.call), self._calls[1].get(new.call)
            if one and other and _are_two(one, other):
                return False
        if old.is_blank or (is_sure and old.call and old.text and _is_start(old.text, new.text)):
            return True
        if not (is_sure or old.result is None or new.result is None or self._says(old.result, new.result)):
            return False
        if old.arguments != new.arguments and not self._says(as_text(old.arguments), as_text(new.arguments)):
            return False
        return self._says(old.text, new.text)

    def _says(self, one: str, other: str) -> bool:
        if one == other:
            return True
        marks = _SECRET if self._by_one_reader else _SECRET_OR_IMAGE
        end = min((mark.start() for text in (one, other) if (mark := marks.search(text))), default=None)
        return end is not None and one[:end] == other[:end]

    def _same_calls(self, pairs: list[tuple[Step, Step]]) -> dict[str, str]:
        """Give the stored key of each new model call that has one: by its steps, else by time and usage."""
        same: dict[str, str] = {}
        left, new_calls = dict(self._calls[0]), self._calls[1]
        for old, new in pairs:
            one, other = left.get(old.call or ""), new_calls.get(new.call or "")
            if one and other and other.key not in same and not _differ(one.at, other.at):
                same[other.key] = left.pop(one.key).key
        stored = list(left.values())
        others = [call for call in self.new.calls if call.key not in same and (call.at or self._is_prefix)]
        if not self._is_prefix:  # two calls with other steps are not one, however close in time
            spoken = {step.call for step in self.new.steps if step.kind is not Kind.PROMPT}
            others = [call for call in others if call.key not in spoken]
        found = twins(_traits(others), _traits(stored))
        return same | {others[new].key: stored[old].key for new, old in found.items()}


def _said(step: Step) -> tuple[object, ...]:
    return step.at, step.tool, step.text, step.arguments


def _traits(calls: Sequence[ModelCall]) -> list[Traits]:
    return [Traits(None, (call.at, call.aside, _context(call))) for call in calls]


def _keys(stored: Sequence[Item], new: Sequence[Item], same: dict[str, str]) -> dict[str, str]:
    """Give each new item its twin's key, else its own, made longer if the stored run uses that."""
    taken, keys = {item.key for item in stored}, dict(same)
    ending = f"@{hash_of(new[:1], len(stored))[:8]}"
    for item in new:
        if item.key not in keys:
            keys[item.key] = item.key
            while keys[item.key] in taken:
                keys[item.key] += ending
    return keys


def _are_two(one: ModelCall, other: ModelCall) -> bool:
    # A call that is known only from a later request's history has no time, and has that request's model.
    has_own_model = (one.at is None) == (other.at is None)
    return _differ(_context(one), _context(other)) or (has_own_model and _differ(one.model, other.model))


def _context(call: ModelCall) -> int | None:
    return call.tokens.context if call.tokens and not call.estimated else None


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other


def _is_start(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
