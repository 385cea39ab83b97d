"""Who wrote a message that OpenHands logs as the user's. Its nudges, critics and benchmarks pose as one."""

from ingest.formats.openhands.events import Event
from ingest.formats.shared.nudges import TYPING_SECONDS, is_nudge
from ingest.trace import Author

# The SDK answers an empty reply by itself. A person first has to notice that nothing is coming.
_NOTICING_SECONDS = 10


class Authors:
    """Judges the messages of one conversation, given all its events in order."""

    def __init__(self) -> None:
        self._reply: Event | None = None  # the latest, until a message answers it
        self._said: set[str] = set()

    def note(self, reply: Event) -> None:
        self._reply = reply

    def of(self, message: Event) -> Author:
        is_forced = message.kind == "notice" or is_nudge(message.text) or self._is_automatic(message)
        self._reply = None
        self._said.add(message.text)
        if is_forced:
            return Author.HARNESS
        return Author.AGENT if message.kind == "brief" else Author.PERSON

    def _is_automatic(self, message: Event) -> bool:
        """Tell a message in the harness's own words by what it answers, and how soon."""
        if (reply := self._reply) is None:
            return False
        waited = message.at - reply.at if message.at and reply.at else None
        is_repeat = message.text in self._said
        if not (reply.text.strip() or reply.tool or reply.status or reply.response_hash):
            return is_repeat if waited is None else waited < _NOTICING_SECONDS
        # A script may send its next task at once too, but that is a new text, and no critic asked for it.
        return waited is not None and waited < TYPING_SECONDS and (is_repeat or reply.judged)
