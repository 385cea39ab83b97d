"""A very large result that is sent again with every later model call.

## Finds
A tool result of 10,000 tokens or more that stays in the context for ten or more model calls. One command,
file or tool is one insight.

## Costs
Carrying the part of the result beyond a reasonable size, until a compaction or the run's end.

## Stays silent
When the run ends or compacts soon after, or its usage shows that the model was not sent the whole result.
For a subagent's report, a skill's text, a file that the agent then edits and one that a person named.

## Example
`kubectl logs api` prints 30,000 tokens, and the next 40 model calls each pay for them again.

## What to do
Filter the output, or write it to a file and search that. Read a large file by ranges.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Act, Action
from ingest.trace import Kind, Outcome
from insights.detectors.base import Claim, Detector, Finding, Theme, Wording
from insights.detectors.text import clip, code, plural
from insights.detectors.timeline import Timeline

BYTES_PER_TOKEN = 4
# Their size is not the caller's to choose.
_UNASKED = (Action.DELEGATE, Action.PLAN, Action.ASK, Action.UNKNOWN)


class Thresholds(Struct, frozen=True):
    min_tokens: Annotated[int, Meta(ge=1, description="Tokens that make a result very large")] = 10_000
    min_calls: Annotated[int, Meta(ge=1, description="Later model calls that must carry it")] = 10
    reasonable_tokens: Annotated[int, Meta(ge=0, description="Tokens of it that are not charged")] = 2_500


class Facts(Struct, frozen=True):
    action: Action
    name: str  # the file, the command's shape or the tool
    call: str
    shell: bool
    agent: str
    tokens: int
    excess_tokens: int  # beyond the reasonable size: times `calls`, the tokens that a fix would save
    calls: int  # the later model calls that carried it


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    steps = timeline.steps
    sizes = {
        i: len((steps[i].result or "").encode(errors="replace")) // BYTES_PER_TOKEN
        for i in timeline.tool_steps
    }
    large = [i for i, tokens in sizes.items() if tokens >= thresholds.min_tokens]
    if not large:
        return
    first_steps: dict[int, int] = {}
    for i, call in enumerate(timeline.call_of):
        if call is not None:
            first_steps.setdefault(call, i)
    calls, starts = list(first_steps), list(first_steps.values())
    ends = [i for i, step in enumerate(steps) if step.kind is Kind.COMPACTION] + [len(steps)]
    edited = {path for act in timeline.acts if act.action is Action.EDIT for path in act.paths}
    for i in large:
        act = timeline.acts[i]
        if act.action in _UNASKED or steps[i].outcome is Outcome.DECLINED:
            continue
        if act.action is Action.READ and not edited.isdisjoint(act.paths):
            continue
        following = bisect_right(starts, i)
        carriers = bisect_right(starts, ends[bisect_right(ends, i)] - 1) - following
        if carriers < thresholds.min_calls:
            continue
        tokens = min(sizes[i], _growth(timeline, timeline.call_of[i], calls[following]) or sizes[i])
        if tokens >= thresholds.min_tokens and tokens > thresholds.reasonable_tokens:
            name = _name(act)
            excess = tokens - thresholds.reasonable_tokens
            facts = Facts(
                act.action,
                name,
                clip(act.target, 200),
                bool(act.command),
                timeline.run.agent,
                tokens,
                excess,
                carriers,
            )
            detail = (
                f"{code(act.target, 60)} gave about {tokens:,} tokens, carried by {plural(carriers, 'call')}"
            )
            yield Finding(name, (i,), detail, facts, Claim(carry=((i, excess),)))


def _growth(timeline: Timeline, issuer: int | None, carrier: int) -> int | None:
    """The most that the context can have taken in. Some agents log more than they send."""
    if issuer is None:
        return None
    before, after = timeline.run.calls[issuer], timeline.run.calls[carrier]
    if not before.tokens or not after.tokens or before.estimated or before.model != after.model:
        return None
    return max(after.tokens.context - before.tokens.context, 1) if after.tokens.context else None


def _name(act: Act) -> str:
    return clip(act.paths[0] if act.action is Action.READ and len(act.paths) == 1 else act.shape, 200)


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    worst = max(facts, key=lambda each: each.excess_tokens * each.calls)
    body = (
        f"{code(worst.call, 120)} returned about {worst.tokens:,} tokens, and {plural(worst.calls, 'later model call')} "
        "sent them again."
    )
    if len(facts) > 1:
        body += f" That is the costliest of {len(facts):,} such results in {plural(len(runs), 'run')}."
    name = code(worst.name, 60)
    if worst.action is Action.READ:
        title = f"Reading {name} fills the context"
        advice = f"Have agents search {name} first and read only the lines that they need."
    elif worst.action is Action.SEARCH:
        title = f"Broad searches with {name} fill the context"
        advice = "Have agents list or count the matching files first, leave out generated ones, and limit the matches."
    elif worst.shell:
        title = f"Output of {name} fills the context"
        advice = f"Have agents ask {name} for less, or send its output to a file and search that."
    else:
        title = f"Results of {name} fill the context"
        advice = f"Call {name} with a filter or limit, or from a subagent that reports only what is needed."
    return Wording(title, body, advice)


DETECTOR = Detector(
    kind="heavy-output",
    theme=Theme.OVERHEAD,
    version=1,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
)
