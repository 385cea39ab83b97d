"""Find polls that follow each other closely and learn nothing."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from insights.detectors.base import Finding
from insights.ledger.claim import Claim
from insights.text.phrases import clip, plural
from insights.timeline.loops import EXCERPT, alike, label, lines_of, split, turns
from insights.timeline.polls import is_patient, is_poll
from insights.timeline.timeline import Timeline

# A poll is the same poll after a longer sleep.
_SLEEP = re.compile(r"\bsleep [\d.]+s? ?(?:&&|;) ?")


class Thresholds(Struct, frozen=True):
    min_polls: Annotated[int, Meta(ge=2, description="Polls that must learn nothing")] = 5


class Facts(Struct, frozen=True):
    call: str
    shape: str  # the tool, or the command without its arguments
    in_shell: bool
    polls: int
    idle: int  # those that learned nothing
    answer: str  # what the last of those was told


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    least = thresholds.min_polls
    groups = [
        polls
        for group in alike(timeline, partial(_asked, timeline), least)
        if len(polls := [i for i in group if is_poll(timeline, i)]) >= least
    ]
    if not groups:
        return
    # These model calls would have been paid for without the poll.
    busy = {
        timeline.steps[i].call
        for i in timeline.tool_steps
        if timeline.acts[i].action not in (Action.WAIT, Action.PLAN) and not is_poll(timeline, i)
    } - {None}
    for group in groups:
        for polls in split(group, partial(is_patient, timeline)):
            idle = [i for i in _idle(timeline, polls) if timeline.steps[i].call not in busy]
            if turns(timeline, idle) >= least:
                yield _finding(timeline, polls, idle)


def _asked(timeline: Timeline, index: int) -> str | None:
    """Name what is polled, whichever job it is asked about."""
    act = timeline.acts[index]
    if act.signature is None:
        return None
    if act.action is Action.POLL:
        return timeline.steps[index].tool
    return act.target if act.action is Action.READ else act.shape


def _idle(timeline: Timeline, polls: list[int]) -> Iterator[int]:
    told: dict[str | None, set[str]] = {}
    for i in polls:
        if (answer := timeline.answer(i)) is not None:
            act, lines = timeline.acts[i], lines_of(answer)
            job = _SLEEP.sub("", act.target) if act.command else act.signature
            if job in told and lines <= told[job]:
                yield i
            told.setdefault(job, set()).update(lines)


def _finding(timeline: Timeline, polls: list[int], idle: list[int]) -> Finding[Facts]:
    last, act = idle[-1], timeline.acts[idle[-1]]
    facts = Facts(
        call=label(timeline, last),
        shape=_asked(timeline, last) or "",
        in_shell=bool(act.command),
        polls=len(polls),
        idle=len(idle),
        answer=clip(timeline.steps[last].result or "", EXCERPT),
    )
    before = (timeline.previous_call(i) for i in idle)
    sleeps = [i for i in before if timeline.acts[i].action is Action.WAIT and i not in timeline.inherited]
    return Finding(
        subject=facts.shape,
        steps=tuple(polls),
        detail=f"{plural(facts.polls, 'poll')}, of which {facts.idle:,} learned nothing",
        facts=facts,
        claim=Claim(steps=tuple(sorted(idle + sleeps))),
    )
