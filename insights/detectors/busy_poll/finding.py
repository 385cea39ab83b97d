"""Find polls that follow each other closely and learn nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from functools import partial
from itertools import pairwise
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Kind
from insights.detectors.base import Finding
from insights.ledger.claim import Claim
from insights.text.phrases import clip, plural
from insights.timeline.loops import EXCERPT, alike, label, lines_of, split, turns
from insights.timeline.polls import is_patient, is_poll
from insights.timeline.task_output import is_claude_codes
from insights.timeline.timeline import Timeline
from insights.timeline.words import has_no_more

# A poll is the same poll after a longer sleep.
_SLEEP = re.compile(r"\bsleep [\d.]+s? ?(?:&&|;) ?")
# The shapes of polls that read a file. Its name differs with every task.
TASK_OUTPUT, COMMAND_OUTPUT = OUTPUTS = ("a background task's output file", "a background command's log")
# Unseen lines up to which a read of an output file only shows that the work goes on.
_TRICKLE = 2


class Thresholds(Struct, frozen=True):
    min_polls: Annotated[int, Meta(ge=2, description="Polls that must learn nothing")] = 5
    min_trickle: Annotated[
        int, Meta(ge=2, description="Rereads in a row of an output file that grows by a line or two")
    ] = 12


class Facts(Struct, frozen=True):
    call: str
    shape: str  # the tool, the command without its arguments, or one of `OUTPUTS`
    in_shell: bool
    polls: int
    idle: int  # those that learned nothing
    answer: str  # what the last of those was told
    trickling: int = 0  # reads of an output file that brought only a line or two
    variants: int = 1  # different calls among the polls
    answers: int = 1  # different answers among those that learned nothing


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
            learned = {i: n for i, n in _learned(timeline, polls) if timeline.steps[i].call not in busy}
            idle = [i for i, lines in learned.items() if not lines]
            trickling = _trickling(timeline, polls, learned, thresholds.min_trickle)
            if trickling or turns(timeline, idle) >= least:
                yield _finding(timeline, polls, idle, trickling)


def _asked(timeline: Timeline, index: int) -> str | None:
    """Name what is polled, whichever job it is asked about."""
    act = timeline.acts[index]
    if act.signature is None:
        return None
    if file := timeline.output_looks.get(index):
        return TASK_OUTPUT if is_claude_codes(file) else COMMAND_OUTPUT
    if act.action is Action.POLL:
        return timeline.steps[index].tool
    return act.target if act.action is Action.READ else act.shape


def _learned(timeline: Timeline, polls: list[int]) -> Iterator[tuple[int, int]]:
    """Give each poll that asks again while the agent waits, with the number of unseen lines that it got."""
    told: dict[str | None, Counter[str]] = {}
    for previous, i in pairwise([polls[0], *polls]):
        if (answer := timeline.answer(i)) is not None:
            job, lines = _job(timeline, i), _lines(timeline, i, answer)
            if job in told and not _follows_work(timeline, previous, i):
                yield i, sum(max(times - told[job][line], 0) for line, times in lines.items())
            seen = told.setdefault(job, Counter())
            for line, times in lines.items():
                seen[line] = max(seen[line], times)


def _trickling(timeline: Timeline, polls: list[int], learned: Mapping[int, int], least: int) -> set[int]:
    """Find the reads that brought a line or two, in a long series with no other work. One wait would do."""
    reads = [
        i
        for i in polls
        if i in timeline.output_looks and timeline.acts[i].action is Action.READ
        if learned.get(i, _TRICKLE + 1) <= _TRICKLE
    ]

    def apart(earlier: int, later: int) -> bool:
        calls = (i for i in range(earlier + 1, later) if timeline.steps[i].kind is Kind.TOOL)
        return any(timeline.acts[i].action not in (Action.WAIT, Action.PLAN) for i in calls)

    long = (series for series in split(reads, apart) if turns(timeline, series) >= least)
    return {i for series in long for i in series if learned[i]}


def _job(timeline: Timeline, index: int) -> str | None:
    """Name what a poll asks. Reads of one output file ask the same, and searches of it do not."""
    act = timeline.acts[index]
    if act.action is Action.READ and index in timeline.output_looks:
        return timeline.output_looks[index]
    return _SLEEP.sub("", act.target) if act.command else act.signature


def _lines(timeline: Timeline, index: int, answer: str) -> Counter[str]:
    """Count the lines of an answer. In an output file, one more line like the last is new output."""
    if index not in timeline.output_looks:
        return Counter(lines_of(answer))
    return Counter([] if has_no_more(answer) else filter(None, map(str.strip, answer.splitlines())))


def _follows_work(timeline: Timeline, earlier: int, later: int) -> bool:
    """Whether a look at an output file comes after other work that got somewhere, and so is no waiting."""
    between = (i for i in range(earlier + 1, later) if timeline.acts[i].signature and not timeline.exempt[i])
    work = (i for i in between if timeline.acts[i].action is not Action.WAIT and not is_poll(timeline, i))
    return later in timeline.output_looks and any(map(timeline.brought_new, work))


def _finding(timeline: Timeline, polls: list[int], idle: list[int], trickling: Set[int]) -> Finding[Facts]:
    wasted = [*idle, *trickling]
    last = idle[-1] if idle else max(trickling)
    act = timeline.acts[last]
    facts = Facts(
        call=label(timeline, last),
        shape=_asked(timeline, last) or "",
        in_shell=bool(act.command),
        polls=len(polls),
        idle=len(idle),
        answer=clip(timeline.steps[last].result or "", EXCERPT),
        trickling=len(trickling),
        variants=len({timeline.acts[i].signature for i in polls}),
        answers=len({timeline.answer(i) for i in idle}),
    )
    before = (timeline.previous_call(i) for i in wasted)
    sleeps = [i for i in before if timeline.acts[i].action is Action.WAIT and i not in timeline.inherited]
    return Finding(
        subject=facts.shape,
        steps=tuple(polls),
        detail=f"{plural(facts.polls, 'poll')}, of which {learned_little(facts)}",
        facts=facts,
        claim=Claim(steps=tuple(sorted(wasted + sleeps))),
    )


def learned_little(facts: Facts) -> str:
    """Say how many polls were wasted, and in which way."""
    counts = ((facts.idle, "learned nothing"), (facts.trickling, "brought only a line or two"))
    return " and ".join(f"{count:,} {how}" for count, how in counts if count)
