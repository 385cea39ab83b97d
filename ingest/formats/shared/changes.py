"""Records that name a conversation's branch or pull request now and then, apart from its model calls."""

from typing import Literal

from ingest.trace import ModelCall


class Changes:
    """Puts each new value on the latest model call, or on the next if there is none to take it.

    Agents write the same record again and again, also after the work has moved on. So only a change counts.
    """

    def __init__(self, field: Literal["branch", "pull_request"], first: str | None = None) -> None:
        self._field, self._value = field, first
        self._latest: ModelCall | None = None
        self._waiting: str | None = None

    def take(self, value: str | None, from_now: bool = False) -> None:
        """Take a record's value. `from_now` says that it did not yet hold for the latest call."""
        if not value or value == self._value:
            return
        self._value = value
        if self._latest and not (from_now or getattr(self._latest, self._field)):
            setattr(self._latest, self._field, value)
        else:
            self._waiting = value

    def called(self, call: ModelCall) -> None:
        """Take a new call of the conversation."""
        setattr(call, self._field, self._waiting)
        self._latest, self._waiting = call, None
