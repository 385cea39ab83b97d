"""Which earlier step of a stored run a step repeats, by the breaker's measure."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice

from ingest.actions import Act, Action
from ingest.lazy import lazy
from ingest.trace import Kind, Step
from insights.timeline import similarity
from insights.timeline.timeline import Timeline

_WORD = lazy(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")
# Two spellings of one name are nearer than this, and two names are not.
_SAME_AIM = 0.6


def text_of(step: Step) -> str:
    """Give the text that is embedded: that of a reply or thought, or a call's tool and input."""
    if step.kind is Kind.TOOL:
        return f"{step.tool} {step.arguments}"
    return step.text.strip() if step.kind in (Kind.REPLY, Kind.THOUGHT) else ""


class Twins:
    """Compares the steps of one run. A text is embedded only when it has to be compared."""

    def __init__(self, timeline: Timeline, epsilon: float, history: int) -> None:
        self._timeline, self._epsilon, self._history = timeline, epsilon, history
        self._text = cache(lambda i: text_of(timeline.steps[i]))
        # Room for the text and the aim of each recent step.
        self._vector = lru_cache(2 * history + 2)(lambda text: similarity.unit(similarity.embed(text)))

    def is_repeat(self, index: int) -> bool:
        """Whether its delta is under epsilon."""
        earlier = filter(self._text, range(index - 1, self._timeline.since[index] - 1, -1))
        return any(self._is_near(index, i) for i in islice(earlier, self._history))

    def may_have_retries(self, steps: Sequence[int], count: int) -> bool:
        """Whether so many of these steps have an action that an earlier response had too. No text is read."""
        return len(self._second_tries(steps)) >= count

    def has_retries(self, steps: Sequence[int], count: int) -> bool:
        """Whether so many of these steps try again what an earlier one of them tried."""
        untested = self._second_tries(steps)
        while 0 < count <= len(untested):
            at = untested.pop()
            recent = reversed(steps[max(0, at - self._history) : at])
            if any(self._is_retry(steps[at], i) for i in recent):
                count -= 1
        return count <= 0

    def _second_tries(self, steps: Sequence[int]) -> list[int]:
        """Give the positions of the steps that follow one with the same action from another response."""
        acts, call_of = self._timeline.acts, self._timeline.call_of
        responses: dict[Action, set[int | None]] = defaultdict(set)
        positions = []
        for at, i in enumerate(steps):
            earlier, call = responses[acts[i].action], call_of[i]
            if any(call is None or other != call for other in earlier):
                positions.append(at)
            earlier.add(call)
        return positions

    def _is_retry(self, index: int, earlier: int) -> bool:
        """Whether a step tries again what an earlier one tried. Calls of one response are no retries."""
        acts, call_of = self._timeline.acts, self._timeline.call_of
        return (
            (call_of[index] is None or call_of[index] != call_of[earlier])
            and self._has_same_aim(acts[index], acts[earlier])
            and self._is_near(index, earlier)
        )

    def _has_same_aim(self, act: Act, before: Act) -> bool:
        """Whether two calls are after one thing. Field names, flags and folders make any read alike."""
        if act.action is not before.action:
            return False
        ours, theirs = act.target.split(), before.target.split()
        shared = set(ours) & set(theirs) if act.action is Action.SEARCH else set()
        aims = [
            " ".join(part for word in words if word not in shared for part in _WORD.findall(word))
            for words in (ours, theirs)
        ]
        return not all(aims) or self._delta(*aims) < _SAME_AIM

    def _is_near(self, index: int, earlier: int) -> bool:
        return self._delta(self._text(index), self._text(earlier)) < self._epsilon

    def _delta(self, text: str, earlier: str) -> float:
        if text == earlier:
            return 0.0
        kept = self._vector(earlier)
        return similarity.delta(self._vector(text), [kept] if kept else [])
