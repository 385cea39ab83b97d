"""Which earlier step of a stored run a step repeats, by the breaker's measure."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice

from ingest.actions import Act, Action
from ingest.trace import Kind, Step
from insights.detectors import similarity
from insights.detectors.timeline import Timeline

_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")
# Two spellings of one name are nearer than this, and two names are not.
_SAME_AIM = 0.6


def wording(step: Step) -> str:
    """What is embedded: a reply's or thought's text, or a call's tool and input."""
    if step.kind is Kind.TOOL:
        return f"{step.tool} {step.arguments}"
    return step.text.strip() if step.kind in (Kind.REPLY, Kind.THOUGHT) else ""


def _aim(act: Act) -> str:
    """The words of what a call is after. For a search, that is not where it looks."""
    target = act.target
    for path in act.paths if act.action is Action.SEARCH else ():
        target = target.replace(path, "")
    return " ".join(_WORD.findall(target))


class Twins:
    """A text is embedded only when it has to be compared."""

    def __init__(self, timeline: Timeline, epsilon: float, history: int) -> None:
        self._timeline, self._epsilon, self._history = timeline, epsilon, history
        self._wording = cache(lambda i: wording(timeline.steps[i]))
        self._aim = cache(lambda i: _aim(timeline.acts[i]))
        # Room for the wording and the aim of each recent step.
        self._vector = lru_cache(2 * history + 2)(lambda text: similarity.unit(similarity.embed(text)))

    def is_repeat(self, index: int) -> bool:
        """Whether its delta is under epsilon."""
        earlier = filter(self._wording, range(index - 1, self._timeline.since[index] - 1, -1))
        return any(self._is_near(index, i) for i in islice(earlier, self._history))

    def has_retries(self, steps: Sequence[int], count: int) -> bool:
        """Whether so many of these steps try again what an earlier one of them tried."""
        retries = (
            step
            for at, step in enumerate(steps)
            if any(self._is_retry(step, i) for i in reversed(steps[max(0, at - self._history) : at]))
        )
        return len(list(islice(retries, count))) == count

    def _is_retry(self, index: int, earlier: int) -> bool:
        """Calls of one response learn nothing from each other. Any two share field names and folders."""
        acts, call_of = self._timeline.acts, self._timeline.call_of
        return (
            (call_of[index] is None or call_of[index] != call_of[earlier])
            and acts[index].action is acts[earlier].action
            and self._delta(self._aim(index), self._aim(earlier)) < _SAME_AIM
            and self._is_near(index, earlier)
        )

    def _is_near(self, index: int, earlier: int) -> bool:
        return self._delta(self._wording(index), self._wording(earlier)) < self._epsilon

    def _delta(self, text: str, earlier: str) -> float:
        if text == earlier:
            return 0.0
        kept = self._vector(earlier)
        return similarity.delta(self._vector(text), [kept] if kept else [])
