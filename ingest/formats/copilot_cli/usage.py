"""Copilot CLI tells each call's output at once, and the input only as totals when a session shuts down."""

from collections import Counter, defaultdict
from typing import Any

from msgspec.structs import astuple, replace

from ingest.formats.shared.draft import Draft
from ingest.formats.shared.values import as_text, count, dig, hash_of, mapping, string
from ingest.trace import Kind, ModelCall, Tokens

# Copilot's system prompt and tools, some 10,000 tokens, which every call sends and no step holds.
_PREAMBLE_CHARACTERS = 40_000


def tokens_of(usage: Any) -> Tokens:
    """Split usage into buckets. Copilot's input includes the cache's reads and writes."""
    sent, read, written, output = (
        count(dig(usage, f"{name}Tokens")) for name in ("input", "cacheRead", "cacheWrite", "output")
    )
    return Tokens(max(sent - read - written, 0), read, written, output=output)


class Meter:
    """Shares each shutdown's totals among the calls since the one before, by the text that each was sent."""

    def __init__(self, main: Draft) -> None:
        self.main = main
        self.waiting: list[tuple[ModelCall, int]] = []
        self.totals: dict[str, Tokens] = {}
        # For each run: its characters so far, and how many steps that covers.
        self.characters: Counter[str] = Counter()
        self.measured: Counter[str] = Counter()

    def expect(self, draft: Draft, call: ModelCall) -> None:
        name = draft.run.source_id
        for step in draft.run.steps[self.measured[name] :]:
            if step.kind is Kind.COMPACTION:
                self.characters[name] = 0
            self.characters[name] += len(step.text) + len(as_text(step.arguments)) + len(step.result or "")
        self.measured[name] = len(draft.run.steps)
        self.waiting.append((call, _PREAMBLE_CHARACTERS + self.characters[name]))

    def settle(self, key: str, at: float | None, shutdown: dict[str, Any]) -> None:
        metrics = mapping(shutdown.get("modelMetrics"))
        unnamed = metrics.keys() - {call.model for call, _ in self.waiting} - self.totals.keys()
        likely = min(unnamed or metrics, default=None)
        if not unnamed and string(shutdown.get("currentModel")) in metrics:
            likely = shutdown["currentModel"]
        by_model: dict[str | None, list[tuple[ModelCall, int]]] = defaultdict(list)
        for call, size in self.waiting:
            call.model = call.model or likely
            by_model[call.model if call.model in metrics else likely].append((call, size))
        self.waiting = []
        for model, metric in metrics.items():
            total, calls = tokens_of(dig(metric, "usage")), by_model[model]
            told = sum(call.tokens.output for call, _ in calls if call.tokens)
            spent = _since(self.totals.get(model, Tokens()), total, told)
            self.totals[model] = total
            if spent.total and calls:
                _share(replace(spent, output=max(spent.output - told, 0)), calls)
            elif spent.total:
                self.main.call(ModelCall(hash_of(key, model), model, at, spent, estimated=True))


def _since(before: Tokens, total: Tokens, output: int) -> Tokens:
    """Give the usage since the last shutdown.

    Totals carry on after a resume, unless they fell, or rose by less than the calls since then wrote.
    """
    rise = Tokens(*(now - then for now, then in zip(astuple(total), astuple(before), strict=True)))
    return total if min(astuple(rise)) < 0 or rise.output < output <= total.output else rise


def _share(total: Tokens, calls: list[tuple[ModelCall, int]]) -> None:
    left, whole = list(astuple(total)), sum(size for _, size in calls)
    for call, size in calls:
        share = [tokens * size // whole for tokens in left]
        left, whole = [tokens - taken for tokens, taken in zip(left, share, strict=True)], whole - size
        share[-1] += call.tokens.output if call.tokens else 0
        call.tokens, call.estimated = Tokens(*share), len(calls) > 1
