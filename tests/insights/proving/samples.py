"""Made-up bills with heavy tails, as an agent would run them up under a setting or without."""

from ingest.trace.rates import Rates
from insights.detectors.levers import Lever
from insights.proving.promises import Promise
from insights.replay.bills import Bill, Compaction, Line, Result

RATES = Rates(5e-6, 0.5e-6, 6.25e-6, 10e-6, 25e-6)


def bill(chance, compact_at=400_000, hour=False, limit=25_000, prefix=30_000, length=1.0, price=1.0):
    """A run whose length, results and pauses are log-normal, and which has a temper of its own."""
    rates, calls = RATES.times(price), min(2 + int(length * chance.lognormvariate(3.2, 1.1)), 1000)
    size, pausing = chance.gauss(6.8, 0.4), chance.betavariate(1, 15)
    lines, results, compactions, kept, context, peak = [], [], [], 0, prefix, 0
    for index in range(calls):
        pause = chance.lognormvariate(6.5, 1) if index and chance.random() < pausing else 10
        if compacted := context > compact_at:
            compactions.append(Compaction(index, context, 15_000, 3000, 1, 0, 0))
            kept, context = prefix, prefix + 15_000
        read = kept if pause < (3600 if hour else 300) else 0
        writes = (0, context - read) if hour else (context - read, 0)
        usd = read * rates.cache_read + writes[0] * rates.cache_write_5m + writes[1] * rates.cache_write_1h
        line = Line(0, index, "model", rates, 0, read, *writes, 200, usd + 200 * rates.output, True)
        line.kept, line.compacted, line.pause = kept, compacted, pause
        lines.append(line)
        results.append(Result(min(int(chance.lognormvariate(size, 1.4)), limit), "Bash", index, calls - 1))
        kept, context, peak = context, context + results[-1].tokens + 200, max(peak, context)
    return Bill("agent", False, prefix, peak, lines, sorted(results, key=lambda r: -r.tokens), compactions)


def promise(changes, largest_prefix=0):
    return Promise((Lever(changes, "Change it"),), 0.15, 0.25, (largest_prefix,))
