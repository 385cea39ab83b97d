"""Which model calls paid in full for context that the cache had held, and why."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from ingest.trace import Author, Kind, Tokens
from ingest.trace.rates import Rates
from insights.detectors.cache_rebuild.warming import Warmings
from insights.timeline.timeline import Timeline

# How long a cache entry lives unused. Providers that cache by themselves promise no more than the shorter.
FIVE_MINUTES = 300
HOUR = 3600
# Thoughts are dropped from a context between turns. One that lost more was rewound, pruned or is another's.
SAME_CONTEXT = 0.9
# Two models' tokenizers count one text up to about this far apart.
SAME_CONTEXT_ON_ANOTHER_MODEL = 0.7
# Where writes are charged, the cache's lifetime can be chosen, and a context of this size is worth keeping.
LARGE_CONTEXT = 75_000
# A smaller context costs cents to send again, however short its run.
SMALL_CONTEXT = 40_000
# The same, where writing to the cache costs more than plain input.
SMALL_WRITTEN_CONTEXT = 30_000
# Their logs hold cache figures for every call, so a zero is a zero. Elsewhere it may mean "not recorded".
REPORT_CACHE = frozenset({"claude-code", "opencode", "pi"})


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
    prompts: int  # by a person, before it in the run


class Rebuild(NamedTuple):
    cause: Cause
    before: Request
    request: Request
    tokens: int
    pause: float | None
    lifetime: int


def requests_of(timeline: Timeline) -> list[Request]:
    requests: dict[int, Request] = {}
    compactions = prompts = 0
    for i, (step, index) in enumerate(zip(timeline.steps, timeline.call_of, strict=True)):
        if step.kind is Kind.COMPACTION:
            compactions += 1
        elif step.author is Author.PERSON:
            prompts += 1
        elif index is not None and index not in requests:
            call, rates = timeline.run.calls[index], timeline.rates[index]
            # In Claude Code's printed output, only the output is an estimate.
            estimated = call.estimated and timeline.run.agent != "claude-code"
            measured = call.tokens and call.tokens.context and not estimated and not call.aside
            if call.tokens and measured and rates and rates.cache_read < rates.input:
                model = call.model or ""
                requests[index] = Request(index, i, model, call.at, call.tokens, rates, compactions, prompts)
    return list(requests.values())


def rebuilds_of(timeline: Timeline) -> Iterator[Rebuild]:
    requests = requests_of(timeline)
    writers = {request.model for request in requests if request.tokens.cache_write}
    cached = writers | {request.model for request in requests if request.tokens.cache_read}
    latest: dict[str, Request] = {}
    lifetimes: dict[str, int] = {}
    warm: set[str] = set()  # models whose cache has held most of a context so far
    uses = Counter(request.model for request in requests)
    warmings = Warmings(timeline.run.calls)
    for position, request in enumerate(requests):
        model = request.model
        before = latest.get(model)
        if position and _took_over(requests, position, before):
            before = requests[position - 1]
        lifetime = lifetimes.get(model, FIVE_MINUTES)
        latest[model] = request
        if request.tokens.cache_write:
            lifetimes[model] = HOUR if request.tokens.cache_write_1h else FIVE_MINUTES
        if before and (before.tokens.cache_write or before.tokens.cache_read > before.tokens.input):
            warm.add(before.model)
        if (
            not before
            or before.compactions != request.compactions
            or request.call in timeline.inherited_calls
        ):
            continue
        pause = _pause(before, request, warmings)
        expired = pause is not None and pause > lifetime
        if before.model in cached and (model in cached or uses[model] == 1):
            cause = Cause.PAUSE if expired else Cause.UNKNOWN if before.model == model else Cause.SWITCH
            if cause is Cause.UNKNOWN and model not in warm:
                continue
        elif before.model == model and not expired and _could_have_cached(timeline, request):
            cause = Cause.OFF
        else:
            continue
        held = before.tokens.context
        if before.model in writers:
            held -= before.tokens.input
        lost = min(held, request.tokens.context) - request.tokens.cache_read
        if lost > 0 and _continues(before, request, cause):
            yield Rebuild(cause, before, request, lost, pause, lifetime)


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


def _took_over(requests: list[Request], position: int, own_latest: Request | None) -> bool:
    """Whether this call carries on the previous one's conversation on another model, and is no side call."""
    previous, request = requests[position - 1], requests[position]
    if previous.model == request.model:
        return False
    if own_latest and own_latest.tokens.context >= previous.tokens.context:
        return False
    following = requests[position + 1 : position + 2]
    return request.prompts > previous.prompts or any(each.model == request.model for each in following)


def _could_have_cached(timeline: Timeline, request: Request) -> bool:
    """Whether caching was left off. Only a provider that charges for writes has a switch for it."""
    return request.rates.cache_write_5m > request.rates.input and timeline.run.agent in REPORT_CACHE


def _continues(before: Request, request: Request, cause: Cause) -> bool:
    kept = request.tokens.context / before.tokens.context
    if before.model != request.model:
        return kept >= SAME_CONTEXT_ON_ANOTHER_MODEL
    # With nothing else to explain a miss, any loss of text does.
    return kept >= (SAME_CONTEXT if cause is Cause.PAUSE else 1)
