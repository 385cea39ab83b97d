"""What the logs cannot tell of a change, for the low figure and for the high one."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import quantiles

from msgspec import Struct

from insights.replay.bills import Bill, Compaction

LIFETIMES = {"5m": 300, "1h": 3600}  # seconds
BLOCK = 1024  # providers cache in blocks of up to this size, so a smaller miss is none
CALL_OUTPUT = 150  # tokens that a model writes to call a tool
OBEYED = 0.5, 1  # the part of its waste that a rule or a script prevents, in the low and the high figure
FEWEST_COMPACTIONS = 5  # of an agent's own, to take their quartiles


class Compacting(Struct, frozen=True):
    """What a compaction takes, as in `bills.Compaction`."""

    left: float
    summary: float
    cached: float
    reread: float
    rereads: float


class Assumed(Struct, frozen=True, kw_only=True):
    compacting: Compacting
    measured: int  # the agent's own compactions that `compacting` is from; 0 for the usual figures
    refetched: float  # the part of the cut results for which one more call fetches as much again
    misses: float  # the part of the calls after a pause that miss a cache which is still there
    # The start of the prefix is shared with other runs, and so is in the cache whatever this run does.
    shared_prefix: bool
    trims_start: bool  # what is trimmed lies at the start of the prefix, which is cached more often
    trims_all: bool = True  # and not only `Changes.trim_surely` of it


_USUAL = Compacting(25_000, 4000, 0.5, 25_000, 8), Compacting(10_000, 2500, 0.8, 5000, 2)


def ends_for(agent: str, bills: Sequence[Bill]) -> tuple[Assumed, Assumed]:
    """Give what the low and the high figure assume of an agent, from its own runs where they tell."""
    real = [each for bill in bills for each in bill.compactions if bill.lines[each.line].counted]
    measured = len(real) if len(real) >= FEWEST_COMPACTIONS else 0
    dear, cheap = _quartiles(real) if measured else _USUAL
    return (
        Assumed(
            compacting=dear,
            measured=measured,
            refetched=0.5,
            misses=_stray_misses(bills),
            shared_prefix=False,
            trims_start=True,
            trims_all=False,
        ),
        Assumed(
            compacting=cheap,
            measured=measured,
            refetched=0,
            misses=0,
            shared_prefix=True,
            trims_start=False,
        ),
    )


def _quartiles(real: Sequence[Compaction]) -> tuple[Compacting, Compacting]:
    dear, cheap = {}, {}
    for name in Compacting.__struct_fields__:
        lower, _, upper = quantiles((getattr(each, name) for each in real), method="inclusive")
        dear[name], cheap[name] = (lower, upper) if name == "cached" else (upper, lower)
    return Compacting(**dear), Compacting(**cheap)


def _stray_misses(bills: Sequence[Bill]) -> float:
    """Measure how often a call misses the cache after a minute or more, though it cannot have expired."""
    missed = [
        line.read < line.kept / 2
        for bill in bills
        for before, line in pairwise(bill.lines)
        if 60 < line.pause < LIFETIMES["1h" if before.write_1h else "5m"] and not line.compacted
        if (before.write_5m or before.write_1h) and before.model == line.model
    ]
    return sum(missed) / len(missed) if missed else 0
