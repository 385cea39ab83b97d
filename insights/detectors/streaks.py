"""Where the breaker's rule holds in a stored run: steps that bring nothing new, in much the same words."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import filterfalse, groupby, islice

from ingest.actions import Action
from ingest.trace import Kind, Step
from insights.detectors import similarity
from insights.detectors.masking import masked
from insights.detectors.progress import REAL_PAUSE
from insights.detectors.timeline import Timeline

# So many unseen lines of a result are tried as proof of progress, before its whole stretch is masked.
_PROBES = 8
# What masking hides has a digit in it.
_DIGIT = re.compile("[0-9]")


def wording(step: Step) -> str:
    """What is embedded: a reply's or thought's text, or a call's tool and input."""
    if step.kind is Kind.TOOL:
        return f"{step.tool} {step.arguments}"
    return step.text.strip() if step.kind in (Kind.REPLY, Kind.THOUGHT) else ""


def idle_spans(timeline: Timeline, shortest: int) -> Iterator[list[int]]:
    """The unbroken series of replies, thoughts and calls in which nothing new came back."""
    for suspects in _split(_suspects(timeline), shortest):
        yield from _split([None if timeline.brought_new(i) else i for i in suspects], shortest)


def _split(steps: Sequence[int | None], shortest: int) -> Iterator[list[int]]:
    for _, group in groupby(steps, lambda i: i is None):
        if len(span := [i for i in group if i is not None]) >= shortest:
            yield span


def _suspects(timeline: Timeline) -> list[int | None]:
    """The steps that the breaker sees, with None for each that is plainly progress, or exempt."""
    steps, afresh, exempt = timeline.steps, timeline.afresh, timeline.exempt
    suspects: list[int | None] = []
    seen: set[str] = set()
    for i, step in enumerate(steps):
        if afresh[i]:
            seen.clear()
        if step.kind is Kind.TOOL:
            act = timeline.acts[i]
            unknown = step.result is None or act.signature is None
            waits = act.action in (Action.POLL, Action.WAIT)
            news = _plainly_new(step.result or "", seen) or unknown or waits
        elif step.kind is Kind.PROMPT:
            news = _plainly_new(step.text, seen) or (i > 0 and _rested(steps[i - 1], step))
        else:
            news = False
        if news or afresh[i] or exempt[i] or i in timeline.inherited:
            # The words that led up to this call are a part of it.
            while suspects and (last := suspects[-1]) is not None and _introduces(steps[last], step):
                suspects.pop()
            suspects.append(None)
        elif step.kind is Kind.TOOL or wording(step):
            suspects.append(i)
    return suspects


def _plainly_new(text: str, seen: set[str]) -> bool:
    """Whether it has an unseen line with nothing to mask. That settles most results, at little cost."""
    lines = text.split("\n")
    unseen = list(islice(filterfalse(seen.__contains__, filter(str.strip, lines)), _PROBES))
    seen.update(lines)
    if not all(map(_DIGIT.search, unseen)):
        return True
    return any(masked(line) == line.strip() for line in sorted(unseen, key=len))


def _rested(before: Step, prompt: Step) -> bool:
    return before.at is not None and prompt.at is not None and prompt.at - before.at >= REAL_PAUSE


def _introduces(words: Step, call: Step) -> bool:
    return words.kind is not Kind.TOOL and words.call is not None and words.call == call.call


class Twins:
    """Finds the earlier step that one repeats. A text is embedded only when it has to be compared."""

    def __init__(self, timeline: Timeline, epsilon: float, history: int) -> None:
        self._timeline, self._epsilon, self._history = timeline, epsilon, history
        self._wording = cache(lambda i: wording(timeline.steps[i]))
        self._vector = lru_cache(2 * history)(lambda text: similarity.unit(similarity.embed(text)))

    def of(self, index: int) -> int | None:
        """The latest of the recent steps whose delta from this one is under epsilon."""
        text = self._wording(index)
        earlier = filter(self._wording, range(index - 1, self._timeline.since[index] - 1, -1))
        near = (
            i for i in islice(earlier, self._history) if self._delta(text, self._wording(i)) < self._epsilon
        )
        return next(near, None)

    def _delta(self, text: str, earlier: str) -> float:
        if text == earlier:
            return 0.0
        kept = self._vector(earlier)
        return similarity.delta(self._vector(text), [kept] if kept else [])
