"""Choose the rebuilds that are worth reporting, and gather their facts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Kind, Outcome, Step
from insights.detectors.base import Finding
from insights.detectors.cache_rebuild.changes import CHANGES
from insights.detectors.cache_rebuild.rebuilds import Cause, Rebuild, rebuilds_of, worth_keeping
from insights.detectors.shared.versions import newest
from insights.ledger.claim import Claim
from insights.ledger.lifetimes import FIVE_MINUTES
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
    tokens: int
    calls: int = 1
    pause_seconds: float | None = None
    lifetime_seconds: int = FIVE_MINUTES
    waited_for: str = ""  # the tool call that the pause was spent in; empty if it was a person's break
    subagent: bool = False
    values: tuple[str, str] = ("", "")  # of the setting that changed, before and after, if it has any
    # For a miss with no known cause, or a change of tools, what came just before it.
    loaded_tools: bool = False
    new_turn: bool = False
    at: float = 0  # 0 if the run has no times
    version: str = ""  # of the agent
    least_usd: float = 0  # the threshold under which most lapses after a pause are left out


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    by_cause: dict[Cause, list[Rebuild]] = defaultdict(list)
    for rebuild in rebuilds_of(timeline):
        if rebuild.cause is Cause.OFF or rebuild.tokens >= thresholds.min_tokens:
            by_cause[rebuild.cause].append(rebuild)

    bar = thresholds.min_usd, thresholds.min_share
    for rebuild in worth_keeping(timeline, by_cause[Cause.PAUSE], *bar):
        yield _finding(timeline, [rebuild], thresholds.min_usd)
    unknown = by_cause[Cause.UNKNOWN]
    calls = sum(not call.aside for call in timeline.run.calls)
    if len(unknown) < max(thresholds.min_misses, STRAY_MISS_RATE * calls):
        unknown = [rebuild for rebuild in unknown if rebuild.request.tokens.cache_write]
    if len(unknown) == 1 and not _loaded_tools(between := _between(timeline, unknown[0])):
        interrupted = any(step.outcome is Outcome.DECLINED for step in between)
        unknown = [] if interrupted else worth_keeping(timeline, unknown, *bar)
    for rebuild in [each for cause in CHANGES for each in by_cause[cause]] + unknown:
        yield _finding(timeline, [rebuild])
    if sum(rebuild.tokens for rebuild in by_cause[Cause.OFF]) >= thresholds.min_tokens:
        yield _finding(timeline, by_cause[Cause.OFF])


def _between(timeline: Timeline, rebuild: Rebuild) -> list[Step]:
    return timeline.steps[rebuild.before.step : rebuild.request.step]


def _loaded_tools(steps: list[Step]) -> bool:
    return any(step.tool.lower().replace("_", "") == "toolsearch" for step in steps)


def _waited_for(timeline: Timeline, rebuild: Rebuild) -> str:
    """Name the tool call, if any, that took longer than the cache lives."""
    for i in range(rebuild.before.step, rebuild.request.step):
        step = timeline.steps[i]
        if step.kind is Kind.TOOL and (step.seconds or 0) > rebuild.lifetime:
            act = timeline.acts[i]
            return clip(act.shape if act.command and act.action is Action.RUN else act.command or step.tool)
    return ""


def _finding(timeline: Timeline, group: list[Rebuild], least_usd: float = 0) -> Finding[Facts]:
    first = group[0]
    between = _between(timeline, first) if first.cause in (Cause.UNKNOWN, Cause.TOOLS) else []
    facts = Facts(
        cause=first.cause,
        agent=timeline.run.agent,
        model=first.request.model,
        tokens=sum(rebuild.tokens for rebuild in group),
        calls=len(group),
        pause_seconds=first.pause,
        lifetime_seconds=first.lifetime,
        waited_for=_waited_for(timeline, first) if first.cause is Cause.PAUSE else "",
        subagent=timeline.run.parent_id is not None,
        values=("", "") if first.cause is Cause.THINKING else first.values,
        loaded_tools=_loaded_tools(between),
        new_turn=any(step.kind is Kind.PROMPT for step in between),
        at=first.request.at or 0,
        version=newest([timeline.run.agent_version or ""]),
        least_usd=least_usd,
    )
    lifetime = duration(first.lifetime)
    reason = {
        Cause.PAUSE: f"after a pause of {duration(first.pause or 0)}, on a cache good for {lifetime}",
        Cause.OFF: f"over {plural(facts.calls, 'call')} with no cache",
        Cause.UNKNOWN: "just after tools were loaded" if facts.loaded_tools else "with no long pause before",
    }.get(facts.cause) or f"after a change of {CHANGES[facts.cause].what} {from_to(facts)}".rstrip()
    return Finding(
        subject=facts.cause.value,
        steps=tuple(rebuild.request.step for rebuild in group),
        detail=f"{facts.tokens:,} tokens paid for again {reason}",
        facts=facts,
        claim=Claim(rebuilt=tuple((rebuild.request.call, rebuild.tokens) for rebuild in group)),
    )


def mostly(facts: Sequence[Facts], test: Callable[[Facts], object]) -> bool:
    """Whether half of the tokens were lost in misses that pass a test."""
    return 2 * sum(each.tokens for each in facts if test(each)) >= sum(each.tokens for each in facts)


def from_to(facts: Facts) -> str:
    return "from {} to {}".format(*map(code, facts.values)) if all(facts.values) else ""


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 120:
        return plural(minutes, "minute")
    return plural(round(minutes / 60), "hour") if minutes < 48 * 60 else plural(round(minutes / 1440), "day")
