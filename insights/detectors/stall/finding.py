"""Find streaks of steps that read like earlier ones and bring nothing new."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, chain, groupby
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Act, Action
from ingest.trace import Kind, Step
from insights.detectors.base import Finding
from insights.detectors.stall.idling import idle_spans
from insights.detectors.stall.items import name_new_items
from insights.detectors.stall.twins import Twins, text_of
from insights.ledger.claim import Claim
from insights.text.phrases import clip, code, plural
from insights.timeline import similarity
from insights.timeline.masking import masked
from insights.timeline.timeline import Timeline
from insights.timeline.tries import has_failed


class Thresholds(Struct, frozen=True):
    epsilon: Annotated[
        float, Meta(ge=0, le=2, description="A step nearer than this to a recent one is a repeat")
    ] = similarity.EPSILON
    window: Annotated[int, Meta(ge=1, description="Repeats in a row")] = similarity.WINDOW
    min_tokens: Annotated[
        int, Meta(ge=0, description="Tokens that the steps' model calls must have been billed for")
    ] = similarity.MIN_TOKENS
    history: Annotated[
        int, Meta(ge=1, le=similarity.MAX_HISTORY, description="Earlier steps that each one is compared with")
    ] = similarity.HISTORY


class Facts(Struct, frozen=True):
    repeated: str  # the commonest call of the streak, or its commonest words if it has no call
    is_call: bool
    answer: str  # what that call got back
    steps: int


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    twins = Twins(timeline, thresholds.epsilon, thresholds.history)
    # One retry, or one batch of calls, can be many steps. In a stall the repeats are themselves tried again.
    retries = min(thresholds.window, similarity.WINDOW) - 1
    goes_round = partial(twins.has_retries, count=retries)
    may_go_round = partial(twins.may_have_retries, count=retries)
    billed: list[int] = []
    for span in idle_spans(timeline, thresholds.window, may_go_round, goes_round):
        streaks = [list(group) for near, group in groupby(span, twins.is_repeat) if near]
        if not goes_round(list(chain.from_iterable(streaks))):
            continue
        billed = billed or _billed(timeline)
        stalled: list[int] = []
        for streak in streaks:
            tokens = billed[streak[-1] + 1] - billed[timeline.since[streak[0]]]
            verdict = similarity.verdict(len(streak), tokens, thresholds.window, thresholds.min_tokens)
            if verdict is similarity.Verdict.TRIPPED:
                stalled += streak
        # Streaks with no progress between them are one problem.
        if stalled and not (_redoes_once(timeline, stalled) or name_new_items(timeline, stalled)):
            yield _finding(timeline, stalled)


def _redoes_once(timeline: Timeline, steps: list[int]) -> bool:
    """Whether the steps only undo, redo and check an edit once, which is a single retry."""
    if len(steps) > 2 * similarity.WINDOW:
        return False
    calls = [i for i in steps if timeline.steps[i].kind is Kind.TOOL]
    edits = any(timeline.acts[i].changes and not has_failed(timeline, i) for i in calls)
    return edits and len(calls) < 2 * len({timeline.acts[i].signature for i in calls})


def _billed(timeline: Timeline) -> list[int]:
    """Count the tokens billed before each step. A model call with no usage is put at four bytes a token."""
    tokens = []
    counted: set[int | None] = set()
    context = 0
    for step, call in zip(timeline.steps, timeline.call_of, strict=True):
        context += len((text_of(step) or step.text).encode(errors="replace"))
        if step.kind in (Kind.PROMPT, Kind.COMPACTION) or (call is not None and call in counted):
            tokens.append(0)
        else:
            usage = None if call is None else timeline.run.calls[call].tokens
            tokens.append(usage.total if usage else context // 4)
        counted.add(call)
        context += len((step.result or "").encode(errors="replace"))
    return list(accumulate(tokens, initial=0))


def _finding(timeline: Timeline, steps: list[int]) -> Finding[Facts]:
    calls = [i for i in steps if timeline.steps[i].kind is Kind.TOOL]
    names = {i: clip(_name(timeline.steps[i], timeline.acts[i]), 120) for i in calls or steps}
    counts = Counter(names.values())
    typical = max(names, key=lambda i: counts[names[i]])
    step, repeated = timeline.steps[typical], names[typical]
    facts = Facts(repeated, bool(calls), clip(step.result or "", 120), len(steps))
    return Finding(
        subject=masked(facts.repeated).casefold(),
        steps=tuple(steps),
        detail=f"{plural(len(steps), 'step')} much like {code(repeated)} brought nothing new",
        facts=facts,
        claim=Claim(steps=tuple(steps)),
    )


def _name(step: Step, act: Act) -> str:
    if step.kind is not Kind.TOOL:
        return step.text
    if act.command:
        return act.target if act.action is Action.RUN else act.command
    return act.target if act.target.startswith(step.tool) else f"{step.tool} {act.target}"
