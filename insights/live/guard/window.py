"""What the guard remembers of a run: its latest calls, each of bounded size."""

import json

from insights.live.hashing import digest
from insights.timeline.masking import uncoloured

# Calls. Three rounds with as much other work between them as the detectors allow fit in it.
WINDOW = 64
# Characters kept from each end of a long text: more than a failure is read for.
_EDGE = 3_000
# An input that is still larger once its texts are cut counts as unrecorded, and so equals no other.
_MAX_INPUT = 30_000
_LETTERS = str.maketrans("0123456789", "ghijklmnop")


class Call:
    """A finished tool call. `outcome` is a value of `ingest.trace.Outcome`.

    Calls that were sent together share a `turn`. `told` is the kind of finding that the agent was told of
    after it, or the fingerprint of a known error. `loop` holds the signatures of the calls of its loop.
    `at` is when it began, in seconds since the epoch, and `since` when a turn last ended or began before it.
    """

    def __init__(
        self,
        tool: str,
        arguments: object,
        result: str | None,
        outcome: str,
        seconds: float | None = None,
        turn: str = "",
        told: str = "",
        loop: list[str] | None = None,
        at: float | None = None,
        since: float = 0,
    ) -> None:
        self.tool = tool
        self.arguments = arguments
        self.result = result
        self.outcome = outcome
        self.seconds = seconds
        self.turn = turn
        self.told = told
        self.loop = loop
        self.at = at
        self.since = since

    def text(self, *names: str) -> str:
        """The first of these arguments that is text."""
        given = self.arguments if isinstance(self.arguments, dict) else {}
        return next((value for name in names if isinstance(value := given.get(name), str)), "")


def bounded(tool: str, arguments: object, result: str | None, outcome: str, seconds: float | None) -> Call:
    arguments = _shortened(arguments)
    if len(json.dumps(arguments, ensure_ascii=False, default=str)) > _MAX_INPUT:
        arguments = None
    return Call(tool[:_EDGE], arguments, result and _ends(uncoloured(result)), outcome, seconds)


def _shortened(value: object) -> object:
    if isinstance(value, dict):
        return {name: _shortened(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_shortened, value))
    return _ends(value) if isinstance(value, str) else value


def _ends(text: str) -> str:
    """Replace the middle of a long text with its hash, written in letters since digits would be masked."""
    if len(text) <= 2 * _EDGE:
        return text
    middle = digest(text[_EDGE:-_EDGE], 8)
    return f"{text[:_EDGE]}\n{middle.translate(_LETTERS)}\n{text[-_EDGE:]}"
