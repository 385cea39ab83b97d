"""Replay one run, call by call, under one set of assumptions."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import takewhile
from math import inf

from ingest.trace.rates import Rates
from insights.replay.assumptions import BLOCK, CALL_OUTPUT, LIFETIMES, Assumed
from insights.replay.bills import Bill, Line
from insights.replay.changes import Changes
from insights.replay.list_rates import ListRates


def savings_by_call(
    bill: Bill, changes: Sequence[Changes], assumed: Assumed, list_rates: ListRates
) -> list[float]:
    """Give the dollars that these changes save at each call of a run, or none if they touch nothing."""
    replay = _Replay(bill, [each for each in changes if each.are_for(bill)], assumed, list_rates)
    if not (replay.trimmed or replay.cuts or replay.ttl or replay.model or bill.peak > replay.threshold):
        return []
    return [replay.beside(line) if line.aside else replay.send(i, line) for i, line in enumerate(bill.lines)]


class _Replay:
    """Follows how the context differs from the real one, and prices each call for that difference."""

    def __init__(
        self, bill: Bill, changes: Sequence[Changes], assumed: Assumed, list_rates: ListRates
    ) -> None:
        self.prefix, self.assumed, self.list_rates = bill.prefix, assumed, list_rates
        self.threshold = min((each.compact_at for each in changes if each.compact_at), default=inf)
        self.ttl = next((each.cache_ttl for each in changes if each.cache_ttl), None)
        self.model = next((each.model for each in changes if each.model), None)
        self.trimmed = min(sum(_trimmed(bill, each, assumed) for each in changes), bill.prefix)
        self.cuts = _cuts(bill, changes, assumed)
        self.models = {line.model for line in bill.lines if not line.aside} if self.model else set()
        self.before: Line | None = None
        self.lifetime = 0  # of the real cache, once the run has written to it
        self.opening_read = 0  # what the first call found in the cache
        # The tokens of the real history that are not sent, as they were cut or else compacted away.
        self.cut, self.dropped = 0.0, 0.0
        self.cuts_ending: list[tuple[int, float]] = []  # a heap, by the last call that would have sent them
        self.has_compacted = False  # since the last real compaction
        self.size = 0.0  # of the latest context

    def beside(self, line: Line) -> float:
        """Price a call beside the conversation. One on a model of its own, as for a title, stays on that."""
        if line.model not in self.models and not self.ttl:
            return 0
        rates = self.list_rates.rates(line, line.context, self.model if line.model in self.models else None)
        return line.usd - self._input_cost(line, rates, line.context, line.read) - line.output * rates.output

    def send(self, index: int, line: Line) -> float:
        before, context = self.before, line.context
        self.before = line
        if before is None:
            self.opening_read = line.read
        credit = 0.0
        if line.compacted and before and self.has_compacted and before.context > self.threshold:
            size, read, credit = self._without_its_compaction(line, before)
        else:
            size, read = self._as_it_came(index, line, before)
        cut, fetches = self._cut(index) if index in self.cuts else (0, 0)
        size = max(size - cut, 0)
        read = min(read, size)
        if self.ttl:
            read = self._under_the_lifetime(line, before, size, read, cut)

        rates = line.rates
        if self.model or size != context:
            rates = self.list_rates.rates(line, size, self.model)
        if size > self.threshold:
            usd = self._compact(line, rates, size, read)
        elif size == context and read == line.read and rates is line.rates and not self._rewrites(line):
            self.size = size
            return 0
        else:
            usd, self.size = self._input_cost(line, rates, size, read) + line.output * rates.output, size
        return line.usd + credit - usd - fetches * self._further_call(line, rates, self.size)

    def _as_it_came(self, index: int, line: Line, before: Line | None) -> tuple[float, float]:
        """Give a call's context and what it reads from the cache, less what earlier changes took out."""
        prefix, history = self.prefix, max(line.kept - self.prefix, 0)
        if line.compacted:
            self._forget()
        elif before and line.kept < before.context:  # thinking was dropped, or results were cleared
            self.dropped *= history / max(before.context - prefix, 1)
        while self.cuts_ending and self.cuts_ending[0][0] < index:
            self.cut -= heappop(self.cuts_ending)[1]
        gone, read = min(self.cut + self.dropped, history), float(line.read)
        if gone:
            is_whole = line.kept - read < BLOCK or not history
            read -= gone if is_whole else gone * max(read - prefix, 0) / history
        if self.trimmed:
            unread = max(prefix - line.read, 0)
            if self.trimmed < 0:  # instructions come last in the prefix
                read -= 0 if unread else self.trimmed
            else:
                read -= (
                    min(self.trimmed, line.read)
                    if self.assumed.trims_start
                    else max(self.trimmed - unread, 0)
                )
        return max(line.context - gone - self.trimmed, 0), max(read, 0)

    def _cut(self, index: int) -> tuple[float, float]:
        """Give the tokens cut from the results that are new to a call, and the calls that fetch them."""
        cuts = self.cuts[index]
        for tokens, last in cuts:
            self.cut += tokens
            heappush(self.cuts_ending, (last, tokens))
        return sum(tokens for tokens, _ in cuts), self.assumed.refetched * len(cuts)

    def _under_the_lifetime(
        self, line: Line, before: Line | None, size: float, read: float, cut: float
    ) -> float:
        """Give what a call reads from a cache that lives longer or shorter than the real one did."""
        real = self.lifetime
        if line.write_1h or line.write_5m:
            self.lifetime = LIFETIMES["1h" if line.write_1h else "5m"]
        if not self.ttl or line.rates.cache_write_1h <= line.rates.cache_write_5m:
            return read
        new, real = LIFETIMES[self.ttl], real or self.lifetime
        if new < real and (before is None or line.pause > new):
            return min(read, self.opening_read) if self.assumed.shared_prefix else 0
        if before and real and real < line.pause <= new and before.model == line.model and not line.compacted:
            held = size - max(line.context - line.kept - cut, 0) - before.input
            return read + max(held - read, 0) * (1 - self.assumed.misses)
        return read

    def _compact(self, line: Line, rates: Rates, size: float, read: float) -> float:
        """Compact before a call. Gives the cost of the summary, of reading files again, and of the call."""
        compacting, prefix = self.assumed.compacting, self.prefix - self.trimmed
        summary = self._input_cost(line, rates, size, read) + compacting.summary * rates.output
        self._forget()
        self.size = min(prefix + compacting.left + compacting.reread, size)
        self.dropped, self.has_compacted = line.context - self.trimmed - self.size, True
        rates = self.list_rates.rates(line, self.size, self.model)
        cached = min(prefix * compacting.cached if line.context > line.input else 0, self.size)
        call = self._input_cost(line, rates, self.size, cached) + line.output * rates.output
        return summary + call + compacting.rereads * self._further_call(line, rates, self.size)

    def _without_its_compaction(self, line: Line, before: Line) -> tuple[float, float, float]:
        """Go on past a real compaction, which came when the context was full and is not needed now.

        Gives the context, what is read of it, and what the compaction took beside the cost of this call.
        """
        compacting, rates = self.assumed.compacting, before.rates
        size = max(self.size - compacting.reread, self.prefix - self.trimmed)
        self._forget()
        self.dropped = line.context - self.trimmed - size
        credit = (
            self._further_call(before, rates, before.context)
            + compacting.summary * rates.output
            + compacting.rereads * self._further_call(before, rates, line.context + compacting.reread)
            + compacting.reread * (self._write_rate(before, rates) - rates.cache_read)
        )
        is_warm = before.read and line.pause <= LIFETIMES["1h" if before.write_1h else "5m"]
        return size, size if is_warm else min(line.read, size), credit

    def _forget(self) -> None:
        self.cut = self.dropped = 0
        self.has_compacted = False
        self.cuts_ending.clear()

    def _rewrites(self, line: Line) -> bool:
        """Whether a call wrote to a cache of the other lifetime."""
        return bool(self.ttl and (line.write_5m if self.ttl == "1h" else line.write_1h))

    def _write_rate(self, line: Line, rates: Rates) -> float:
        """Give the price of a token that a call does not find in the cache."""
        written = line.write_5m + line.write_1h
        if not written and not self.lifetime:
            return rates.input
        hour = self.ttl == "1h" if self.ttl else line.write_1h / written
        return hour * rates.cache_write_1h + (1 - hour) * rates.cache_write_5m

    def _input_cost(self, line: Line, rates: Rates, size: float, read: float) -> float:
        plain = min(line.input, size - read)
        return (
            read * rates.cache_read
            + plain * rates.input
            + (size - read - plain) * self._write_rate(line, rates)
        )

    def _further_call(self, line: Line, rates: Rates, size: float) -> float:
        """Price a call that only uses a tool, on a context that is cached if the run has a cache."""
        return (
            size * (rates.cache_read if line.context > line.input else rates.input)
            + CALL_OUTPUT * rates.output
        )


def _trimmed(bill: Bill, changes: Changes, assumed: Assumed) -> int:
    tokens = min(changes.trim_prefix, max(bill.prefix - changes.prefix_floor, 0))
    return tokens if assumed.trims_all else round(tokens * changes.trim_surely)


def _cuts(bill: Bill, changes: Sequence[Changes], assumed: Assumed) -> dict[int, list[tuple[float, int]]]:
    """List the tokens that results lose, by the first call that sent them, and each with the last."""
    limits = [(each.output_limit, each.tools) for each in changes if each.output_limit]
    lowest = min((limit for limit, _ in limits), default=inf)
    cuts = defaultdict(list)
    for result in takewhile(lambda result: result.tokens > lowest, bill.results):
        limit = min((limit for limit, tools in limits if not tools or result.tool in tools), default=inf)
        if (excess := result.tokens - limit) > 0:
            cuts[result.first].append((excess - assumed.refetched * min(excess, limit), result.last))
    return cuts
