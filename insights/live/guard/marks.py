"""What the guard remembers of a run besides its calls, and which of those things start it afresh."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

from insights.live.guard.tuning import Tuning
from insights.live.guard.window import bounded
from insights.live.hashing import digest
from insights.timeline.resending import is_long, is_resent

CALL = "call"
PROMPT = "prompt"  # of whoever is in charge
RESENT = "resent"  # a prompt that a program sent again in their name
MIDWAY = "midway"  # a prompt that came just after a call, in a turn that had not ended. Its text is a hash
NOTICE = "notice"  # a prompt that the harness wrote
STOP = "stop"  # the end of a turn, with its last reply
COMPACTION = "compaction"
START = "start"  # of a subagent
BRIEF = "brief"  # given to a subagent

# Seconds. It is the detectors' real pause, but their module is too slow to load.
PAUSE = 30
# The fewest compactions or turns that can be a loop, unless a project lowers a threshold.
_FEWEST = 3


class Mark:
    """One such event, at `at` seconds since the epoch.

    `forced` says that a stop hook forced the turn that ends, and `told` that the guard tripped here.
    A brief's `text` is its terms. It was written `by` a subagent, and has been passed on `hops` times.
    """

    def __init__(
        self,
        kind: str,
        at: float,
        text: str = "",
        forced: bool = False,
        told: bool = False,
        by: str = "",
        hops: int = 0,
    ) -> None:
        self.kind = kind
        self.at = at
        self.text = text
        self.forced = forced
        self.told = told
        self.by = by
        self.hops = hops


def stop(at: float, reply: str, forced: bool) -> Mark:
    return Mark(STOP, at, _bounded(reply), forced)


def prompt(at: float, text: str, is_notice: bool, earlier: Sequence[Mark], called: float) -> Mark | None:
    """Judge a prompt. None if nothing before it matters any more, as it cannot be forcing one more turn.

    `called` is when the latest call ended, or 0.
    """
    text = _bounded(text)
    if is_notice:
        return Mark(NOTICE, at, text)
    if is_long(text) and at - called < PAUSE and called > (earlier[-1].at if earlier else 0):
        return Mark(MIDWAY, at, digest(text))
    if not earlier or (ended := earlier[-1]).kind != STOP or at - ended.at >= PAUSE:
        return None
    typed = (mark.text for mark in reversed(earlier) if mark.kind in (PROMPT, RESENT))
    sendings = 1 + len(list(takewhile(text.__eq__, typed)))
    return Mark(RESENT if is_resent(text, sendings, at - ended.at, bool(ended.text)) else PROMPT, at, text)


def starts_afresh(mark: Mark, earlier: Sequence[Mark]) -> bool:
    """Whether a prompt in mid-turn is in new words, so that nothing before it matters any more."""
    before = [each.text for each in earlier if each.kind == MIDWAY]
    return mark.kind == MIDWAY and before[-1:] != [mark.text]


def start_of_calls(events: Iterable[tuple[float, str]]) -> float:
    """Find the latest prompt, compaction, or real pause between two turns, among these times and kinds."""
    start = 0.0
    for (before, earlier), (at, kind) in pairwise([(0.0, CALL), *events]):
        if kind in (PROMPT, MIDWAY, COMPACTION) or (
            (earlier == STOP or kind == NOTICE) and at - before >= PAUSE
        ):
            start = at
    return start


def may_close_loop(marks: Sequence[Mark], tuning: Tuning) -> bool:
    """Test quickly whether the latest compaction, stop or prompt in mid-turn could be part of a loop."""
    latest = marks[-1]
    if latest.kind == COMPACTION:
        fewest = tuning.at_most(_FEWEST, "compaction-loop", "min_compactions", "min_in_a_row")
        return sum(mark.kind == COMPACTION for mark in marks) >= fewest
    passes = 1 + tuning.at_most(_FEWEST - 1, "forced-turns", "min_replays")  # the first, and its replays
    ends = [mark for mark in marks if mark.kind in (STOP, MIDWAY)]
    if len(ends) < tuning.at_most(passes, "forced-turns", "min_turns"):
        return False
    if latest.kind == MIDWAY or latest.forced or not ends[-2].text:
        return True
    typed = [mark for mark in marks if mark.kind in (PROMPT, MIDWAY)]
    is_asked = typed and typed[-1].at >= ends[-2].at
    return not is_asked or any(mark.text == typed[-1].text for mark in typed[:-1])


def _bounded(text: str) -> str:
    return bounded("", None, text.strip(), "", None).result or ""
