"""The words of the status line."""

import time

from insights.live.logs.claude_code import usage_of
from insights.live.logs.context import Context
from insights.live.logs.prices import DAY, Prices
from insights.live.logs.values import Json, count, mapping
from insights.live.statusline.bill import Bill
from insights.live.statusline.session import Session
from insights.text.amounts import assumed, money, tokens

_BETWEEN = " · "
_LONGEST_NAME = 40  # of a model, so that the rest of the line stays in sight
_MOST_DOLLARS = 1e9  # no run costs more


def of_session(session: Session, status: Json, prices: Prices, now: float) -> str:
    context = session.context
    if not context.tokens:
        return _BETWEEN.join([_spent(session.bill), "no calls yet"])
    size = f"context {'~' if context.is_compacted else ''}{tokens(context.tokens)}"
    expires_at = context.expires_at()
    if expires_at and (stated := _stated_expiry(status, now)):
        expires_at = stated
    next_call = _next_call(context, session.next_model, expires_at, prices, now)
    return _BETWEEN.join([_spent(session.bill), size, *next_call])


def without_log(status: Json, why: str, now: float) -> str:
    """Say what the status itself tells, and why that is all."""
    parts = []
    usd = mapping(status, "cost").get("total_cost_usd")
    if isinstance(usd, int | float) and 0 < usd < _MOST_DOLLARS:
        parts.append(f"run {money(usd)} by Claude Code's count")
    if size := sum(usage_of("", 0, mapping(status, "context_window", "current_usage")).tokens):
        parts.append(f"context {tokens(size)}")
    if expires_at := _stated_expiry(status, now):
        parts.append(_cache(expires_at, now))
    return _BETWEEN.join([*parts, f"wheelspin: {why}"])


def _spent(bill: Bill) -> str:
    spent = f"run {money(bill.usd)}{assumed(bill.assumed)}"
    if bill.unpriced is None:
        return spent
    name = "".join(filter(str.isprintable, bill.unpriced[:_LONGEST_NAME])) or "an unnamed model"
    return f"{spent} + {name} (no price)" if bill.usd else f"no price for {name}"


def _stated_expiry(status: Json, now: float) -> int:
    """Give the second at which Claude Code says that the cache expires, or 0. It knows of unlogged calls."""
    stated = count(mapping(status, "prompt_cache").get("expires_at"))
    return stated if stated < now + DAY else 0


def _next_call(
    context: Context, next_model: str, expires_at: float | None, prices: Prices, now: float
) -> list[str]:
    """Give the price of the next call's input, and the state of the cache."""
    warm, cold = context.sending(now, context.tokens, context.cached), context.sending(now, context.tokens)
    cold.model = next_model or cold.model
    if context.is_compacted:
        call, cache = cold, "just compacted"
    elif next_model:
        call, cache = cold, "cache cold (new model)"
    elif not context.cached:
        call, cache = cold, "no cache"
    elif expires_at is None:
        call, cache = warm, "cache lifetime unknown"
    else:
        call, cache = warm if now < expires_at else cold, _cache(expires_at, now)
    if (usd := prices.cost(call)) is None:
        return [cache]
    if_cold = f" ({money(prices.cost(cold))} uncached)" if call is warm else ""
    return [f"next call {money(usd)}{if_cold}", cache]


def _cache(expires_at: float, now: float) -> str:
    """Say how long the cache stays warm. The time of day is still true if the line is not refreshed."""
    if now >= expires_at:
        return "cache cold"
    minutes = f"{(expires_at - now) / 60:.0f}" if expires_at - now >= 60 else "<1"
    return f"cache warm {minutes} min, until {time.strftime('%H:%M', time.localtime(expires_at))}"
