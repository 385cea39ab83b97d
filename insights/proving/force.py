"""See in real bills whether a setting is in force."""

import math
from collections.abc import Sequence
from enum import StrEnum

from insights.replay.bills import Bill
from insights.replay.changes import Changes

_CALLS_OVER = 2  # an agent compacts only once it is past the threshold, and may then send the context again
_NEAR = 0.6  # a compaction above this part of the threshold is taken to be its doing
_OVER_LIMIT = 1.5  # agents count a result in characters or by estimate, and the bill in real tokens
_EXPECTED_BREAKS = 10  # the latest runs that are judged would have had this many without the setting
_FEWEST_BREAKS = 2  # one may be a person who has yet to pull the change
_CHANCE = 0.05
_LEAST_ODDS = 200  # for a start at one run rather than at none. It is high, as every run is tried


class Force(StrEnum):
    IN_FORCE = "in-force"
    NOT_IN_FORCE = "not-in-force"
    UNKNOWN = "unknown"


def keeps_to(bill: Bill, changes: Changes, largest_prefix: int = 0) -> bool | None:
    """Whether a run is as it would be with a setting. None if it could not show that either way."""
    if not changes.are_for(bill):
        return None
    signs = (
        _compacts(bill, changes.compact_at) if changes.compact_at else None,
        _writes_for_an_hour(bill, changes.cache_ttl == "1h") if changes.cache_ttl else None,
        _is_limited(bill, changes.output_limit, changes.tools) if changes.output_limit else None,
        bill.prefix <= largest_prefix if changes.trim_prefix and bill.prefix else None,
    )
    shown = [sign for sign in signs if sign is not None]
    return all(shown) if shown else None


def _compacts(bill: Bill, threshold: int) -> bool | None:
    over = 0
    for line in bill.lines:
        if line.counted and not line.aside:
            over = over + 1 if line.context > threshold else 0
            if over > _CALLS_OVER:
                return False
    own = (each for each in bill.compactions if bill.lines[each.line].counted)
    return any(each.before >= _NEAR * threshold for each in own) or None


def _writes_for_an_hour(bill: Bill, wanted: bool) -> bool | None:
    own = [line for line in bill.lines if line.counted and not line.aside]
    short, long = sum(line.write_5m for line in own), sum(line.write_1h for line in own)
    return (long > short) == wanted if short or long else None


def _is_limited(bill: Bill, limit: int, tools: Sequence[str]) -> bool | None:
    own = (each for each in bill.results if bill.lines[each.first].counted)
    largest = next((each for each in own if not tools or each.tool in tools), None)
    return largest.tokens <= _OVER_LIMIT * limit if largest else None


def largest_prefix(bills: Sequence[Bill], changes: Changes) -> int:
    """Give the size that nearly all of these runs' prefixes would have been under, had they been trimmed."""
    prefixes = [bill.prefix for bill in bills if changes.are_for(bill) and bill.prefix]
    trim = round(changes.trim_prefix * changes.trim_surely)
    trimmed = sorted(max(each - trim, min(each, changes.prefix_floor)) for each in prefixes)
    if not (changes.trim_prefix and trimmed):
        return 0
    return trimmed[len(trimmed) * 19 // 20] + trim // 2


def force_of(before: Sequence[bool], after: Sequence[bool]) -> tuple[Force, Sequence[bool]]:
    """Judge by the latest runs that could show it, and give those too.

    A run may keep to a setting by chance, so they are held against how often the earlier runs broke it.
    """
    rate = (before.count(False) + 0.5) / (len(before) + 1)
    latest = after[-math.ceil(_EXPECTED_BREAKS / rate) :]
    breaks, runs = latest.count(False), len(latest)
    if breaks > rate * runs / 2:
        return Force.NOT_IN_FORCE if breaks >= _FEWEST_BREAKS else Force.UNKNOWN, latest
    chance = sum(math.comb(runs, k) * rate**k * (1 - rate) ** (runs - k) for k in range(breaks + 1))
    return Force.IN_FORCE if chance <= _CHANCE else Force.UNKNOWN, latest


def start_of(signs: Sequence[bool | None]) -> int | None:
    """Find the first of these runs that had a setting, if they show that it came into force."""
    told = [(index, sign) for index, sign in enumerate(signs) if sign is not None]
    runs, breaks = len(told), sum(not sign for _, sign in told)
    best, start, earlier = _log_likelihood(breaks, runs) + math.log(_LEAST_ODDS), None, 0
    for count, (index, sign) in enumerate(told):
        if sign and count and (breaks - earlier) / (runs - count) <= earlier / count / 4:
            likelihood = _log_likelihood(earlier, count) + _log_likelihood(breaks - earlier, runs - count)
            if likelihood > best:
                best, start = likelihood, index
        earlier += not sign
    return start


def _log_likelihood(breaks: int, runs: int) -> float:
    return sum(count * math.log(count / runs) for count in (breaks, runs - breaks) if count)
