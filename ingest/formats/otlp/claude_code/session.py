"""Build a session's run from its spans and log events.

Subagents stay in it, since older versions do not say whose a call was. Their results are left out: agents
that work side by side read the same files, and that is no loop.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from math import inf
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from ingest.formats.otlp.claude_code import AGENT, PREFIX, SUFFIX
from ingest.formats.otlp.claude_code.events import Event, Sort
from ingest.formats.otlp.claude_code.joining import Related, call_of, once, order
from ingest.trace import Author, Kind, ModelCall, Outcome, Piece, Run, Step

T = TypeVar("T")

_INJECTED = ("<task-notification>", "<local-command-", "<bash-")
_RANKS = {sort: rank for rank, sort in enumerate(Sort)}  # for steps of the same time


class _Sorted(Generic[T]):
    """Values by key, in the order of their places. A place begins with a time, and no two are equal."""

    def __init__(self) -> None:
        self.values: list[T] = []
        self._places: list[tuple[Any, ...]] = []
        self._place_of: dict[str, tuple[Any, ...]] = {}

    def put(self, key: str, place: tuple[Any, ...], value: T) -> None:
        self.pop(key)
        index = bisect_left(self._places, place)
        self._place_of[key] = place
        self._places.insert(index, place)
        self.values.insert(index, value)

    def pop(self, key: str) -> None:
        if key in self._place_of:
            index = bisect_left(self._places, self._place_of.pop(key))
            del self._places[index], self.values[index]

    def since(self, time: float) -> list[T]:
        return self.values[bisect_left(self._places, (time,)) :]


class _Calls:
    """A session's model calls. It finds the one that a reply or a tool call came from."""

    def __init__(self) -> None:
        self.all: _Sorted[ModelCall] = _Sorted()
        # Older versions do not mark side calls, which are those that use no cache.
        self.cached: _Sorted[ModelCall] = _Sorted()
        self._by_request: dict[str | None, _Sorted[ModelCall]] = defaultdict(_Sorted)

    def put(self, event: Event) -> None:
        call = call_of(event)
        self.all.put(event.key, order(event), call)
        if event.id:
            self._by_request[event.id].put(event.key, order(event), call)
        if call.tokens and call.tokens.context > call.tokens.input:
            self.cached.put(event.key, order(event), call)

    def pop(self, event: Event) -> None:
        for calls in (self.all, self.cached, self._by_request[event.id]):
            calls.pop(event.key)

    def of(self, event: Event) -> ModelCall | None:
        if event.request:
            return next(reversed(self._by_request[event.request].values), None)
        if event.tool in ("Task", "Agent"):
            return None  # the calls around it are its subagent's
        likely = self.cached.values or self.all.values
        before = bisect_right(likely, event.start or 0, key=lambda call: call.at or 0)
        return likely[before - 1] if before else None


class Session:
    """An `Assembler` of a session's events. It makes steps again from the earliest that may have changed."""

    def __init__(self, source_id: str) -> None:
        self._source_id = source_id.removeprefix(PREFIX) + SUFFIX
        self._clear()

    def _clear(self) -> None:
        self._events: dict[str, Event] = {}  # as they came
        self._related = {sort: Related() for sort in Sort}
        self._joined: dict[str, Event] = {}
        self._calls = _Calls()
        self._others: _Sorted[Event] = _Sorted()  # the joined events that are no calls
        self._steps: _Sorted[Step] = _Sorted()
        self._first_named: dict[str | None, float] = {}  # for each request, when another event first names it
        self._with_repository: Event | None = None  # the first
        self._has_acted = False

    def add(self, pieces: Sequence[Piece]) -> Run | None:
        """Give the run with these events too, or None until there is a model call or a tool run."""
        # The key counts, whatever a pushed piece says.
        new = {each.key: replace(msgspec.convert(each.data, Event), key=each.key) for each in pieces}
        if any(key in self._events for key in new):  # a better copy may differ in anything
            new = self._events | new
            self._clear()
        self._events |= new
        self._has_acted |= any(event.sort in (Sort.CALL, Sort.TOOL) for event in new.values())
        named = (event for event in (self._with_repository, *new.values()) if event and event.repository)
        self._with_repository = min(named, key=order, default=None)

        had_cached = bool(self._calls.cached.values)
        since = min(map(self._reach, self._join(list(new.values()))), default=inf)
        for event in self._others.since(since if had_cached == bool(self._calls.cached.values) else -inf):
            step = _step(event, self._calls.of(event))
            self._steps.put(event.key, (step.at or 0, _RANKS[event.sort], *order(event)), step)
        if not self._has_acted:
            return None
        steps, calls = self._steps.values.copy(), self._calls.all.values.copy()
        repository = self._with_repository.repository if self._with_repository else None
        return Run(AGENT, self._source_id, steps, calls, repository=repository, service=AGENT)

    def _join(self, new: list[Event]) -> list[Event]:
        """Join events with the earlier ones. Gives the joined events that went, and those that came."""
        before: dict[str, Event] = {}
        after: dict[str, Event] = {}
        for sort in {event.sort for event in new}:
            related = self._related[sort].add([event for event in new if event.sort is sort])
            before |= {each.key: self._joined[each.key] for each in related if each.key in self._joined}
            after |= {event.key: event for event in once(related)}
        went = [event for key, event in before.items() if event != after.get(key)]
        came = [event for key, event in after.items() if event != before.get(key)]
        for event in went:
            del self._joined[event.key]
            self._calls.pop(event)
            self._others.pop(event.key)
            self._steps.pop(event.key)
        for event in sorted(came, key=order):
            self._joined[event.key] = event
            if event.sort is Sort.CALL:
                self._calls.put(event)
            else:
                self._others.put(event.key, order(event), event)
                first = self._first_named.get(event.request, inf)
                self._first_named[event.request] = min(first, event.start or 0)
        return went + came

    def _reach(self, event: Event) -> float:
        """Give the time from which on an event bears on the steps."""
        named = self._first_named.get(event.id, inf) if event.sort is Sort.CALL and event.id else inf
        return min(event.start or 0, named)


def _step(event: Event, call: ModelCall | None) -> Step:
    match event.sort:
        case Sort.PROMPT:
            return _prompt(event)
        case Sort.REPLY:
            return _reply(event, call)
        case Sort.TOOL:
            return _tool(event, call)
    return Step(event.key, Kind.COMPACTION, event.end)


def _prompt(event: Event) -> Step:
    text = event.text or ""
    author = Author.HARNESS if event.is_command or text.startswith(_INJECTED) else Author.PERSON
    return Step(event.key, Kind.PROMPT, event.start, text=text, author=author)


def _reply(event: Event, call: ModelCall | None) -> Step:
    """It is logged when its response ends, after that response's first tools have begun."""
    at, key = (call.at, call.key) if call else (event.start, None)
    return Step(event.key, Kind.REPLY, at, key, event.text or "")


def _tool(event: Event, call: ModelCall | None) -> Step:
    step = Step(event.key, Kind.TOOL, event.start, call.key if call else None, tool=event.tool or "")
    step.arguments, step.outcome = event.arguments, event.outcome or Outcome.UNKNOWN
    step.result = None if event.aside or (call and call.aside) else event.result
    if event.start and event.end:
        step.seconds = round(event.end - event.start, 3)
    return step
