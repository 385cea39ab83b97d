"""The totals that Copilot CLI tells at a shutdown, shared among the calls that have no usage record."""

from collections import Counter, defaultdict
from collections.abc import Callable
from operator import add, sub
from typing import Any, NamedTuple

from msgspec.structs import astuple, replace

from ingest.formats.shared.draft import Draft
from ingest.formats.shared.values import as_text, count, dig, hash_of, mapping, string
from ingest.trace import Kind, ModelCall, Tokens

# Copilot's system prompt and tools, some 10,000 tokens, which every call sends and no step holds.
_PREAMBLE_CHARACTERS = 40_000
# The second name of each is what earlier versions wrote for a compaction.
_COUNTS = (
    ("inputTokens", "input"),
    ("cacheReadTokens", "cachedInput"),
    ("cacheWriteTokens",),
    ("outputTokens", "output"),
)


def tokens_of(usage: Any) -> Tokens:
    """Split usage into buckets. Copilot's input includes the cache's reads and writes."""
    sent, read, written, output = (max(count(dig(usage, name)) for name in names) for names in _COUNTS)
    return Tokens(max(sent - read - written, 0), read, written, output=output)


class _Waiting(NamedTuple):
    call: ModelCall
    characters: int  # that it was sent
    start: int  # how often the session had been resumed


class Meter:
    """Shares each shutdown's totals among the calls since the one before, by the text that each was sent.

    Once a session has usage records, only what the totals have beyond all that is counted is shared.
    """

    def __init__(self, main: Draft) -> None:
        self.main = main
        self.waiting: dict[str, _Waiting] = {}
        self.start = 0
        self.totals: dict[str, Tokens] = {}  # of the latest shutdown
        self.counted: dict[str | None, Tokens] = defaultdict(Tokens)  # by model
        self.all_counted = Tokens()
        self.recorders: set[str] = set()  # the sessions whose usage records are in this log
        # For each run: its characters so far, and how many steps that covers.
        self.characters: Counter[str] = Counter()
        self.measured: Counter[str] = Counter()

    def expect(self, draft: Draft, call: ModelCall) -> None:
        """Note a call whose input is not known yet."""
        name = draft.run.source_id
        for step in draft.run.steps[self.measured[name] :]:
            if step.kind is Kind.COMPACTION:
                self.characters[name] = 0
            self.characters[name] += len(step.text) + len(as_text(step.arguments)) + len(step.result or "")
        self.measured[name] = len(draft.run.steps)
        self.waiting[call.key] = _Waiting(call, _PREAMBLE_CHARACTERS + self.characters[name], self.start)

    def record(self, call: ModelCall, tokens: Tokens, recorder: str | None) -> None:
        """Note a usage record, which later totals include."""
        self.waiting.pop(call.key, None)
        self.recorders.update((self.main.run.source_id, recorder or ""))
        self._count(call.model, tokens)

    def compacted(self, call: ModelCall) -> None:
        """Note a compaction's usage. Only the versions that write usage records have it in their totals."""
        if self.recorders and call.tokens:
            self._count(call.model, call.tokens)

    def resumed(self) -> None:
        self.start += 1

    def forked(self) -> None:
        """Leave the calls that were copied without their input to the session that they came from."""
        for each in self.waiting.values():
            each.call.tokens, each.call.estimated = None, False
        self.waiting = {}

    def settle(self, key: str, at: float | None, shutdown: dict[str, Any]) -> None:
        metrics = mapping(shutdown.get("modelMetrics"))
        totals = {model: tokens_of(dig(metric, "usage")) for model, metric in metrics.items()}
        by_model = self._take_waiting(totals, string(shutdown.get("currentModel")))
        covered = mapping(shutdown.get("usageAccountingWatermarks"))
        if covered.keys() - self.recorders - {self.main.run.source_id}:
            return  # its totals include calls that are recorded, and counted, in another session's log
        uncounted = _each(sub, _sum(list(totals.values())), self.all_counted)
        for model, total in totals.items():
            calls = by_model[model]
            if self.recorders:
                # The second bound holds where the records and the totals spell a model differently.
                spent = _each(min, _each(sub, total, self.counted[model]), uncounted)
                uncounted = _each(sub, uncounted, spent)
            else:
                spent = _since(self.totals.get(model, Tokens()), total, _output(self._latest(calls)))
            self.totals[model] = total
            self._count(model, spent)
            if spent.output < _output(calls):
                calls = self._latest(calls)  # a process that was killed passed on no totals
            if spent.total and calls:
                _share(replace(spent, output=max(spent.output - _output(calls), 0)), calls)
            elif spent.total:
                self.main.call(ModelCall(hash_of(key, model), model, at, spent, estimated=True, aside=True))

    def _take_waiting(
        self, totals: dict[str, Tokens], current: str | None
    ) -> dict[str | None, list[_Waiting]]:
        """Sort the waiting calls by model. One that names none of these goes to the likeliest."""
        named = {each.call.model for each in self.waiting.values()}
        unnamed = [model for model in totals if model not in named and model not in self.counted]
        likely = current if not unnamed and current in totals else min(unnamed or totals, default=None)
        by_model: dict[str | None, list[_Waiting]] = defaultdict(list)
        for each in self.waiting.values():
            each.call.model = each.call.model or likely
            by_model[each.call.model if each.call.model in totals else likely].append(each)
        self.waiting = {}
        return by_model

    def _latest(self, calls: list[_Waiting]) -> list[_Waiting]:
        return [each for each in calls if each.start == self.start]

    def _count(self, model: str | None, tokens: Tokens) -> None:
        self.counted[model] = _each(add, self.counted[model], tokens)
        self.all_counted = _each(add, self.all_counted, tokens)


def _each(operation: Callable[[int, int], int], one: Tokens, other: Tokens) -> Tokens:
    """Apply an operation bucket by bucket. None goes below zero."""
    return Tokens(*(max(result, 0) for result in map(operation, astuple(one), astuple(other))))


def _sum(tokens: list[Tokens]) -> Tokens:
    return Tokens(*map(sum, zip(*map(astuple, tokens), strict=True)))


def _output(calls: list[_Waiting]) -> int:
    return sum(each.call.tokens.output for each in calls if each.call.tokens)


def _since(before: Tokens, total: Tokens, output: int) -> Tokens:
    """Give the usage since the last shutdown.

    Totals carry on after a resume, unless they fell, or rose by less than the calls since then wrote.
    """
    rise = Tokens(*map(sub, astuple(total), astuple(before)))
    return total if min(astuple(rise)) < 0 or rise.output < output <= total.output else rise


def _share(total: Tokens, calls: list[_Waiting]) -> None:
    left, whole = list(astuple(total)), sum(each.characters for each in calls)
    for call, size, _ in calls:
        share = [tokens * size // whole for tokens in left]
        left, whole = [tokens - taken for tokens, taken in zip(left, share, strict=True)], whole - size
        share[-1] += call.tokens.output if call.tokens else 0
        call.tokens, call.estimated = Tokens(*share), len(calls) > 1
