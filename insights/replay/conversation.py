"""Replay one run, call by call, under one set of assumptions."""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from msgspec.structs import replace

from ingest.trace.rates import Rates
from insights.ledger.caching import BLOCK
from insights.ledger.lifetimes import FIVE_MINUTES
from insights.replay.assumptions import CALL_OUTPUT, LIFETIMES, Assumed, goes_on, lifetime_of
from insights.replay.bills import Bill, Line
from insights.replay.changes import Changes
from insights.replay.cuts import Cut
from insights.replay.effects import Effect, effect_on
from insights.replay.list_rates import ListRates

ROOM = 10_000  # tokens of new work between two compactions, however low the threshold
# A real compaction came of a full context if that was this large, and this near to the run's largest.
_SMALLEST_WINDOW, _FULL = 100_000, 0.8


class Savings(NamedTuple):
    by_call: list[float]
    are_assumed: bool  # else they are the same under any assumptions


def savings_under(bill: Bill, effect: Effect, assumed: Assumed, list_rates: ListRates) -> Savings:
    """Give the dollars that are saved at each call of a run."""
    replay = _Replay(bill, effect, assumed, list_rates)
    savings = replay.through(bill.lines)
    if replay.has_refilled:  # a later compaction can also be luck, which the low figure does not count on
        unlucky = savings_under(bill, effect, replace(assumed, refills=False), list_rates)
        savings = min(savings, unlucky.by_call, key=sum)
    return Savings(savings, replay.has_assumed)


def compactions_under(bill: Bill, changes: Changes, assumed: Assumed, list_rates: ListRates) -> list[Line]:
    """Give the calls that would have come straight after a compaction."""
    replay = _Replay(bill, effect_on(bill, [changes], assumed), assumed, list_rates)
    replay.through(bill.lines)
    return replay.compacted


def left_by_compaction(prefix: float, size: float, assumed: Assumed) -> float:
    """Give the size of a context once it is compacted, and the agent has read again what it needs."""
    compacting = assumed.compacting
    return prefix + compacting.left + compacting.keeps * max(size - prefix, 0) + compacting.reread


