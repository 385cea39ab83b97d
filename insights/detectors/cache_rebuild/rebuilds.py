"""Which model calls paid in full for context that the cache had held, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from ingest.trace import Kind, ModelCall, Setting, Tokens
from ingest.trace.rates import Rates
from insights.detectors.cache_rebuild.warming import Warmings
from insights.ledger.caching import could_have_cached, rebuilt_tokens
from insights.ledger.conversation import SAME_CONTEXT, SAME_TEXT
from insights.ledger.lifetimes import is_openais, lifetime_of
from insights.ledger.sizing import layout_of
from insights.timeline.timeline import Timeline

# Where writes are charged, the cache's lifetime can be chosen, and a context of this size is worth keeping.
LARGE_CONTEXT = 75_000
# A smaller context costs cents to send again, however short its run.
SMALL_CONTEXT = 40_000
# The same, where writing to the cache costs more than plain input.
SMALL_WRITTEN_CONTEXT = 30_000


class Cause(StrEnum):
    PAUSE = "pause"
    SWITCH = "model-switch"
    OFF = "caching-off"
    UPGRADE = "upgrade"
    TOOLS = "tools"
    SPEED = "speed"
    EFFORT = "effort"
    SYSTEM = "system-prompt"
    MESSAGES = "earlier-input"
    THINKING = "thinking"  # only known to go with misses, not to cause them
    UNKNOWN = "unknown"


# Where several things changed, the first of these is named: an upgrade brings other tools and another system
# prompt, and a change of speed or effort may be stated as one of the prompt. None stands for the tier.
_CAUSE_OF = {
    Setting.MODEL: Cause.SWITCH,
    Setting.VERSION: Cause.UPGRADE,
    Setting.TOOLS: Cause.TOOLS,
    None: Cause.SPEED,
    Setting.EFFORT: Cause.EFFORT,
    Setting.SYSTEM: Cause.SYSTEM,
    Setting.MESSAGES: Cause.MESSAGES,
    Setting.THINKING: Cause.THINKING,
}


class Request(NamedTuple):
    """A model call of the conversation, with measured usage and a cache price."""

    call: int
    step: int  # the first that it issued
    model: str
    at: float | None
    tokens: Tokens
    rates: Rates
    compactions: int  # before it in the run


class Rebuild(NamedTuple):
    cause: Cause
    before: Request
    request: Request
    tokens: int
    pause: float | None
    lifetime: int
    values: tuple[str, str] = ("", "")  # of the setting that changed, before and after


def requests_of(timeline: Timeline) -> list[Request]:
    requests: dict[int, Request] = {}
    sending, compactions = {send.call for send in layout_of(timeline).sends}, 0
    for i, (step, index) in enumerate(zip(timeline.steps, timeline.call_of, strict=True)):
        if step.kind is Kind.COMPACTION:
            compactions += 1
        elif index is not None and index in sending and index not in requests:
            call, rates = timeline.run.calls[index], timeline.rates[index]
            if call.tokens and rates and rates.cache_read < rates.input:
                requests[index] = Request(
                    index, i, call.model or "", call.at, call.tokens, rates, compactions
                )
    return list(requests.values())


def rebuilds_of(timeline: Timeline) -> Iterator[Rebuild]:
    """Give a cause to each rebuild in the profile, but for those that nobody could have prevented."""
    run = timeline.run
    rebuilt = rebuilt_tokens(layout_of(timeline), run.agent, run.calls, timeline.rates)
    requests = requests_of(timeline) if rebuilt else []
    cached = {each.model for each in requests if each.tokens.cache_write or each.tokens.cache_read}
    for_an_hour: dict[str, bool] = {}  # by model, of its latest write
    tiers: set[str | None] = set()  # used so far
    warm: set[str] = set()  # models whose cache has held most of a context so far
    uses = Counter(request.model for request in requests)
    warmings = Warmings(run.calls)
    for before, request in pairwise(requests):
        model = request.model
        if before.tokens.cache_write:
            for_an_hour[before.model] = before.tokens.cache_write_1h > 0
        tiers.add(run.calls[before.call].tier)
        if before.tokens.cache_write or before.tokens.cache_read > before.tokens.input:
            warm.add(before.model)
        is_own = request.call in rebuilt and request.call not in timeline.inherited_calls
        if not is_own or before.compactions != request.compactions:
            continue
        lifetime = lifetime_of(model, for_an_hour.get(model, False))
        pause = _pause(before, request, warmings)
        cause, values = _what_changed(run.calls, before, request, tiers)
        expired = (pause or 0) > (lifetime.least if cause is Cause.UNKNOWN else lifetime.most)
        if before.model in cached and (model in cached or uses[model] == 1):
            if expired:
                cause = Cause.PAUSE
            elif cause is not Cause.SWITCH and model not in warm:
                continue
        elif before.model == model and not expired and could_have_cached(run.agent, request.rates):
            cause = Cause.OFF
        else:
            continue
        if _continues(before, request, cause):
            yield Rebuild(cause, before, request, rebuilt[request.call], pause, lifetime.least, values)


def _what_changed(
    calls: Sequence[ModelCall], before: Request, request: Request, tiers: Set[str | None]
) -> tuple[Cause, tuple[str, str]]:
    """Find the change between two requests that best explains a miss, with its values."""
    changes: dict[Setting | None, tuple[str, str]] = {
        each.setting: (each.before, each.after)
        for call in calls[before.call + 1 : request.call + 1]
        for each in call.changed
    }
    if before.model != request.model:
        changes[Setting.MODEL] = before.model, request.model
    was, tier = calls[before.call].tier, calls[request.call].tier
    # Anthropic's cache is lost only when fast mode is first turned on.
    if was != tier and (is_openais(request.model) or (tier == "fast" and tier not in tiers)):
        changes[None] = was or "standard", tier or "standard"
    known = ((cause, changes[setting]) for setting, cause in _CAUSE_OF.items() if setting in changes)
    return next(known, (Cause.UNKNOWN, ("", "")))


def _pause(before: Request, request: Request, warmings: Warmings) -> float | None:
    """Measure how long the cache had lain unused."""
    if before.at is None or request.at is None:
        return None
    return request.at - warmings.last_use(before.model, before.tokens.context, before.at, request.at)


def worth_keeping(
    timeline: Timeline, lapses: list[Rebuild], min_usd: float, min_share: float
) -> list[Rebuild]:
    """Keep the large lapses, and modest ones too if they are a good part of the run's input cost."""
    lapses = [
        each
        for each in lapses
        if each.tokens >= (SMALL_WRITTEN_CONTEXT if each.request.tokens.cache_write else SMALL_CONTEXT)
    ]
    if not lapses:
        return []
    paid = sum(
        each.tokens.cache_read * each.rates.cache_read
        + (each.tokens.context - each.tokens.cache_read) * _full_rate(each)
        for each in requests_of(timeline)
        if each.call not in timeline.inherited_calls
    )
    lost = [each.tokens * (_full_rate(each.request) - each.request.rates.cache_read) for each in lapses]
    if sum(lost) >= min_share * paid:
        return lapses
    return [
        each
        for each, usd in zip(lapses, lost, strict=True)
        if usd >= min_usd or (each.request.tokens.cache_write and each.tokens >= LARGE_CONTEXT)
    ]


def _full_rate(request: Request) -> float:
    tokens, rates = request.tokens, request.rates
    return (
        rates.cache_write_1h
        if tokens.cache_write_1h
        else rates.cache_write_5m
        if tokens.cache_write
        else rates.input
    )


def _continues(before: Request, request: Request, cause: Cause) -> bool:
    kept = request.tokens.context / before.tokens.context
    if before.model != request.model:
        return kept >= SAME_TEXT
    # With nothing else to explain a miss, any loss of text does.
    if cause in (Cause.UNKNOWN, Cause.THINKING, Cause.OFF):
        return kept >= 1
    return kept >= SAME_CONTEXT
