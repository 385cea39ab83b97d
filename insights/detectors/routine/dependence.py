"""Find the earlier result that the model had to read before it could make a call."""

import re
from collections import deque

from ingest.actions import Action
from insights.timeline.timeline import Timeline

# An id, a number, a version or a path. Other words are too common to trace to one result.
_VALUE = re.compile(r"[\w.@/-]{3,}")
_MARK = re.compile(r"\d|\w[./]\w")
_NUMBER = re.compile(r"\d[\d.]+\d")
# These bound the work for each call: how many results are searched, how far, and for how many values.
_RESULTS = 8
_CHARACTERS = 20_000
_VALUES = 20


class Dependence:
    """Follows a run's steps, which must be given in order."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._known: set[str] = set()  # the words and values in prompts and in earlier calls
        self._recent: deque[int] = deque(maxlen=_RESULTS)

    def hear(self, index: int) -> None:
        """Note the values in a prompt."""
        self._learn(self._timeline.steps[index].text[:_CHARACTERS])

    def led_to(self, index: int, text: str, retries: bool) -> int | None:
        """Give the step whose result led to this call, if one did.

        That is the step before, if this `retries` it or asks for another cut of its output. Otherwise each of
        the call's new values is traced to the first recent result that showed it, and the latest counts.
        """
        steps, acts = self._timeline.steps, self._timeline.acts
        new = self._learn(text)[:_VALUES]
        recent = list(self._recent)
        self._recent.append(index)
        if not recent or acts[index].action not in (Action.RUN, Action.CALL):
            return None
        last = recent[-1]
        if retries or (acts[index].base and acts[index].base == acts[last].base):
            return last
        shown = (
            next((i for i in recent if (steps[i].result or "").find(value, 0, _CHARACTERS) >= 0), None)
            for value in new
        )
        return max((i for i in shown if i is not None), default=None)

    def _learn(self, text: str) -> list[str]:
        """List a text's new values. One with numbers, such as `v1.4.0` or `pulls/412`, is known by those."""
        words = set(_VALUE.findall(text)) - self._known
        values = {value for word in words if _MARK.search(word) for value in _NUMBER.findall(word) or [word]}
        new = sorted(values - self._known)
        self._known.update(words, new)
        return new