class _Replay:
    """Follows how the context differs from the real one, and prices each call for that difference."""

    def __init__(self, bill: Bill, effect: Effect, assumed: Assumed, list_rates: ListRates) -> None:
        self.prefix, self.peak, self.list_rates = bill.prefix, bill.peak, list_rates
        self._assumed, self.has_assumed = assumed, False
        self.threshold, self.ttl, self.model, self.trimmed, cuts = effect
        self.cuts = dict(cuts)
        self.models = {line.model for line in bill.lines if not line.aside} if self.model else set()

        self.before: Line | None = None
        self.lifetime = 0  # of the real cache, once the run has written to it
        self.opening_read = 0  # what the first call found in the cache
        self.size = 0.0  # of the latest context
        self.compacts_above = self.threshold
        self.compacted: list[Line] = []
        self.left = 0.0  # by the latest replayed compaction, if there has been one since the last real one
        self.has_refilled = False  # it went past a real compaction only because results were cut
        # The tokens of the real history that are not sent, as they were cut or else compacted away.
        self.cut, self.dropped = 0.0, 0.0
        self.cuts_ending: list[Cut] = []  # a heap

    @property
    def assumed(self) -> Assumed:
        """The assumptions. It notes that the replay needed them."""
        self.has_assumed = True
        return self._assumed

    def through(self, lines: Sequence[Line]) -> list[float]:
        return [self.beside(line) if line.aside else self.send(i, line) for i, line in enumerate(lines)]

    def beside(self, line: Line) -> float:
        """Price a call beside the conversation. One on a model of its own, as for a title, stays on that."""
        return self._repriced(line, line.context, self.model if line.model in self.models else None)

    def _repriced(self, line: Line, context: int, model: str | None) -> float:
        """Give what is saved at a call that sends and reads what it really did."""
        rates = self.list_rates.rates(line, context, model) if model else line.rates
        if rates is line.rates and not self._rewrites(line):
            return 0.0
        return line.usd - self._input_cost(line, rates, context, line.read) - line.output * rates.output

    def send(self, index: int, line: Line) -> float:
        """Give what is saved at a call of the conversation."""
        before, self.before, context = self.before, line, line.context
        if before is None:
            self.opening_read = line.read
        written_for = self.lifetime
        self.lifetime = lifetime_of(line) or written_for

        differs = self.trimmed or self.dropped or self.cut or self.cuts_ending or index in self.cuts
        depends_on_ttl = self.ttl and (before is None or line.pause > FIVE_MINUTES)
        if not (differs or depends_on_ttl or line.compacted or context > self.compacts_above):
            self.size = context
            return self._repriced(line, context, self.model) if self.ttl or self.model else 0.0

        saved, cut, fetches = 0.0, 0.0, 0.0
        if line.compacted and before and self._needs_no_compaction(before):
            size, read, saved = self._without_its_compaction(line, before)
        else:
            size, read = self._as_it_came(index, line, context, before)
        if index in self.cuts:
            cut, fetches = self._cut(index)
            size = max(size - cut, 0)
        self.size = size
        read = size if size < read else read
        if self.ttl and line.rates.cache_write_1h > line.rates.cache_write_5m:
            held = size - max(context - line.kept - cut, 0) - (before.input if before else 0)
            read = self._read_under_the_ttl(line, before, written_for or self.lifetime, read, min(held, size))

        rates = line.rates
        if self.model or size != context:
            rates = self.list_rates.rates(line, size, self.model)
        if size > self.compacts_above:
            saved += line.usd - self._compact(line, rates, size, read)
        elif size != context or read != line.read or rates is not line.rates or self._rewrites(line):
            saved += line.usd - self._input_cost(line, rates, size, read) - line.output * rates.output
        return saved - fetches * self._further_call(line, rates, self.size) if fetches else saved

    def _as_it_came(self, index: int, line: Line, context: int, before: Line | None) -> tuple[float, float]:
        """Give a call's context and what it reads from the cache, less what earlier changes took out.

        It runs for every call of every replay, and a comparison takes a fifth of the time of `min` or `max`.
        """
        prefix, kept, read = self.prefix, line.kept, float(line.read)
        history = kept - prefix if kept > prefix else 0
        if line.compacted:
            self.compacted.append(line)
            self._forget()
        elif self.dropped and before and kept < before.context:  # thinking or old results have left
            self.dropped *= history / max(before.context - prefix, history, 1)
        while self.cuts_ending and self.cuts_ending[0].last < index:
            self.cut -= heappop(self.cuts_ending).tokens
        if gone := self.cut + self.dropped:
            gone = history if history < gone else gone
            is_whole = kept - read < BLOCK or not history
            read -= gone if is_whole else gone * max(read - prefix, 0) / history
        if self.trimmed:
            read -= self._trimmed_from_the_cache(line)
        size = context - gone - self.trimmed
        return (0 if size < 0 else size), (0 if read < 0 else read)

    def _trimmed_from_the_cache(self, line: Line) -> float:
        unread = self.prefix - line.read if line.read < self.prefix else 0
        if self.trimmed < 0:  # added instructions come last in the prefix
            return 0 if unread or not line.read else self.trimmed
        return min(self.trimmed, line.read) if self.assumed.trims_start else max(self.trimmed - unread, 0)

    def _cut(self, index: int) -> tuple[float, float]:
        """Give the tokens cut from the results that are new to a call, and the calls that fetch them."""
        cuts = self.cuts[index]
        for each in cuts:
            heappush(self.cuts_ending, each)
        self.cut += (tokens := sum(each.tokens for each in cuts))
        return tokens, sum(each.fetches for each in cuts)

    def _read_under_the_ttl(
        self, line: Line, before: Line | None, real: int, read: float, held: float
    ) -> float:
        """Give what a call reads from a cache that `held` these tokens, and does not have the `real` life."""
        if self.ttl < real and (before is None or line.pause > self.ttl + self.assumed.grace):
            return min(read, self.opening_read) if self.assumed.shared_prefix else 0
        if before and 0 < real < line.pause <= self.ttl and goes_on(before, line):
            return read + max(held - read, 0) * (1 - self.assumed.misses)
        return read

    def _compact(self, line: Line, rates: Rates, size: float, read: float) -> float:
        """Compact before a call. Gives the cost of the summary, of reading again, and of the call."""
        compacting, prefix = self.assumed.compacting, self.prefix - self.trimmed
        usd = self._summary(line, rates, size, read)
        self.compacted.append(line)
        left = left_by_compaction(prefix, min(size, self.threshold), self.assumed)
        if left < self.threshold:
            self._forget()
            self.size = self.left = left
            self.dropped = line.context - self.trimmed - left
            rates = self.list_rates.rates(line, left, self.model)
        self.compacts_above = max(self.threshold, self.size + ROOM)
        # Where the threshold leaves no room, the agent gets back all that it lost, and the context stays.
        fresh = min(left, self.size) - (prefix * compacting.cached if _is_cached(line) else 0)
        usd += self._input_cost(line, rates, self.size, self.size - max(fresh, 0) if _is_cached(line) else 0)
        return (
            usd + line.output * rates.output + compacting.rereads * self._further_call(line, rates, self.size)
        )

    def _summary(self, line: Line, rates: Rates, size: float, read: float) -> float:
        """Price the call that sums a context up."""
        usd = self._input_cost(line, rates, size, read)
        if not self.assumed.summary_cached:
            usd = max(usd, size * rates.input)
        return usd + self.assumed.written * rates.output

    def _needs_no_compaction(self, before: Line) -> bool:
        """Whether the replayed context would have gone on where the real one was compacted."""
        if self.left and before.context > self.threshold:
            return True
        was_full = before.context >= max(_SMALLEST_WINDOW, _FULL * self.peak)
        refills = self.assumed.refills and was_full and self.size < before.context - self.trimmed - ROOM
        self.has_refilled |= refills
        return refills

    def _without_its_compaction(self, line: Line, before: Line) -> tuple[float, float, float]:
        """Go on past a real compaction, until the context is as large as the run's largest.

        Gives the context, what is read of it, and what the compaction took beside the cost of this call. What
        the real run goes on to read again is taken off at once. A replayed compaction that came in its place
        is known now to have left what the real one did.
        """
        compacting, rates = self.assumed.compacting, before.rates
        change = line.context - self.trimmed - self.left if self.left else -compacting.reread
        size = max(self.size + change, self.prefix - self.trimmed)
        self.threshold = min(self.threshold, self.peak)
        self._forget()
        self.dropped = line.context - self.trimmed - size
        is_warm = _is_cached(before) and line.pause <= (self.lifetime or LIFETIMES["5m"])
        saved = self._summary(before, rates, before.context, before.context if is_warm else 0)
        rates = self.list_rates.rates(line, size, self.model)
        saved += compacting.rereads * self._further_call(line, rates, size)
        if is_warm:
            saved += (self.size - size) * (self._write_rate(line, rates) - rates.cache_read)
        return size, size if is_warm else min(line.read, size), saved

    def _forget(self) -> None:
        self.cut = self.dropped = self.left = 0
        self.compacts_above = self.threshold
        self.cuts_ending.clear()

    def _rewrites(self, line: Line) -> bool:
        """Whether a call paid for a cache of the other lifetime."""
        other = self.ttl and (line.write_5m if self.ttl == LIFETIMES["1h"] else line.write_1h)
        return bool(other) and line.rates.cache_write_1h != line.rates.cache_write_5m

    def _write_rate(self, line: Line, rates: Rates) -> float:
        """Give the price of a token that a call does not find in the cache."""
        written = line.write_5m + line.write_1h
        if written and not self.ttl:
            return (line.write_5m * rates.cache_write_5m + line.write_1h * rates.cache_write_1h) / written
        if not written and not self.lifetime:
            return rates.input
        return (
            rates.cache_write_1h if (self.ttl or self.lifetime) == LIFETIMES["1h"] else rates.cache_write_5m
        )

    def _input_cost(self, line: Line, rates: Rates, size: float, read: float) -> float:
        unread = size - read
        plain = unread if unread < line.input else line.input
        written = unread - plain
        return read * rates.cache_read + plain * rates.input + written * self._write_rate(line, rates)

    def _further_call(self, line: Line, rates: Rates, size: float) -> float:
        """Price a call that only uses a tool."""
        return size * (rates.cache_read if _is_cached(line) else rates.input) + CALL_OUTPUT * rates.output


def _is_cached(line: Line) -> bool:
    return line.context > line.input
