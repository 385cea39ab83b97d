"""Which tokens a model call paid for in full, though the call before it had sent them."""

from collections.abc import Sequence
from itertools import pairwise

from ingest.trace import ModelCall
from ingest.trace.rates import Rates
from insights.ledger.segments import Layout

# Their logs hold cache figures for every call, so a zero is a zero. Elsewhere it may mean "not recorded".
REPORT_CACHE = frozenset({"claude-code", "opencode", "pi"})
# Providers cache in blocks of up to this size, so the end of a context is often paid for twice.
BLOCK = 1024
# A side call that touched less of a context in the cache, as one for a title does, had a prompt of its own.
SAME_PROMPT = 0.5


def could_have_cached(agent: str, rates: Rates) -> bool:
    """Whether no cache means that it was left off. Only a provider that charges for writes has a switch."""
    return rates.cache_write_5m > rates.input and agent in REPORT_CACHE


def rebuilt_tokens(
    layout: Layout, agent: str, calls: Sequence[ModelCall], rates: Sequence[Rates | None]
) -> dict[int, int]:
    """Count them for each call that has any. A run's start and a compaction rebuild nothing."""
    # In Claude Code's printed output, only the output is an estimate.
    measured = {
        send.call: tokens
        for send in layout.sends
        if (tokens := calls[send.call].tokens) and (agent == "claude-code" or not calls[send.call].estimated)
    }
    writers = {calls[index].model for index, tokens in measured.items() if tokens.cache_write}
    cached = writers | {calls[index].model for index, tokens in measured.items() if tokens.cache_read}
    rebuilt = {}
    for before, send in pairwise(each for each in layout.sends if each.call in measured or each.afresh):
        model, price = calls[before.call].model, rates[send.call]
        if send.afresh or before.call not in measured or (price and price.cache_read >= price.input):
            continue
        if model in cached or (price and could_have_cached(agent, price)):
            held = before.tokens - (measured[before.call].input if model in writers else 0)
            if (lost := min(held, send.kept) - measured[send.call].cache_read) >= BLOCK:
                rebuilt[send.call] = lost
    return rebuilt
