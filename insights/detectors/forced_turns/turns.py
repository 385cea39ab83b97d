"""Cut a run into turns, and tell what started each."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from ingest.formats.shared.nudges import TYPING_SECONDS, is_nudge
from ingest.trace import Kind, Step
from ingest.trace.unknown import holds_unknown
from insights.timeline.loops import split
from insights.timeline.news import NUMBER
from insights.timeline.notices import (
    gap,
    is_by_hand,
    is_last_call,
    is_notice,
    reads_as_nudge,
    reports,
    stop_hook_in,
    urges,
)
from insights.timeline.progress import REAL_PAUSE, SLOWEST
from insights.timeline.resending import AT_ONCE, is_long
from insights.timeline.stepless import stepless_calls
from insights.timeline.timeline import Timeline


class Cause(StrEnum):
    HOOK = "stop hook"
    EMPTY = "empty reply"
    REPLAY = "replayed prompt"
    CONTINUATION = "continuation"


class Opening(NamedTuple):
    """The prompts that start a turn."""

    first: int
    last: int
    cause: Cause | None = None  # None if a person or news started it, or it came after a real pause
    text: str = ""
    marked: bool = True  # the log says that the harness wrote it
    cut_off: bool = False  # the turn before it ended in an error, or in the middle of its calls
    error: str = ""
    slow: bool = False  # a stop hook took so long that it may have been waiting
    may_be_typed: bool = False  # it is so short that a person could have typed it in time

    @property
    def may_be_a_request(self) -> bool:
        """Whether someone may have sent these words again for the sake of another answer."""
        if not self.marked:
            return not reads_as_nudge(self.text)
        return self.cause is Cause.CONTINUATION and not (is_long(self.text) or urges(self.text))


class Turn(NamedTuple):
    opening: Opening
    steps: range  # all that follows the opening
    empty_replies: list[int]  # indexes of model calls


def turns_of(timeline: Timeline) -> Iterator[Turn]:
    """Give the turns that the model answered, if only with nothing."""
    empty = {
        step: own
        for step, calls in stepless_calls(timeline).items()
        if (own := [call for call in calls if not timeline.run.calls[call].aside])
    }
    prompts = [i for i, step in enumerate(timeline.steps) if step.kind is Kind.PROMPT]
    reader = _Openings(timeline, empty)
    groups = split(prompts, lambda earlier, later: later > earlier + 1 or earlier in empty)
    openings = [opening for group in groups if (opening := reader.read(group))]
    ends = [*(opening.first for opening in openings[1:]), len(timeline.steps)]
    for opening, end in zip(openings, ends, strict=False):
        calls = [call for i in range(opening.last, end) for call in empty.get(i, ())]
        if calls or end > opening.last + 1:
            yield Turn(opening, range(opening.last + 1, end), calls)


class _Openings:
    """Reads a run's prompts in order, and remembers their words."""

    def __init__(self, timeline: Timeline, empty: Mapping[int, Sequence[int]]) -> None:
        self._timeline, self._steps, self._empty = timeline, timeline.steps, empty
        self._seen: set[str] = set()
        self._forms: set[str] = set()  # the same without numbers, less those that are still `_unformed`
        self._unformed: list[str] = []
        self._request = ""  # the latest words of whoever is in charge
        self._task = ""  # and their first

    def read(self, group: list[int]) -> Opening | None:
        """Judge prompts that came with no model call between. None if they only join a turn under way."""
        prompts = [self._steps[i] for i in group]
        typed = [step.text for step in prompts if not is_notice(step)]
        notices = [step for step in prompts if is_notice(step)]
        opening: Opening | None = Opening(group[0], group[-1])
        if group[0] and group[0] not in self._timeline.inherited and not any(map(is_by_hand, notices)):
            opening = self._typed(group, typed, notices) if typed else self._sent(group, notices)
        if typed:
            self._request, self._task = typed[-1], self._task or typed[-1]
        known = [step.text for step in prompts if not holds_unknown(step.text)]
        self._seen.update(known)
        self._unformed += known
        return opening

    def _typed(self, group: list[int], typed: list[str], notices: list[Step]) -> Opening:
        """Judge what the log calls a person's prompt. It is forced if it is old words that come at once."""
        first, last, text = group[0], group[-1], typed[-1]
        after_empty, waited = self._follows_empty(first), self._gap(first, last)
        if after_empty:
            is_old = all(self._has_old_form(each) or reads_as_nudge(each) for each in typed)
        else:
            is_old = self._seen.issuperset(typed)
        at_once = (after_empty or is_long(text)) if waited is None else waited <= AT_ONCE
        if not (is_old and at_once):
            return Opening(first, last)
        if error := self._error(first, notices):
            return Opening(first, last, Cause.REPLAY, text, marked=False, cut_off=True, error=error)
        if after_empty:
            return Opening(first, last, Cause.EMPTY, text, marked=False)
        in_time = not (is_long(text) or 0 < (waited or 0) < TYPING_SECONDS)
        opening = Opening(first, last, Cause.CONTINUATION, text, marked=False, may_be_typed=in_time)
        cut_off = self._is_cut_off(first, "")
        if text == self._task or (cut_off and text == self._request and not urges(text)):
            return opening._replace(cause=Cause.REPLAY, cut_off=cut_off)
        return opening

    def _sent(self, group: list[int], notices: list[Step]) -> Opening | None:
        first, last, text = group[0], group[-1], notices[-1].text
        waited = self._gap(first, last) or 0
        hook = next((step for step in notices if stop_hook_in(step) is not None), None)
        if hook:
            is_patient = waited >= SLOWEST
            return Opening(
                first, last, None if is_patient else Cause.HOOK, hook.text, slow=waited >= REAL_PAUSE
            )
        if self._steps[first - 1].kind is Kind.COMPACTION:
            return None
        if text == self._request and not holds_unknown(text):
            error = self._error(first, notices[:-1])
            opening = Opening(first, last, Cause.REPLAY, text, True, self._is_cut_off(first, error), error)
            if error:  # backing off does not make the work any less done twice
                return opening
        elif self._follows_empty(first):
            has_news = any(
                self._is_news(step.text) and (reports(step.text) or not self._has_old_form(step.text))
                for step in notices
            )
            opening = Opening(first, last, None if has_news else Cause.EMPTY, text)
        elif self._is_cut_off(first, ""):
            return None
        else:
            has_news = any(self._is_news(step.text) for step in notices)
            opening = Opening(first, last, None if has_news else Cause.CONTINUATION, text)
        return opening if waited < REAL_PAUSE else Opening(first, last)

    def _has_old_form(self, text: str) -> bool:
        """Whether an earlier prompt was the same but for its numbers."""
        while self._unformed:
            self._forms.add(NUMBER.sub("", self._unformed.pop()))
        return NUMBER.sub("", text) in self._forms

    def _is_news(self, text: str) -> bool:
        return text not in self._seen and not is_nudge(text) and (reports(text) or not urges(text))

    def _follows_empty(self, first: int) -> bool:
        before = self._steps[first - 1].kind
        return before is Kind.THOUGHT or (first - 1 in self._empty and before in (Kind.PROMPT, Kind.TOOL))

    def _error(self, first: int, notices: list[Step]) -> str:
        """Give the notice with which the turn before broke off, if it did."""
        opens = notices and notices[0] is self._steps[first]
        return notices[0].text if opens and not notices[0].text.startswith("<") else ""

    def _is_cut_off(self, first: int, error: str) -> bool:
        before = self._steps[first - 1]
        return bool(error) or (before.kind is Kind.TOOL and not is_last_call(before))

    def _gap(self, first: int, last: int) -> float | None:
        """Measure the seconds from the end of the turn before."""
        prompt = self._steps[last]
        if (waited := gap(self._steps[first - 1], prompt)) is None:
            return None
        empty = (self._timeline.run.calls[call].at or 0 for call in self._empty.get(first - 1, ()))
        return min([waited, *((prompt.at or 0) - at for at in empty)])
