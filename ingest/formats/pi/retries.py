"""Tell a harness that logs a prompt again after a failed response from a person who asks again."""

from typing import Any, NamedTuple

# Seconds. Nobody reads an error and sends the prompt again faster than this.
_AT_ONCE = 4
# Seconds. pi waits no longer before it tries again.
_LONGEST_BACKOFF = 60


class Prompt(NamedTuple):
    text: str
    at: float | None  # when it was logged
    written: float | None  # when its message was made
    entry: dict[str, Any]


class Retries:
    """Follows the prompts and responses of one session."""

    def __init__(self) -> None:
        self._latest: Prompt | None = None
        self._failed = False
        self._failed_at: float | None = None
        self._backoff = 0.0  # what the harness waited before its latest retry of this prompt

    def responded(self, at: float | None, failed: bool) -> None:
        self._failed, self._failed_at = failed, at

    def is_retry(self, prompt: Prompt) -> bool:
        """Take the next prompt, and say whether the harness sent it.

        A retry follows a failed response and has the text of the prompt before it. It also is the very same
        message, or comes sooner than a person would send it, or takes the first one's place in the tree.
        """
        latest, failed, backoff = self._latest, self._failed, self._backoff
        self._latest, self._failed, self._backoff = prompt, False, 0
        if not (failed and latest and latest.text == prompt.text):
            return False
        if prompt.written is not None and prompt.written == latest.written:
            return True
        if prompt.at is None or self._failed_at is None:
            return False
        waited = prompt.at - self._failed_at
        rewound = "parentId" in prompt.entry and prompt.entry["parentId"] == latest.entry.get("parentId")
        # A harness doubles its wait with each try.
        if waited > (_LONGEST_BACKOFF if rewound else min(_AT_ONCE + 2 * backoff, _LONGEST_BACKOFF)):
            return False
        self._backoff = max(waited, 0)
        return True
