"""Which model calls paid in full for context that the cache had held, and why."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from ingest.trace import Kind, Tokens
from ingest.trace.rates import Rates
from insights.detectors.cache_rebuild.warming import Warmings
from insights.ledger.caching import could_have_cached, rebuilt_tokens
from insights.ledger.conversation import SAME_CONTEXT, SAME_TEXT
from insights.ledger.sizing import layout_of
from insights.timeline.timeline import Timeline

# How long a cache entry lives unused. Providers that cache by themselves promise no more than the shorter.
FIVE_MINUTES = 300
HOUR = 3600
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
    UNKNOWN = "unknown"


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
    lifetimes: dict[str, int] = {}
    warm: set[str] = set()  # models whose cache has held most of a context so far
    uses = Counter(request.model for request in requests)
    warmings = Warmings(run.calls)
    for before, request in pairwise(requests):
        model = request.model
        if before.tokens.cache_write:
            lifetimes[before.model] = HOUR if before.tokens.cache_write_1h else FIVE_MINUTES
        if before.tokens.cache_write or before.tokens.cache_read > before.tokens.input:
            warm.add(before.model)
        is_own = request.call in rebuilt and request.call not in timeline.inherited_calls
        if not is_own or before.compactions != request.compactions:
            continue
        lifetime, pause = lifetimes.get(model, FIVE_MINUTES), _pause(before, request, warmings)
        expired = pause is not None and pause > lifetime
        if before.model in cached and (model in cached or uses[model] == 1):
            cause = Cause.PAUSE if expired else Cause.UNKNOWN if before.model == model else Cause.SWITCH
            if cause is Cause.UNKNOWN and model not in warm:
                continue
        elif before.model == model and not expired and could_have_cached(run.agent, request.rates):
            cause = Cause.OFF
        else:
            continue
        if _continues(before, request, cause):
            yield Rebuild(cause, before, request, rebuilt[request.call], pause, lifetime)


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
    return kept >= (SAME_CONTEXT if cause is Cause.PAUSE else 1)
