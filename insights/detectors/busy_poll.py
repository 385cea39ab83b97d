"""Many paid calls that only ask how work under way is doing, with no real pause between them.

## Finds
Five or more polls that learn nothing new. A poll is a tool made for asking about a background task, a look
after a short sleep, or a question about a job whose answer is that it has not finished.

## Costs
The polls that learned nothing, and the short sleeps before them. Each is a model call on the whole context.

## Stays silent
When the polls are 30 seconds or more apart, or each blocks that long. When the answer moves on. When a poll
rides along with other work in the same model call, and when a person asks for each one.

## Example
The agent starts a build in the background and asks for its status 40 times in two minutes. It is told
"running" 39 times.

## What to do
Wait in one call: use the tool's blocking form, or a shell loop that sleeps and returns when the work ends.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from insights.detectors.base import Detector, Finding, Overlap, Theme, Wording
from insights.detectors.loop_wording import longest, recurrence
from insights.ledger.claim import Claim
from insights.text.phrases import clip, code, plural
from insights.timeline.loops import EXCERPT, alike, label, lines_of, split, turns
from insights.timeline.polls import is_patient, is_poll
from insights.timeline.progress import REAL_PAUSE
from insights.timeline.timeline import Timeline

# How to wait in one call, by the start of the poll's shape.
_BLOCKING = {
    "TaskOutput": "Call `TaskOutput` once with `block: true` and a long `timeout`",
    "write_stdin": "Give `write_stdin` a `yield_time_ms` of 30000 or more",
    "gh run": "Run `gh run watch --exit-status` once",
    "gh pr checks": "Run `gh pr checks --watch` once",
    "kubectl": "Run `kubectl wait` or `kubectl rollout status` once",
}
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
    """What is polled, whichever job it is asked about."""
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


def advise(facts: Facts) -> str:
    """How to wait for this work in one call."""
    known = (way for name, way in _BLOCKING.items() if facts.shape.startswith(name))
    if facts.in_shell:
        other = f"Put {code(facts.call)} in one shell loop that sleeps and ends when the work does"
    else:
        other = (
            f"Pause for {REAL_PAUSE} seconds or more between calls of {code(facts.shape)}, or let it block"
        )
    return next(known, other) + "."


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = longest(runs).facts
    told = f"were told only {code(facts.answer)} again" if facts.answer else "brought nothing back"
    return Wording(
        f"The agent waits by calling {code(facts.shape)} over and over",
        f"It polled {plural(facts.polls, 'time')} with {code(facts.call)}, less than {REAL_PAUSE} seconds "
        f"apart, and {facts.idle:,} of those polls {told}.{recurrence(runs)}",
        f"{advise(facts)} Waiting inside a call costs no tokens; each poll sends the whole context again.",
    )


DETECTOR = Detector(
    kind="busy-poll",
    theme=Theme.OVERHEAD,
    version=1,
    rank=30,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
)
