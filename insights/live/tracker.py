"""The patterns and features of a run that is under way, over its latest tool calls."""

import json
from collections import deque
from threading import Lock

from insights.live import checks
from insights.timeline import patterns
from insights.timeline.patterns import Event, Features, Pattern

KEPT_EVENTS = 500
ANALYSE_EVERY = 10
MAX_NAME = 1_000  # characters: with the number of events, it bounds the memory
MAX_DURATION_MS = 10**12  # over thirty years, so a larger one is a clock's reading


class PatternTracker:
    """Keeps the last 500 calls, and analyses them at every tenth. A pattern goes when its calls have gone."""

    def __init__(self, length: int = patterns.LENGTH) -> None:
        self._length = checks.whole("length", length, 1, KEPT_EVENTS - 1)
        self._events: deque[Event] = deque(maxlen=KEPT_EVENTS)
        self._lock = Lock()
        self._analyse()

    def record(self, tool: str, success: bool, duration_ms: float | None = None) -> None:
        if not checks.string("tool", tool, MAX_NAME).strip():
            raise ValueError("tool must not be empty")
        if duration_ms is not None:
            duration_ms = checks.number("duration_ms", duration_ms, 0, MAX_DURATION_MS)
        event = Event(tool, not checks.flag("success", success), duration_ms)
        with self._lock:
            self._events.append(event)
            self._unanalysed += 1
            if self._unanalysed == ANALYSE_EVERY:
                self._analyse()

    def patterns(self) -> list[Pattern]:
        """The sequences seen twice or more, the most confident first."""
        return list(self._current()[0])

    def features(self) -> Features:
        return self._current()[1]

    def to_json(self) -> str:
        return json.dumps(patterns.export(*self._current()))

    def reset(self) -> None:
        with self._lock:
            self._events.clear()
            self._analyse()

    def _current(self) -> tuple[list[Pattern], Features]:
        """Give the patterns and figures, analysing first if calls have come since the last time."""
        with self._lock:
            if self._unanalysed:
                self._analyse()
            return self._patterns, self._features

    def _analyse(self) -> None:
        events = list(self._events)
        sightings = patterns.count_sequences(events, self._length)
        self._patterns = patterns.rank(patterns.sum_sightings(sightings))
        self._features = patterns.measure(events, sightings, len({event.name for event in events}))
        self._unanalysed: int = 0
