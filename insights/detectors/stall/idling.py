"""The parts of a run in which nothing new came back."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse, islice

from ingest.actions import Action
from ingest.trace import Kind, Step
from insights.timeline.masking import stays_the_same
from insights.timeline.polls import is_made_to_poll, is_patient, is_poll
from insights.timeline.progress import REAL_PAUSE
from insights.timeline.timeline import Timeline

# So many unseen lines of a result are tried as proof of progress, before its whole stretch is masked.
_PROBES = 8
# What masking hides has a digit in it, and is not a line's number.
_UNMASKABLE = re.compile(r"\s*+(?:\d{1,7}[→\t:])?\D*+")


def idle_spans(timeline: Timeline, shortest: int, is_suspect: Callable[[list[int]], bool]) -> list[list[int]]:
    """Find the unbroken series of replies, thoughts and calls that brought nothing new and are suspect.

    Masking is slow, so each test is left only what the cheaper ones before it could not settle.
    """
    unseen = _unseen_lines(timeline)

    def narrow(spans: Iterable[Iterable[int]], is_progress: Callable[[int], bool]) -> list[list[int]]:
        return [
            part for span in spans for part in _split(timeline, span, is_progress) if len(part) >= shortest
        ]

    whole = range(len(timeline.steps))
    spans = narrow([whole], lambda i: any(map(_UNMASKABLE.fullmatch, unseen[i])) or _is_excused(timeline, i))
    spans = narrow(spans, lambda i: any(map(stays_the_same, sorted(unseen[i], key=len))))
    return narrow((span for span in spans if is_suspect(span)), timeline.brought_new)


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


def _unseen_lines(timeline: Timeline) -> list[Sequence[str]]:
    """List, for each result or notice, the first lines that its stretch had not shown exactly."""
    unseen: list[Sequence[str]] = []
    seen: set[str] = set()
    for step, afresh in zip(timeline.steps, timeline.afresh, strict=True):
        if afresh:
            seen.clear()
        text = step.text if step.kind is Kind.PROMPT else step.result or ""
        lines = text.split("\n")
        unseen.append(list(islice(filterfalse(seen.__contains__, filter(str.strip, lines)), _PROBES)))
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
