"""Find polls that follow each other closely and learn nothing, or that add up on a large context."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import partial
from itertools import pairwise
from statistics import median
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Kind
from insights.detectors.base import Finding
from insights.detectors.busy_poll.waiting import NO_WORK, Wait, waits
from insights.detectors.busy_poll.ways import job_of, way_of
from insights.ledger.claim import Claim
from insights.text.phrases import clip, plural
from insights.timeline.loops import EXCERPT, alike, label, lines_of, split, turns
from insights.timeline.polls import is_patient, is_poll
from insights.timeline.timeline import Timeline, remembered
from insights.timeline.words import has_no_more

# Unseen lines up to which a read of an output file only shows that the work goes on.
_TRICKLE = 2


class Thresholds(Struct, frozen=True):
    min_polls: Annotated[int, Meta(ge=2, description="Polls that must be needless")] = 5
    min_trickle: Annotated[
        int, Meta(ge=2, description="Rereads in a row of an output file that grows by a line or two")
    ] = 12
    min_context: Annotated[
        int, Meta(ge=1, description="Tokens of context from which a patient poll counts")
    ] = 40_000
    min_resent: Annotated[
        int, Meta(ge=1, description="Tokens that a run's needless patient polls must send in all")
    ] = 500_000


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
    # For waiting on a large context: the polls that longer waits would replace, and their usual context.
    replaced: int = 0
    context: int = 0
    seconds: float = 0  # that all the polls waited


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    costly = list(_find_costly(timeline, thresholds))
    yield from costly
    cited = {i for finding in costly for i in finding.steps}
    for finding in _find_hasty(timeline, thresholds):
        if 2 * len(cited.intersection(finding.steps)) < len(finding.steps):
            yield finding


@remembered
def _busy_calls(timeline: Timeline) -> set[str | None]:
    """Find the model calls that would have been paid for without a poll."""
    return {
        timeline.steps[i].call
        for i in timeline.tool_steps
        if timeline.acts[i].action not in NO_WORK and not is_poll(timeline, i)
    } - {None}


def _context(timeline: Timeline, index: int) -> int:
    call = timeline.call_of[index]
    tokens = None if call is None else timeline.run.calls[call].tokens
    return tokens.context if tokens else 0


def _find_costly(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    """Give one finding for each way of waiting whose needless polls add up in this run."""
    contexts = (call.tokens.context for call in timeline.run.calls if call.tokens)
    sizes = [context for context in contexts if context >= thresholds.min_context]
    if len(sizes) < thresholds.min_polls or sum(sizes) < thresholds.min_resent:
        return
    by_way: dict[str, list[Wait]] = defaultdict(list)
    for wait in waits(timeline):
        large = [i for i in wait.replaced if _context(timeline, i) >= thresholds.min_context]
        by_way[wait.way].append(wait._replace(replaced=large))
    busy = _busy_calls(timeline) if by_way else set()
    for way, found in by_way.items():
        replaced = sorted(i for wait in found for i in wait.replaced if timeline.steps[i].call not in busy)
        sent = list({timeline.call_of[i]: _context(timeline, i) for i in replaced}.values())
        if len(sent) >= thresholds.min_polls and sum(sent) >= thresholds.min_resent:
            found = [wait for wait in found if wait.replaced]
            yield _costly_finding(timeline, way, found, replaced, int(median(sent)))


def _costly_finding(
    timeline: Timeline, way: str, found: list[Wait], replaced: list[int], context: int
) -> Finding[Facts]:
    longest = max(found, key=lambda wait: len(wait.polls)).polls[-1]
    polls = sorted(i for wait in found for i in wait.polls)
    facts = Facts(
        call=label(timeline, longest),
        shape=way,
        in_shell=bool(timeline.acts[longest].command),
        polls=len(polls),
        idle=0,
        answer="",
        replaced=len(replaced),
        context=context,
        seconds=sum(wait.seconds for wait in found),
    )
    return Finding(
        subject=way,
        steps=tuple(polls),
        detail=f"{plural(facts.polls, 'poll')}, of which longer waits would replace {facts.replaced:,}",
        facts=facts,
        # A longer wait would have brought their output all the same.
        claim=Claim(shares=tuple(sorted(replaced + _sleeps_before(timeline, replaced)))),
    )


def _sleeps_before(timeline: Timeline, polls: list[int]) -> list[int]:
    before = map(timeline.previous_call, polls)
    return [i for i in before if timeline.acts[i].action is Action.WAIT and i not in timeline.inherited]


def _find_hasty(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    least = thresholds.min_polls
    groups = [
        polls
        for group in alike(timeline.stretches, partial(way_of, timeline), least)
        if len(polls := [i for i in group if is_poll(timeline, i)]) >= least
    ]
    if not groups:
        return
    busy = _busy_calls(timeline)
    for group in groups:
        for polls in split(group, partial(is_patient, timeline)):
            again = [i for i in _asking_again(timeline, polls) if timeline.steps[i].call not in busy]
            if turns(timeline, again) < min(least, thresholds.min_trickle):
                continue
            learned = dict(_learned(timeline, polls, set(again)))
            idle = [i for i, lines in learned.items() if not lines]
            trickling = _trickling(timeline, polls, learned, thresholds.min_trickle)
            if trickling or turns(timeline, idle) >= least:
                yield _finding(timeline, polls, idle, trickling)


def _asking_again(timeline: Timeline, polls: list[int]) -> Iterator[int]:
    """Give the polls that ask what an earlier one asked. No other can be needless."""
    first: dict[str | None, int] = {}
    return (i for i in polls if first.setdefault(job_of(timeline, i), i) != i)


def _learned(timeline: Timeline, polls: list[int], again: Set[int]) -> Iterator[tuple[int, int]]:
    """Give each poll of `again` that is made while the agent waits, with its number of unseen lines."""
    told: dict[str | None, Counter[str]] = {}
    jobs = {job_of(timeline, i) for i in again}
    for previous, i in pairwise([polls[0], *polls]):
        if (job := job_of(timeline, i)) in jobs and (answer := timeline.answer(i)) is not None:
            lines = _lines(timeline, i, answer)
            if i in again and job in told and not _follows_work(timeline, previous, i):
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
        return any(timeline.acts[i].action not in NO_WORK for i in calls)

    long = (series for series in split(reads, apart) if turns(timeline, series) >= least)
    return {i for series in long for i in series if learned[i]}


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
        shape=way_of(timeline, last) or "",
        in_shell=bool(act.command),
        polls=len(polls),
        idle=len(idle),
        answer=clip(timeline.steps[last].result or "", EXCERPT),
        trickling=len(trickling),
        variants=len({timeline.acts[i].signature for i in polls}),
        answers=len({timeline.answer(i) for i in idle}),
    )
    return Finding(
        subject=facts.shape,
        steps=tuple(polls),
        detail=f"{plural(facts.polls, 'poll')}, of which {learned_little(facts)}",
        facts=facts,
        claim=Claim(steps=tuple(sorted(wasted + _sleeps_before(timeline, wasted)))),
    )


def learned_little(facts: Facts) -> str:
    """Say how many polls were wasted, and in which way."""
    counts = ((facts.idle, "learned nothing"), (facts.trickling, "brought only a line or two"))
    return " and ".join(f"{count:,} {how}" for count, how in counts if count)
