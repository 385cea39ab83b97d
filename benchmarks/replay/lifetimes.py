"""Test what replay claims of each cache lifetime, on the runs that really had it."""

from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise
from statistics import fmean

from msgspec.structs import replace

from benchmarks.replay.samples import Trial, groups, others, score
from ingest.trace import Tokens
from ingest.trace.pricing import LIST_PRICES
from insights.replay.assumptions import LIFETIMES, ends_for, goes_on, lifetime_of
from insights.replay.changes import Changes
from insights.replay.list_rates import ListRates
from tests.insights.replay.samples import savings_by_call

RATES = ListRates(LIST_PRICES)
_MINUTES = (1, 5, 6, 60)  # at which the classes of pauses end
_HISTORY = 5000  # tokens above the prefix, with which a lost cache can be told from a kept one


def report(samples):
    having = {name: [each for each in samples if _lifetime(each.bill) == name] for name in LIFETIMES}
    print("\nCache: pauses that kept it")
    for name, runs in having.items():
        kept = defaultdict(list)
        for bill in (each.bill for each in runs):
            for before, line in pairwise(_conversation(bill)):
                if line.counted and goes_on(before, line) and line.kept > bill.prefix + _HISTORY:
                    kept[bisect_left(_MINUTES, line.pause / 60)].append(
                        2 * line.read > line.kept + bill.prefix
                    )
        labels = [*(f"up to {minutes} min" for minutes in _MINUTES), "longer"]
        print(
            f"  {name}: "
            + "; ".join(f"{labels[i]} {fmean(v):.1%} of {len(v):,}" for i, v in sorted(kept.items()))
        )

    for name, runs in having.items():
        print(f"\nCache: the cost of runs that had {name}, from what they would have paid with the other")
        for group in groups(runs):
            paused = (each for each in runs if each.group == group and any(map(_tells, each.bill.lines)))
            score(group, [_trial(each.bill, name, others(samples, each)) for each in paused])


def _conversation(bill):
    return [line for line in bill.lines if not line.aside]


def _lifetime(bill):
    """Name the lifetime of all of a run's writes, if its provider sells both."""
    lines = _conversation(bill)
    if any(line.rates.cache_write_1h > line.rates.cache_write_5m for line in lines):
        used = {lifetime_of(line) for line in lines} - {0}
        return next((name for name, seconds in LIFETIMES.items() if used == {seconds}), None)
    return None


def _tells(line):
    """Whether a call follows a pause that only the longer cache outlives."""
    return line.counted and not line.compacted and LIFETIMES["5m"] < line.pause <= LIFETIMES["1h"]


def _trial(bill, name, others):
    """Hide what the telling calls read from the cache, and have replay predict it.

    In a run of one hour they are given a lost cache, and in a run of five minutes a whole one.
    """
    lines, twin = _conversation(bill), []
    for before, line in zip([None, *lines], lines, strict=False):
        read, written = line.read, line.write_5m + line.write_1h
        if before and _tells(line) and goes_on(before, line):
            read = 0 if name == "1h" else min(max(line.kept - before.input, 0), line.read + written)
            written += line.read - read
        write_5m, write_1h = (written, 0) if name == "1h" else (0, written)
        usd = line.rates.cost(Tokens(line.input, read, write_5m, write_1h, line.output))
        twin.append(replace(line, read=read, write_5m=write_5m, write_1h=write_1h, usd=usd))
    predicted = []
    for end in ends_for(bill.agent, others):
        savings = savings_by_call(replace(bill, lines=twin), [Changes(cache_ttl=name)], end, RATES)
        predicted.append(sum(line.usd - usd for line, usd in zip(twin, savings, strict=True) if line.counted))
    return Trial(sum(line.usd for line in lines if line.counted), tuple(predicted))
