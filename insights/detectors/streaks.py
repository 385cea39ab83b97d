"""Where the breaker's rule holds in a stored run: steps that bring nothing new, in much the same words."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, islice

from ingest.actions import Action
from ingest.trace import Kind, Step
from insights.detectors import similarity
from insights.detectors.masking import masked
from insights.detectors.progress import REAL_PAUSE
from insights.detectors.timeline import Timeline

# So many unseen lines of a result are tried as proof of progress, before its whole stretch is masked.
_PROBES = 8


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
    """The steps that the breaker sees, with None for each that is plainly progress or may not be in a loop."""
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
    unseen = [line for line in lines if line not in seen]
    seen.update(unseen)
    probes = sorted(filter(None, map(str.strip, unseen[:_PROBES])), key=len)
    return any(masked(line) == line for line in probes)


def _rested(before: Step, prompt: Step) -> bool:
    return before.at is not None and prompt.at is not None and prompt.at - before.at >= REAL_PAUSE


def _introduces(words: Step, call: Step) -> bool:
    return words.kind is not Kind.TOOL and words.call is not None and words.call == call.call


class Deltas:
    """Each step's distance from the nearest of those before it. Texts are embedded only when compared."""

    def __init__(self, timeline: Timeline, history: int) -> None:
        self._timeline, self._history = timeline, history
        self._vector = lru_cache(2 * history)(lambda text: similarity.unit(similarity.embed(text)))
        self._wording = cache(lambda i: wording(timeline.steps[i]))

    def is_under(self, index: int, epsilon: float) -> bool:
        text = self._wording(index)
        earlier = (self._wording(i) for i in range(index - 1, self._timeline.since[index] - 1, -1))
        recent = list(islice(filter(None, earlier), self._history))
        if text in recent:
            return epsilon > 0
        vector = self._vector(text)
        others = filter(None, map(self._vector, recent))
        return any(similarity.delta(vector, [other]) < epsilon for other in others)
