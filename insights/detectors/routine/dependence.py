"""Find the earlier result that the model had to read before it could make a call."""

from collections import deque
from itertools import chain, filterfalse

from ingest.actions import Action
from ingest.lazy import lazy
from insights.timeline.memo import Memo
from insights.timeline.timeline import Timeline

# An id, a number, a version or a path. Other words are too common to trace to one result.
_VALUE = lazy(r"[\w.@/-]{3,}")
_MARK = lazy(r"\d|\w[./]\w")
_NUMBER = lazy(r"\d[\d.]+\d")
# These bound the work for each call: how many results are searched, how far, and for how many values.
_RESULTS = 8
_CHARACTERS = 20_000
_VALUES = 20


class Dependence:
    """Follows a run's steps, which must be given in order. Their text is read only once a call needs it."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._unread: list[str] = []
        self._known: set[str] = set()  # the values in prompts and in earlier calls
        self._recent: deque[int] = deque(maxlen=_RESULTS)

    def hear(self, index: int) -> None:
        """Note the values in a prompt."""
        self._unread.append(self._timeline.steps[index].text[:_CHARACTERS])

    def note(self, index: int, text: str) -> None:
        """Note the values in a call."""
        self._unread.append(text)
        self._recent.append(index)

    def led_to(self, index: int, text: str, retries: bool) -> int | None:
        """Give the step whose result led to this call, if one did. Ask before the call is noted.

        That is the step before, if this `retries` it or asks for another cut of its output. Otherwise each of
        the call's new values is traced to the first recent result that showed it, and the latest counts.
        """
        steps, acts, recent = self._timeline.steps, self._timeline.acts, self._recent
        if not recent or acts[index].action not in (Action.RUN, Action.CALL):
            return None
        last = recent[-1]
        if retries or (acts[index].base and acts[index].base == acts[last].base):
            return last
        if not (values := _values_in(text) - self._known):
            return None
        self._known |= _values_in("\n".join(self._unread))
        self._unread.clear()
        untraced, latest = sorted(values - self._known)[:_VALUES], None
        for i in recent:
            result = (steps[i].result or "")[:_CHARACTERS] if untraced else ""
            if len(rest := list(filterfalse(result.__contains__, untraced))) < len(untraced):
                untraced, latest = rest, i
        return latest


def _values_in(text: str) -> set[str]:
    # Most of a text is plain words, and splitting at spaces drops those quickly.
    return set(chain.from_iterable(map(_PIECES.__getitem__, filterfalse(str.isalpha, text.split()))))


def _values_between_spaces(piece: str) -> list[str]:
    """List the values. One with numbers, such as `v1.4.0` or `pulls/412`, is known by those."""
    words = filter(_MARK.search, _VALUE.findall(piece))
    return [value for word in words for value in _NUMBER.findall(word) or [word]]


_PIECES = Memo(_values_between_spaces, longest=200, most=16_384)
