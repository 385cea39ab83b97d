"""What can be changed in a replay, and what that saves."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from insights.replay.bills import Bill

Lifetime = Literal["5m", "1h"]


class Changes(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Settings to replay. Sizes are in tokens."""

    compact_at: int | None = None
    cache_ttl: Lifetime | None = None
    trim_prefix: int = 0  # below 0, it adds to the prefix
    prefix_floor: int = 0  # that trimming leaves
    trim_surely: float = 1  # the part of the trimmed tokens that the low figure takes out
    output_limit: int | None = None
    tools: tuple[str, ...] = ()  # that the limit is for, as `bills.Result` names them; all if there are none
    model: str | None = None
    shortened: tuple[
        tuple[int, float], ...
    ] = ()  # for one run: steps, and the tokens that their results lose

    # The runs that they are for.
    agent: str | None = None
    subagents: bool | None = None  # only subagents, or only main conversations

    def are_for(self, bill: Bill) -> bool:
        return self.agent in (None, bill.agent) and self.subagents in (None, bill.subagent)


class Saving(NamedTuple):
    """Dollars. Below 0, it is a loss."""

    low_usd: float = 0.0
    high_usd: float = 0.0

    @classmethod
    def between(cls, figures: Iterable[float]) -> "Saving":
        """Order the figures of the two ends, which a threshold can cross over."""
        return cls(*sorted(round(each, 6) + 0.0 for each in figures))


class Avoided(NamedTuple):
    """Waste in some steps of a run, which a rule or a script is to prevent."""

    run: int
    first_step: int
    last_step: int
    usd: float
    carry: tuple[tuple[int, int], ...] = ()  # as in a `Claim`. If it has this, replay prices that instead
