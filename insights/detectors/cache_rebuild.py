"""Context that was in the prompt cache, and was then paid for in full again.

## Finds
A model call that carries on a conversation but does not read it from the cache. A project has one insight
for each cause: a pause longer than the cache lives, a change of model, caching that is off, or none that the
log shows.

## Costs
The price paid for those tokens, less their price as a cache read.

## Stays silent
At a run's start, after a compaction or a rewind, and when the context shrank. For side calls to another
model, estimated usage, sources with no cache figures and models with no cache price. For stray misses at a
provider that caches by itself, which no setting prevents, and misses before anything was cached. For the
ordinary lapse of a modest context, which is little money and a small part of its run, and for a lone miss
after an interruption.

## Example
A conversation of 100,000 tokens rests for 50 minutes. Its five-minute cache expires, and the next call
writes all of it again, at over twelve times the price of reading it.

## What to do
Compact before a break, or start afresh after it, and change models between tasks. A one-hour cache costs
more on every write, so it is suggested only where it would have made the affected runs cheaper.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Kind, Outcome, Step
from insights.detectors.base import Detector, Finding, Theme, Wording
from insights.detectors.rebuilds import FIVE_MINUTES, HOUR, Cause, Rebuild, rebuilds_of, worth_keeping
from insights.ledger.claim import Claim
from insights.text.phrases import clip, code, plural
from insights.timeline.timeline import Timeline

# A provider that caches by itself misses now and then. A prompt that keeps changing misses more than this.
STRAY_MISS_RATE = 0.2


class Thresholds(Struct, frozen=True):
    min_tokens: Annotated[int, Meta(ge=1, description="Cached tokens that a rebuild must lose")] = 20_000
    min_misses: Annotated[
        int, Meta(ge=1, description="Unexplained misses in a run, at a provider that caches by itself")
    ] = 3
    min_usd: Annotated[float, Meta(ge=0, description="Dollars that make one lapse worth a word")] = 0.75
    min_share: Annotated[
        float, Meta(ge=0, le=1, description="Share of a run's input cost that makes smaller lapses count")
    ] = 0.25


class Facts(Struct, frozen=True):
    cause: Cause
    agent: str
    model: str
    previous_model: str
    tokens: int
    calls: int = 1
    pause_seconds: float | None = None
    lifetime_seconds: int = FIVE_MINUTES
    waited_for: str = ""  # the tool call that the pause was spent in; empty if it was a person's break
    subagent: bool = False
    # For a miss with no known cause, what came just before it.
    loaded_tools: bool = False
    new_turn: bool = False
    # For a pause, and for the whole run, so the same in each of its findings: the dollars that a one-hour
    # cache would have saved on rebuilds, and those that it would have added to all other writes.
    hour_saves_usd: float = 0
    hour_adds_usd: float = 0


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    by_cause: dict[Cause, list[Rebuild]] = defaultdict(list)
    for rebuild in rebuilds_of(timeline):
        if rebuild.cause is Cause.OFF or rebuild.tokens >= thresholds.min_tokens:
            by_cause[rebuild.cause].append(rebuild)

    bar = thresholds.min_usd, thresholds.min_share
    pauses = worth_keeping(timeline, by_cause[Cause.PAUSE], *bar)
    hour = _price_an_hour(timeline, by_cause[Cause.PAUSE])
    for rebuild in pauses:
        yield _finding(timeline, [rebuild], hour)
    unknown = by_cause[Cause.UNKNOWN]
    if len(unknown) < max(thresholds.min_misses, STRAY_MISS_RATE * len(timeline.run.calls)):
        unknown = [rebuild for rebuild in unknown if rebuild.request.tokens.cache_write]
    if len(unknown) == 1 and not _loaded_tools(between := _between(timeline, unknown[0])):
        interrupted = any(step.outcome is Outcome.DECLINED for step in between)
        unknown = [] if interrupted else worth_keeping(timeline, unknown, *bar)
    for rebuild in by_cause[Cause.SWITCH] + unknown:
        yield _finding(timeline, [rebuild])
    if sum(rebuild.tokens for rebuild in by_cause[Cause.OFF]) >= thresholds.min_tokens:
        yield _finding(timeline, by_cause[Cause.OFF])


def _between(timeline: Timeline, rebuild: Rebuild) -> list[Step]:
    return timeline.steps[rebuild.before.step : rebuild.request.step]


def _loaded_tools(steps: list[Step]) -> bool:
    return any(step.tool.lower().replace("_", "") == "toolsearch" for step in steps)


def _price_an_hour(timeline: Timeline, pauses: list[Rebuild]) -> tuple[float, float]:
    """What a one-hour cache would have saved in this run, and what it would have added."""
    avoided = {
        each.request.call: each.tokens
        for each in pauses
        if each.lifetime < (each.pause or 0) < HOUR and each.before.model == each.request.model
    }
    saves = adds = 0.0
    for index, (call, rates) in enumerate(zip(timeline.run.calls, timeline.rates, strict=True)):
        own = index not in timeline.inherited_calls
        if own and call.tokens and rates and rates.cache_write_1h > rates.cache_write_5m:
            read = min(avoided.get(index, 0), call.tokens.cache_write_5m)
            saves += read * (rates.cache_write_5m - rates.cache_read)
            adds += (call.tokens.cache_write_5m - read) * (rates.cache_write_1h - rates.cache_write_5m)
    return saves, adds


def _waited_for(timeline: Timeline, rebuild: Rebuild) -> str:
    """The tool call, if any, that took longer than the cache lives."""
    for i in range(rebuild.before.step, rebuild.request.step):
        step = timeline.steps[i]
        if step.kind is Kind.TOOL and (step.seconds or 0) > rebuild.lifetime:
            act = timeline.acts[i]
            return clip(act.shape if act.command and act.action is Action.RUN else act.command or step.tool)
    return ""


def _finding(timeline: Timeline, group: list[Rebuild], hour: tuple[float, float] = (0, 0)) -> Finding[Facts]:
    first = group[0]
    between = _between(timeline, first) if first.cause is Cause.UNKNOWN else []
    facts = Facts(
        cause=first.cause,
        agent=timeline.run.agent,
        model=first.request.model,
        previous_model=first.before.model,
        tokens=sum(rebuild.tokens for rebuild in group),
        calls=len(group),
        pause_seconds=first.pause,
        lifetime_seconds=first.lifetime,
        waited_for=_waited_for(timeline, first) if first.cause is Cause.PAUSE else "",
        subagent=timeline.run.parent_id is not None,
        loaded_tools=_loaded_tools(between),
        new_turn=any(step.kind is Kind.PROMPT for step in between),
        hour_saves_usd=hour[0],
        hour_adds_usd=hour[1],
    )
    reason = {
        Cause.PAUSE: f"after a pause of {_duration(first.pause or 0)}",
        Cause.SWITCH: f"on the change from {code(facts.previous_model)} to {code(facts.model)}",
        Cause.OFF: f"over {plural(facts.calls, 'call')} with no cache",
        Cause.UNKNOWN: "just after tools were loaded" if facts.loaded_tools else "with the cache still warm",
    }[facts.cause]
    return Finding(
        subject=facts.cause.value,
        steps=tuple(rebuild.request.step for rebuild in group),
        detail=f"{facts.tokens:,} tokens paid for again {reason}",
        facts=facts,
        claim=Claim(rebuilt=tuple((rebuild.request.call, rebuild.tokens) for rebuild in group)),
    )


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 120:
        return plural(minutes, "minute")
    return plural(round(minutes / 60), "hour") if minutes < 48 * 60 else plural(round(minutes / 1440), "day")


def hour_cache_gain(runs: Sequence[Sequence[Finding[Facts]]]) -> float:
    """The dollars by which a one-hour cache would have made these runs cheaper; negative if dearer."""
    return sum(run[0].facts.hour_saves_usd - run[0].facts.hour_adds_usd for run in runs)


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    calls = plural(sum(each.calls for each in facts), "model call")
    paid = (
        f"{calls} in {plural(len(runs), 'run')} paid full price for {sum(f.tokens for f in facts):,} tokens"
    )
    largest = max(facts, key=lambda each: each.tokens)
    match largest.cause:
        case Cause.PAUSE:
            pauses = [each.pause_seconds or 0 for each in facts]
            length = _duration(median(pauses))
            return Wording(
                f"{'Long tool calls' if _mostly(facts, lambda each: each.waited_for) else 'Pauses'} let the "
                "prompt cache expire, and the context is paid for again",
                f"{paid} that had been cached. "
                + (f"The pause lasted {length}." if len(facts) == 1 else f"The typical pause was {length}."),
                _advise_on_pauses(facts, hour_cache_gain(runs)),
            )
        case Cause.SWITCH:
            return Wording(
                "Changing model in mid-conversation pays for the context again",
                f"{paid} that the previous model had cached: each model has a cache of its own. The largest "
                f"was a change from {code(largest.previous_model)} to {code(largest.model)}.",
                "Choose the model before a task begins. To change it later, compact first, or give the other "
                "model a new conversation or a subagent with only what it needs.",
            )
        case Cause.OFF:
            return Wording(
                "Prompt caching is off, so every call pays for the whole conversation",
                f"{paid} that the call before had already sent. {code(largest.model)} has a cache, but these "
                "runs never wrote to it or read from it.",
                "Turn prompt caching on: "
                + ("unset `DISABLE_PROMPT_CACHING`, and " if largest.agent == "claude-code" else "")
                + "check that requests carry `cache_control` and that no gateway strips it.",
            )
        case Cause.UNKNOWN:
            when, advice = _account_for_misses(facts)
            return Wording(
                f"The prompt cache is lost {when}",
                f"{paid} that had been cached, with no long pause, change of model or compaction first. "
                "The usual cause is a change near the start of the prompt.",
                advice,
            )


def _mostly(facts: list[Facts], test: Callable[[Facts], object]) -> bool:
    return 2 * sum(each.tokens for each in facts if test(each)) >= sum(each.tokens for each in facts)


def _account_for_misses(facts: list[Facts]) -> tuple[str, str]:
    """When most of it was lost, and what to do."""
    if _mostly(facts, lambda each: each.loaded_tools):
        return "when a tool search loads more tools", (
            "Most of this was lost just after a tool search loaded more tools. Have the tools that this "
            "project always needs loaded from the start, while the context is small."
        )
    if _mostly(facts, lambda each: each.new_turn):
        return "when a new turn begins", (
            "Most of this was lost at the start of a turn. Between the turns of a long conversation, leave "
            "the mode, effort, MCP servers and instruction files as they are, or compact first."
        )
    return "in the middle of a turn", (
        "Most of this was lost in the middle of a turn. If a gateway is in the way, check that it sends a "
        "conversation to one region and account. Keep text that changes out of the system prompt."
    )


def calls_for_hour_cache(facts: list[Facts], gain: float) -> bool:
    return gain > 0 and _mostly(facts, lambda each: each.lifetime_seconds < (each.pause_seconds or 0) < HOUR)


def _advise_on_pauses(facts: list[Facts], gain: float) -> str:
    if calls_for_hour_cache(facts, gain):
        name = "subagentPromptCacheTtl" if _mostly(facts, lambda each: each.subagent) else "promptCacheTtl"
        setting = f' (`"{name}": "1h"`)' if any(each.agent == "claude-code" for each in facts) else ""
        return (
            f"Use the one-hour cache{setting} for work like this. In these runs it would have saved more on "
            "rebuilds than its dearer writes would have cost. It makes runs with no such pause dearer."
        )
    if _mostly(facts, lambda each: each.waited_for):
        tool = max((each for each in facts if each.waited_for), key=lambda each: each.tokens).waited_for
        advice = (
            f"Most of this was lost while a call such as {code(tool)} ran or waited for an answer. Answer it "
            "sooner, or have slow work run in the background and be checked before the cache expires."
        )
    else:
        advice = (
            "Compact before a break, while the cache is still warm, or start a new conversation after it "
            "instead of resuming a long one."
        )
    if gain < 0:
        advice += " A one-hour cache would have cost more than it saved in these runs."
    return advice


DETECTOR = Detector(
    kind="cache-rebuild",
    theme=Theme.OVERHEAD,
    version=1,
    rank=110,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
    uses_prices=True,
)
