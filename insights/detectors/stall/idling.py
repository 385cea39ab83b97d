"""The parts of a run in which nothing new came back."""

from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse, islice, pairwise

from ingest.actions import Action
from ingest.lazy import lazy
from ingest.trace import Kind, Step
from insights.timeline.masking import stays_the_same
from insights.timeline.polls import is_made_to_poll, is_patient, is_poll
from insights.timeline.progress import REAL_PAUSE
from insights.timeline.timeline import Timeline

# So many unseen lines of a result are tried as proof of progress, before its whole stretch is masked.
_PROBES = 8
# What masking hides has a digit in it, and is not a line's number.
_UNMASKABLE = lazy(r"\s*+(?:\d{1,7}[→\t:])?\D*+")

Test = Callable[[list[int]], bool]


def idle_spans(timeline: Timeline, shortest: int, may_be_suspect: Test, is_suspect: Test) -> list[list[int]]:
    """Find the unbroken series of replies, thoughts and calls that brought nothing new and are suspect.

    Reading results is slow and masking them is slower, so each test is left only what the cheaper ones before
    it could not settle. `may_be_suspect` is a quick test that holds for any steps with a suspect series among
    them.
    """

    def has_room(span: Iterable[int]) -> bool:
        return any(len(row) >= shortest and may_be_suspect(row) for row in _in_known_places(timeline, span))

    def narrow(spans: Iterable[Iterable[int]], is_progress: Callable[[int], bool]) -> list[list[int]]:
        parts = (part for span in spans for part in _split(timeline, span, is_progress))
        return [part for part in parts if len(part) >= shortest and has_room(part)]

    def idle_in(stretch: range) -> list[list[int]]:
        unseen = _unseen_lines(timeline, stretch)
        spans = narrow(
            [stretch], lambda i: any(map(_UNMASKABLE.fullmatch, unseen[i])) or _is_excused(timeline, i)
        )
        spans = narrow(spans, lambda i: any(map(stays_the_same, sorted(unseen[i], key=len))))
        return narrow((span for span in spans if is_suspect(span)), timeline.brought_new)

    return [span for stretch in _stretches(timeline) if has_room(stretch) for span in idle_in(stretch)]


def _stretches(timeline: Timeline) -> Iterator[range]:
    """Give the steps from each fresh start to the next. Both are included, since words may lead up to one."""
    starts = [i for i, afresh in enumerate(timeline.afresh) if afresh or not i]
    return (range(start, end + 1) for start, end in pairwise([*starts, len(timeline.steps) - 1]))


def _in_known_places(timeline: Timeline, span: Iterable[int]) -> Iterator[list[int]]:
    """Cut a span at the steps that are no repeats whatever came back. No result is read."""
    steps, elsewhere = timeline.steps, timeline.looks_elsewhere
    row: list[int] = []
    for i in span:
        if not (elsewhere[i] or _is_excused(timeline, i)):
            row.append(i)
        elif row:
            first = i
            while row and row[-1] == first - 1 and _introduces(steps[row[-1]], steps[i]):
                first = row.pop()
            yield row
            row = []
    yield row


def _split(
    timeline: Timeline, span: Iterable[int], is_progress: Callable[[int], bool]
) -> Iterator[list[int]]:
    steps = timeline.steps
    part: list[int] = []
    for i in span:
        if is_progress(i):
            # The words that led up to a call are a part of it.
            while part and _introduces(steps[part[-1]], steps[i]):
                part.pop()
            yield part
            part = []
        elif steps[i].kind is Kind.TOOL or (steps[i].kind is not Kind.PROMPT and steps[i].text.strip()):
            part.append(i)
    yield part


def _unseen_lines(timeline: Timeline, stretch: range) -> dict[int, list[str]]:
    """List, for each result or notice, the first lines that its stretch had not shown exactly."""
    unseen = {}
    seen: set[str] = set()
    for i in stretch:
        step = timeline.steps[i]
        text = step.text if step.kind is Kind.PROMPT else step.result or ""
        lines = text.split("\n")
        unseen[i] = list(islice(filterfalse(seen.__contains__, filter(str.strip, lines)), _PROBES))
        seen.update(lines)
    return unseen


def _is_excused(timeline: Timeline, index: int) -> bool:
    """Whether a step is no repeat whatever came back: it starts afresh, waits, or was not recorded."""
    step, act = timeline.steps[index], timeline.acts[index]
    if timeline.afresh[index] or timeline.exempt[index] or index in timeline.inherited:
        return True
    if step.kind is Kind.TOOL:
        if step.result is None or act.signature is None or act.action is Action.WAIT:
            return True
        if is_made_to_poll(timeline, index):
            return True
        return is_patient(timeline, timeline.previous_call(index), index) and is_poll(timeline, index)
    if step.kind is Kind.PROMPT and index:
        before = timeline.steps[index - 1].at
        return before is not None and step.at is not None and step.at - before >= REAL_PAUSE
    return False


def _introduces(words: Step, call: Step) -> bool:
    return words.kind is not Kind.TOOL and words.call is not None and words.call == call.call
