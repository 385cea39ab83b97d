"""What the logs cannot tell of a change, for the low figure and for the high one.

`python -m benchmarks.replay` prints the measurements that the figures here come from.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from operator import attrgetter
from statistics import fmean, stdev

from msgspec import Struct
from msgspec.structs import replace

from insights.ledger.caching import BLOCK
from insights.ledger.lifetimes import FIVE_MINUTES, HOUR
from insights.replay.bills import MCP, Bill, Compaction, Line

LIFETIMES = {"5m": FIVE_MINUTES, "1h": HOUR}
CALL_OUTPUT = 400  # tokens that a model writes to call a tool, with its thinking
OBEYED = 0.5, 1  # the part of its waste that a rule or a script prevents, in the low and the high figure
FEWEST_COMPACTIONS = 5  # of an agent's own, to take the range from them
FEWEST_PAUSES = 20  # that a one-hour cache should have outlived, to take its misses from them

_SMALLEST_COMPACTED = 50_000  # tokens. Compacting less is someone trying the command out
# A plan sums many runs, so a range is for the mean of this many compactions, or long pauses.
_COMPACTIONS_TO_COME, _PAUSES_TO_COME = 10, 20
_ERRORS = 2  # standard errors on each side of a mean
# The model writes this many times the summary that is kept, as it thinks first. Few logs hold that call,
# so the figures are from how long compactions took.
_WRITTEN = 2.5, 1.25
_SHORT_PAUSE = 60  # seconds. Calls that follow sooner are the agent's own, and next to never miss
_LONG_TO_SHORT = 3  # a living cache is missed this many times as often after five minutes as before


class Compacting(Struct, frozen=True):
    """What a compaction takes. The first five are as in `bills.Compaction`."""

    left: float
    summary: float
    cached: float
    reread: float
    rereads: float
    keeps: float = 0  # the part of the history that stays as it was, beside `left`


class Refetching(Struct, frozen=True):
    """How an agent gets what was cut from a result."""

    needed: int  # tokens. Shown no more than this, it always fetches the rest
    falls: float  # how fast the chance falls beyond that, as a power of the tokens shown
    calls: float  # the fewest that it takes when it does

    def chance_after(self, shown: float) -> float:
        """Give the chance that it fetches the rest."""
        return float(min(self.needed / shown, 1) ** self.falls)


# By whether the result is a file. Whole results are followed up too, and the bill holds those calls already.
# So for other output, this is the most that real cuts added to that, at two standard errors. Files have too
# few cases for that, and every follow-up is put down to the cut.
REFETCHING = {True: Refetching(8000, 0.3, 2.5), False: Refetching(380, 0.7, 1.5)}
MOST_FETCHES = 5  # calls for one result: the mean for a file that was cut. One call can ask for several parts
# Tokens that an agent shows in place of a result over its limit, where it does not just cut the result.
PREVIEWS = {("claude-code", "Bash"): 570, ("claude-code", "PowerShell"): 570, ("claude-code", MCP): 350}


class Assumed(Struct, frozen=True, kw_only=True):
    compacting: Compacting
    measured: int  # the agent's own compactions that `compacting` is from; 0 for the usual figures
    written: float  # tokens that the summary call writes
    summary_cached: bool  # that call reads the context from the cache
    refetches: bool  # the agent fetches what a limit cut
    refills: bool  # it fills the room that a limit freed, and only then compacts
    misses: float  # the part of a living cache that a call after a long pause misses
    grace: float  # seconds that a cache seems to outlive its lifetime, as a log dates a call by its answer
    # The start of the prefix is shared with other runs, and so is in the cache whatever this run does.
    shared_prefix: bool
    trims_start: bool  # what is trimmed lies at the start of the prefix, which is cached more often
    trims_all: bool = True  # and not only `Changes.trim_surely` of it


# The dear and the cheap end, from one real team for each agent. Any other agent gets the span of both.
_ANY_AGENT = Compacting(24_000, 6000, 0.4, 32_000, 4), Compacting(1200, 800, 0.9, 0, 0)
_USUAL = {
    "claude-code": (Compacting(24_000, 6000, 0.4, 29_000, 4), Compacting(5000, 1600, 0.9, 0, 0)),
    "codex": (Compacting(2800, 2500, 0.4, 32_000, 4), Compacting(1200, 800, 0.7, 0, 0)),
    "gemini-cli": tuple(replace(each, left=each.summary, keeps=0.3) for each in _ANY_AGENT),
}


def ends_for(agent: str, bills: Sequence[Bill]) -> tuple[Assumed, Assumed]:
    """Give what the low and the high figure assume of an agent, from its own runs where they tell."""
    real = telling_compactions(bills)
    measured = len(real) if len(real) >= FEWEST_COMPACTIONS else 0
    dear, cheap = _range_of(real) if measured else _USUAL.get(agent, _ANY_AGENT)
    return (
        Assumed(
            compacting=dear,
            measured=measured,
            written=dear.summary * _WRITTEN[0],
            summary_cached=agent == "claude-code",  # the only one whose logs show that it is
            refetches=True,
            refills=True,
            misses=_misses(bills),
            grace=0,
            shared_prefix=False,
            trims_start=True,
            trims_all=False,
        ),
        Assumed(
            compacting=cheap,
            measured=measured,
            written=cheap.summary * _WRITTEN[1],
            summary_cached=True,
            refetches=False,
            refills=False,
            misses=0,
            grace=59,
            shared_prefix=True,
            trims_start=False,
        ),
    )


def telling_compactions(bills: Iterable[Bill]) -> list[Compaction]:
    return [
        each
        for bill in bills
        for each in bill.compactions
        if bill.lines[each.line].counted and each.before >= _SMALLEST_COMPACTED
    ]


def _range_of(real: Sequence[Compaction]) -> tuple[Compacting, Compacting]:
    """Give the ends between which the mean of the next compactions will lie."""
    spread = _ERRORS * sqrt(1 / len(real) + 1 / _COMPACTIONS_TO_COME)
    dear, cheap = {}, {}
    for name in ("left", "summary", "cached", "reread", "rereads"):
        values = [getattr(each, name) for each in real]
        mean, margin = max(fmean(values), 0), spread * stdev(values)
        lower, upper = max(mean - margin, 0), mean + margin
        dear[name], cheap[name] = (lower, min(upper, 1)) if name == "cached" else (upper, lower)
    return Compacting(**dear), Compacting(**cheap)


def _misses(bills: Sequence[Bill]) -> float:
    """Give the most of a one-hour cache that is likely to be missed after five minutes or more."""
    long, short = list[float](), list[float]()
    paused = (bill for bill in bills if max(map(attrgetter("pause"), bill.lines), default=0) > _SHORT_PAUSE)
    for bill in paused:
        for pause, lost in _living_caches(bill):
            (long if pause > LIFETIMES["5m"] else short).append(lost)
    losses, factor = (long, 1) if len(long) >= FEWEST_PAUSES else (short, _LONG_TO_SHORT)
    if len(losses) < 2:
        return 0
    margin = _ERRORS * sqrt(factor * (1 / len(losses) + 1 / _PAUSES_TO_COME)) * stdev(losses)
    return min(factor * fmean(losses) + margin, 1)


def _living_caches(bill: Bill) -> Iterator[tuple[float, float]]:
    """Give each pause that the cache should have outlived, with the part of the cache that was missed."""
    before, lifetime = None, 0
    for line in bill.lines:
        if line.aside:
            continue
        if before and _SHORT_PAUSE < line.pause <= lifetime and line.counted and goes_on(before, line):
            lost = (held := line.kept - before.input) - line.read
            yield line.pause, lost / held if lost >= BLOCK else 0
        before, lifetime = line, lifetime_of(line) or lifetime


def goes_on(before: Line, line: Line) -> bool:
    """Whether a call could use the cache of the call before it."""
    return before.model == line.model and not line.compacted


def lifetime_of(line: Line) -> int:
    """Give the seconds that a call's cache was written for, or 0 if it wrote none."""
    return LIFETIMES["1h"] if line.write_1h else LIFETIMES["5m"] if line.write_5m else 0
