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
    if not own:
        return Effect()
    narrowest = sorted(own, key=lambda each: each.subagents is None)
    return Effect(
        threshold=min((each.compact_at for each in own if each.compact_at), default=inf),
        ttl=next((LIFETIMES[each.cache_ttl] for each in narrowest if each.cache_ttl), 0),
        model=next((each.model for each in narrowest if each.model), None),
        trimmed=min(sum(_trimmed(bill, each, assumed) for each in own), bill.prefix),
        cuts=tuple((call, tuple(each)) for call, each in cuts_of(bill, own, assumed.refetches).items()),
    )


def _trimmed(bill: Bill, changes: Changes, assumed: Assumed) -> int:
    tokens = min(changes.trim_prefix, max(bill.prefix - changes.prefix_floor, 0))
    return tokens if assumed.trims_all else round(tokens * changes.trim_surely)
