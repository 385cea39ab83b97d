"""What several changes come to in one run."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from insights.replay.assumptions import LIFETIMES, Assumed
from insights.replay.bills import Bill
from insights.replay.changes import Changes
from insights.replay.cuts import Cut, cuts_of


class Effect(NamedTuple):
    """All that a replay needs of the changes. Those with the same effect on a run save the same in it."""

    threshold: float = inf  # tokens above which the context is compacted
    ttl: int = 0  # seconds that the cache lives, or 0 for as long as it really did
    model: str | None = None
    trimmed: int = 0  # tokens of the prefix
    cuts: tuple[tuple[int, tuple[Cut, ...]], ...] = ()  # by the first call that sent their results

    def touches(self, bill: Bill) -> bool:
        return bool(self.trimmed or self.cuts or self.ttl or self.model or bill.peak > self.threshold)


def effect_on(bill: Bill, changes: Sequence[Changes], assumed: Assumed) -> Effect:
    """Join those of the changes that are for this run. One for its sort of run goes before one for all."""
    own = [each for each in changes if each.are_for(bill)]
    threshold, ttl, model, trimmed, cuts_results = inf, 0, None, 0, False
    for each in sorted(own, key=lambda each: each.subagents is None):
        threshold = min(threshold, each.compact_at or inf)
        ttl = ttl or (LIFETIMES[each.cache_ttl] if each.cache_ttl else 0)
        model = model or each.model or None
        trimmed += _trimmed(bill, each, assumed) if each.trim_prefix else 0
        cuts_results |= bool(each.output_limit or each.shortened)
    cuts = cuts_of(bill, own, assumed.refetches) if cuts_results else {}
    by_call = tuple([(call, tuple(each)) for call, each in cuts.items()])
    return Effect(threshold, ttl, model, min(trimmed, bill.prefix), by_call)


def _trimmed(bill: Bill, changes: Changes, assumed: Assumed) -> int:
    tokens = min(changes.trim_prefix, max(bill.prefix - changes.prefix_floor, 0))
    return tokens if assumed.trims_all else round(tokens * changes.trim_surely)
