"""Find streaks of forced turns that got nowhere."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

from msgspec import Meta, Struct

from ingest.trace import Kind
from insights.detectors.base import Finding
from insights.detectors.forced_turns.turns import Cause, Turn, turns_of
from insights.detectors.shared.writing import Writing
from insights.ledger.claim import Claim
from insights.text.phrases import clip, plural
from insights.text.quoting import impersonal
from insights.timeline.loops import label
from insights.timeline.masking import masked
from insights.timeline.news import NUMBER, News
from insights.timeline.notices import stop_hook_in, unwrapped
from insights.timeline.timeline import Timeline

_QUOTED = 120


class Thresholds(Struct, frozen=True):
    min_turns: Annotated[int, Meta(ge=2, description="Forced turns in a row with nothing done")] = 3
    min_unmarked: Annotated[
        int,
        Meta(ge=2, description="The same, for a slow hook or a prompt that the log calls a person's"),
    ] = 5
    min_replays: Annotated[
        int, Meta(ge=1, description="Times that a failed pass is started over, with its calls made again")
    ] = 2


class Facts(Struct, frozen=True):
    cause: Cause
    agent: str
    turns: int
    prompt: str  # the commonest words that forced a turn
    hook: str  # the stop hook's command or condition, where the log names it
    error: str  # after which a prompt was sent again
    reply: str  # the commonest answer
    call: str  # the commonest call
    calls: int  # that were made again
    marked: bool  # the log says that no person wrote the prompts
    timed: bool = True  # the log says when they came


# A turn, and those of its steps that were wasted.
_Wasted = tuple[Turn, list[int]]


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    fewest = min(thresholds.min_turns, thresholds.min_unmarked, thresholds.min_replays)
    if sum(step.kind is Kind.PROMPT for step in timeline.steps) < fewest:
        return
    start = 0
    for is_forced, group in groupby(turns_of(timeline), lambda turn: turn.opening.cause is not None):
        turns = list(group)
        if not is_forced:
            start = turns[-1].opening.first
        elif len(turns) >= fewest:
            news, writing = News(timeline, start), Writing(timeline, range(start, turns[-1].steps.stop))
            judged = [(turn, _wasted(timeline, turn, news, writing)) for turn in turns]
            for _, part in groupby(judged, lambda each: each[1] is None):
                streak = [(turn, steps) for turn, steps in part if steps is not None]
                if _is_enough(timeline, streak, thresholds):
                    yield _finding(timeline, streak)


def _wasted(timeline: Timeline, turn: Turn, news: News, writing: Writing) -> list[int] | None:
    """List the wasted steps of a forced turn. None if it was of use."""
    steps, opening = timeline.steps, turn.opening
    if turn.steps and timeline.waited(opening.last, turn.steps[-1]):
        return None
    calls = [i for i in turn.steps if steps[i].kind is Kind.TOOL]
    if opening.may_be_typed and not calls:
        return None
    replies = [i for i in turn.steps if steps[i].kind is Kind.REPLY]
    # A counter that rises is no news, unless the agent makes something of it.
    told = {number for i in replies for number in NUMBER.findall(steps[i].text)}
    again = [i for i in calls if not news[i].is_new or (news[i].numbers and told.isdisjoint(news[i].numbers))]
    if opening.cut_off and calls:
        return again if 2 * len(again) >= len(calls) else None
    if len(again) < len(calls) or any(writing.is_work(i, news[i].is_new) for i in replies):
        return None
    is_answer = opening.cut_off or (opening.may_be_a_request and not calls)
    return None if is_answer and any(news[i].characters for i in replies) else list(turn.steps)


def _is_enough(timeline: Timeline, streak: list[_Wasted], thresholds: Thresholds) -> bool:
    openings = [turn.opening for turn, _ in streak if not turn.opening.slow]
    plain = sum(each.marked or each.cause is Cause.EMPTY or bool(each.error) for each in openings)
    redone = [
        turn.opening
        for turn, steps in streak
        if turn.opening.cut_off and any(timeline.steps[i].kind is Kind.TOOL for i in steps)
    ]
    replays = sum(each.marked or bool(each.error) for each in redone)
    return (
        max(plain, len(redone)) >= thresholds.min_turns
        or replays >= thresholds.min_replays
        or len(streak) >= max(thresholds.min_unmarked, thresholds.min_turns)
    )


def _finding(timeline: Timeline, streak: list[_Wasted]) -> Finding[Facts]:
    steps = timeline.steps
    cause = Cause(_commonest([turn.opening.cause or "" for turn, _ in streak]))
    openings = [turn.opening for turn, _ in streak if turn.opening.cause is cause]
    prompts = [i for turn, _ in streak for i in range(turn.opening.first, turn.opening.last + 1)]
    wasted = [i for _, each in streak for i in each]
    calls = [i for i in wasted if steps[i].kind is Kind.TOOL]
    hooks = [stop_hook_in(steps[i]) for i in prompts]
    facts = Facts(
        cause=cause,
        agent=timeline.run.agent,
        turns=len(streak),
        prompt=clip(unwrapped(_commonest([opening.text for opening in openings])), _QUOTED),
        hook=clip(impersonal(_commonest([hook for hook in hooks if hook is not None])), _QUOTED),
        error=clip(_commonest([opening.error for opening in openings if opening.error]), _QUOTED),
        reply=clip(_commonest([steps[i].text for i in wasted if steps[i].kind is Kind.REPLY]), _QUOTED),
        call=_commonest([label(timeline, i) for i in calls]),
        calls=len(calls),
        marked=any(opening.marked for opening in openings),
        timed=all(steps[i].at is not None for i in prompts),
    )
    return Finding(
        subject=f"{facts.agent}\n{cause}\n{masked(facts.hook)}",
        steps=tuple(sorted([*prompts, *wasted])),
        detail=f"{plural(facts.turns, 'forced turn')} in a row, with nothing new",
        facts=facts,
        claim=Claim(tuple(wasted), calls=tuple(call for turn, _ in streak for call in turn.empty_replies)),
    )


def _commonest(texts: list[str]) -> str:
    return Counter(texts).most_common(1)[0][0] if texts else ""
