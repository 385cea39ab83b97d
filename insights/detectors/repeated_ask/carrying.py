"""Measure the earlier conversation that a turn carried, and what a fresh context would have saved."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter

from msgspec import Struct

from insights.replay.assumptions import CALL_OUTPUT, OBEYED, Compacting, ends_for, lifetime_of
from insights.replay.bills import Bill, Line

# For the low and the high figure: the calls that the conversation itself still makes after its first, to
# load the skill, hand the chore over, wait and report.
_HANDOVER_CALLS = 3, 1
_UNSTATED_LIFETIME = 1800  # seconds that a cache lasts where no bill says, as OpenAI's does


class Carried(Struct, frozen=True, array_like=True):
    """What one turn paid."""

    context: int = 0  # of its first call
    tokens: int = 0  # the part of that which was earlier conversation
    usd: float = 0
    carried_usd: float = 0  # the part of that which was for the earlier conversation
    # What a subagent would have saved. Below 0, it is a loss.
    low_usd: float = 0
    high_usd: float = 0


def carried_by(bill: Bill, first_step: int, last_step: int) -> Carried:
    """Price the turn from a prompt to its last step."""
    start, stop = (bisect_right(bill.lines, step, key=attrgetter("step")) for step in (first_step, last_step))
    turn = [line for line in bill.lines[start:stop] if line.counted and not line.aside]
    if not turn:
        return Carried()
    # Once a context is compacted, it is as good as fresh.
    lines = turn[: next((i for i, line in enumerate(turn) if i and line.compacted), None)]
    history = max(lines[0].kept - bill.prefix, 0)
    paid = [_paid_for(history, line, bill.prefix) for line in lines]
    dear, cheap = (each.compacting for each in ends_for(bill.agent, ()))
    # The conversation's first call pays for its history either way.
    low = sum(paid[1:]) - _starting_afresh(lines, bill.prefix, history, dear, _HANDOVER_CALLS[0])
    high = sum(paid[1:]) - _starting_afresh(lines, bill.prefix, history, cheap, _HANDOVER_CALLS[1])
    if turn[-1].at - turn[0].at > (max(map(lifetime_of, turn)) or _UNSTATED_LIFETIME):
        low -= lines[0].context * (_write_rate(lines[0]) - _read_rate(lines))  # it expires during the wait
    usd = sum(line.usd for line in turn)
    return Carried(lines[0].context, history, usd, sum(paid), OBEYED[0] * low, OBEYED[1] * high)


def _paid_for(history: int, line: Line, prefix: int) -> float:
    """Give what a call paid for the history that lies above its prefix."""
    sent = min(history, max(line.kept - prefix, 0))
    read = min(max(line.read - prefix, 0), sent)
    return read * line.rates.cache_read + (sent - read) * _write_rate(line)


def _starting_afresh(lines: Sequence[Line], prefix: int, history: int, like: Compacting, calls: int) -> float:
    """Price a subagent's prefix, its reading again as after a compaction, and the handover's `calls`."""
    first, read = lines[0], _read_rate(lines)
    again = min(like.left + like.reread, history)
    rereads = like.rereads if history else 0
    written = (prefix * (1 - like.cached) + again) * _write_rate(first)
    sent = (
        prefix * like.cached + again * (len(lines) - 1) + rereads * (prefix + again) + calls * first.context
    )
    return written + sent * read + (rereads + calls + 1) * CALL_OUTPUT * first.rates.output


def _read_rate(lines: Sequence[Line]) -> float:
    rates = lines[0].rates
    return rates.cache_read if any(line.context > line.input for line in lines) else rates.input


def _write_rate(line: Line) -> float:
    """Give the price of a token that a call did not find in the cache."""
    rates = line.rates
    return rates.cache_write_1h if line.write_1h else rates.cache_write_5m if line.write_5m else rates.input
