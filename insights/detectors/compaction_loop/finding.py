"""Find streaks of compactions between which the agent got nowhere."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import groupby, pairwise
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Kind
from ingest.trace.unknown import holds_unknown
from insights.detectors.base import Finding
from insights.detectors.shared.writing import Writing
from insights.ledger.claim import Claim
from insights.text.phrases import plural
from insights.timeline.loops import label
from insights.timeline.news import News
from insights.timeline.notices import gap, requests
from insights.timeline.progress import REAL_PAUSE, SLOWEST
from insights.timeline.stepless import stepless_calls
from insights.timeline.timeline import Timeline

# An agent that has lost its place searches in new words too. So much of a round's results may be their hits.
_NEW_HITS = 0.05
# With more replies than this between two compactions, and no call, it is the talk that fills the context.
_MOST_REPLIES = 2
_NAMED = 3


class Thresholds(Struct, frozen=True):
    min_compactions: Annotated[
        int, Meta(ge=2, description="Compactions with only the same reading between them")
    ] = 3
    min_in_a_row: Annotated[int, Meta(ge=2, description="Compactions with no call between them")] = 4


class Facts(Struct, frozen=True):
    agent: str
    compactions: int
    calls: int  # that fetched something again
    fetched: tuple[str, ...]  # the files or calls that brought back most text
    sources: int  # of which `fetched` are the first
    files: bool  # those named are all files


class _Round(NamedTuple):
    """What follows a compaction."""

    compaction: int
    steps: range
    calls: list[int]
    closed: bool  # by another compaction


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    fewest = min(thresholds.min_compactions, thresholds.min_in_a_row)
    own = [
        i for i, s in enumerate(timeline.steps) if s.kind is Kind.COMPACTION and i not in timeline.inherited
    ]
    if len(own) < fewest:
        return
    compactions, summaries = set(own), stepless_calls(timeline)
    for start, end in pairwise([0, *_requests(timeline), len(timeline.steps)]):
        within = [i for i in range(start, end) if i in compactions]
        if len(within) < fewest:
            continue
        news, writing = News(timeline, start), cache(partial(Writing, timeline, range(start, end)))
        rounds = [_round(timeline, at, stop, stop < end) for at, stop in pairwise([*within, end])]
        for is_idle, group in groupby(rounds, partial(_is_idle, timeline, news, writing)):
            streak = list(group)
            busy = Counter(bool(each.calls) for each in streak if each.closed)
            rereads = busy[True] + 1 >= thresholds.min_compactions
            if is_idle and (rereads or busy[False] + 1 >= thresholds.min_in_a_row):
                yield _finding(timeline, streak, rereads, summaries)


def _requests(timeline: Timeline) -> Iterator[int]:
    """Find the prompts of whoever is in charge, less those that a harness sends again after it compacts."""
    latest = None
    for i in requests(timeline.steps):
        before, step = timeline.steps[i - 1], timeline.steps[i]
        at_once = before.kind is Kind.COMPACTION and (gap(before, step) or 0) < REAL_PAUSE
        if not (at_once and step.text == latest) or step.text.startswith("/") or holds_unknown(step.text):
            yield i
        latest = step.text


def _round(timeline: Timeline, compaction: int, stop: int, closed: bool) -> _Round:
    steps = range(compaction + 1, stop)
    calls = [
        i for i in steps if timeline.steps[i].kind is Kind.TOOL and timeline.acts[i].action is not Action.PLAN
    ]
    return _Round(compaction, steps, calls, closed)


def _is_idle(timeline: Timeline, news: News, writing: Callable[[], Writing], round_: _Round) -> bool:
    steps, acts, calls = timeline.steps, timeline.acts, round_.calls
    replies = [i for i in round_.steps if steps[i].kind is Kind.REPLY]
    if _has_pause(timeline, round_) or any(news[i].is_new for i in replies):
        return False
    if not calls:
        return len(replies) <= _MOST_REPLIES and not any(writing().is_work(i, False) for i in replies)
    if 2 * len({acts[i].signature for i in calls}) < len(calls):
        return False
    new = [i for i in calls if news[i].is_new]
    if any(acts[i].action is not Action.SEARCH for i in new) or len(new) == len(calls):
        return False
    return sum(news[i].characters for i in new) <= _NEW_HITS * sum(len(steps[i].result or "") for i in calls)


def _has_pause(timeline: Timeline, round_: _Round) -> bool:
    """Whether anyone waited on purpose. The time up to the round's first step may be the compaction's own."""
    if not round_.steps:
        return False
    first = timeline.steps[round_.steps[0]]
    is_own = first.kind is Kind.PROMPT and (gap(timeline.steps[round_.compaction], first) or 0) < SLOWEST
    return timeline.waited(round_.steps[0] if is_own else round_.compaction, round_.steps[-1])


def _finding(
    timeline: Timeline, streak: list[_Round], rereads: bool, summaries: dict[int, list[int]]
) -> Finding[Facts]:
    steps, acts = timeline.steps, timeline.acts
    compactions = [streak[0].compaction, *(each.steps.stop for each in streak if each.closed)]
    # Replies after the last compaction may be the answer, and to read again once is what a compaction costs.
    rounds = [each.steps if each.closed else each.calls for each in streak]
    spared = next((number for number, each in enumerate(streak) if each.calls), None)
    wasted = [i for number, each in enumerate(rounds) if number != spared for i in each]
    calls = [i for each in streak for i in each.calls] if rereads else []
    sizes: Counter[tuple[bool, str]] = Counter()
    for i in calls:
        is_file = acts[i].action is Action.READ and len(acts[i].paths) == 1
        sizes[is_file, acts[i].paths[0] if is_file else label(timeline, i)] += len(steps[i].result or "")
    named = [source for source, _ in sizes.most_common(_NAMED)]
    facts = Facts(
        agent=timeline.run.agent,
        compactions=len(compactions),
        calls=len(calls),
        fetched=tuple(name for _, name in named),
        sources=len(sizes),
        files=all(is_file for is_file, _ in named),
    )
    written = (call for i in range(compactions[0], compactions[-1]) for call in summaries.get(i, ()))
    between = "the same reading" if rereads else "no work"
    return Finding(
        subject=f"{facts.agent}\n{between}",
        steps=tuple(sorted([*compactions, *(i for each in rounds for i in each)])),
        detail=f"{plural(len(compactions), 'compaction')} with {between} between them",
        facts=facts,
        claim=Claim(steps=tuple(sorted([*compactions[1:], *wasted])), calls=tuple(written)),
    )
