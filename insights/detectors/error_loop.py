"""Try after try at one thing, failing in the same way.

## Finds
Three or more tries at one command, file or tool, at least half of which fail with the same error. The
arguments may vary, and other calls may come between.

## Costs
Every failed try.

## Stays silent
When a change, a person's prompt, a compaction or a pause of 30 seconds lies between the tries: a test that
is red after each edit is ordinary work. When the error moves on. For a search that finds nothing, a first
look for each of several things, calls that were sent together, and calls that were declined.

## Example
`ssh` is refused with "Permission denied (publickey)". The agent tries `-v`, `-p 22`, `-4` and `-T`, and is
refused each time.

## What to do
Remove the cause that the error names, or write down the call that worked. Tell the agent to stop and report
when the same error comes back.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Outcome
from insights.detectors.base import Claim, Detector, Finding, Theme, Wording
from insights.detectors.failures import Failure, Fault, failure_of, is_red
from insights.detectors.loops import EXCERPT, alike, far_apart, label, longest, recurrence, split, turns
from insights.detectors.masking import masked
from insights.detectors.polls import is_poll
from insights.detectors.recovery import recover
from insights.detectors.text import clip, code, plural
from insights.detectors.timeline import Timeline

# Steps after a loop in which a call that works is taken for its way out.
_WAY_OUT = 12
_EXIT_LINE = re.compile(
    r"\A\W{0,4}(?:\w+ ){0,2}exit(?:ed with)?[ _](?:code|status):? -?\d+\W*", re.IGNORECASE
)
_ABSENT = re.compile(r"not found|does not exist|no such|\b404\b", re.IGNORECASE)
_COMPLAINT = re.compile(r"(?:error|fail|fatal|exception|panic)(?!\w*:? *$)", re.IGNORECASE)
_TAG = re.compile(r"</?\w{0,20}error>")


class Thresholds(Struct, frozen=True):
    min_tries: Annotated[int, Meta(ge=2, description="Tries at one thing")] = 3
    max_between: Annotated[int, Meta(ge=0, description="Other calls between two tries")] = 15


class Facts(Struct, frozen=True):
    thing: str  # the command without its arguments, the tool, or the action and its file
    call: str  # the first try that failed this way
    error: str  # the line that says what went wrong; empty if there was no output
    fault: Fault
    name: str  # what was missing or refused, where the fault has a name
    red: bool  # a test, build or lint found fault with the code
    tries: int
    failed: int  # in this way
    variants: int  # different calls among those
    worked: str = ""  # the call that then succeeded
    first: tuple[str, ...] = ()  # what had to be done before it


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    apart = partial(far_apart, timeline, thresholds.max_between)
    for group in alike(timeline, partial(_thing, timeline), thresholds.min_tries):
        if sum(_failed(timeline, i) for i in group) > 1:
            for tries in split([i for i in group if not is_poll(timeline, i)], apart):
                yield from _loops(timeline, tries, thresholds.min_tries)


def _thing(timeline: Timeline, index: int) -> str | None:
    act = timeline.acts[index]
    if act.signature is None:
        return None
    if act.action in (Action.READ, Action.EDIT):
        return f"{act.action} {act.target}"
    if act.action in (Action.RUN, Action.CALL, Action.UNKNOWN):
        return act.shape
    return act.command.partition(" ")[0] or timeline.steps[index].tool


def _failed(timeline: Timeline, index: int) -> bool:
    return timeline.steps[index].outcome is Outcome.ERROR


def _said(timeline: Timeline, index: int) -> str:
    return _TAG.sub("", _EXIT_LINE.sub("", timeline.steps[index].result or "")).strip()


def _failure(timeline: Timeline, index: int) -> Failure | None:
    path = next(iter(timeline.acts[index].paths), "")
    return failure_of(timeline.steps[index].result or "", path, timeline.run.cwd)


def _way(timeline: Timeline, index: int) -> Hashable:
    """Equal for two tries that failed in the same way. None if this one did not fail, or it is not known how."""
    act = timeline.acts[index]
    if not _failed(timeline, index) or timeline.steps[index].result is None:
        return None
    if not (said := _said(timeline, index)):
        return act.signature if act.action is Action.RUN else None
    failure = _failure(timeline, index)
    if failure and failure.fault is not Fault.OTHER:
        # Guessing at flags is one mistake, whichever flag is refused.
        return failure.fault if failure.fault is Fault.FLAG else failure.fingerprint
    text = masked(failure.line if failure else said)
    if act.action is not Action.EDIT and (act.action is Action.SEARCH or _ABSENT.search(text)):
        if act.target.partition(" ")[0] not in text or act.action is Action.CALL:
            return text, act.signature  # "not found" of another thing is another answer
    return text


def _loops(timeline: Timeline, tries: list[int], least: int) -> Iterator[Finding[Facts]]:
    by_way: dict[Hashable, list[int]] = defaultdict(list)
    for n, i in enumerate(tries):
        if (way := _way(timeline, i)) is not None:
            by_way[way].append(n)
    taken: set[int] = set()
    for same in sorted((chain for each in by_way.values() for chain in _chains(each)), key=len, reverse=True):
        if turns(timeline, (tries[n] for n in same)) < 2 or not taken.isdisjoint(same):
            continue
        start, end = same[0], same[-1] + 1
        while end - start < 2 * len(same) and start and _failed(timeline, tries[start - 1]):
            start -= 1
        while end - start < 2 * len(same) and end < len(tries) and _failed(timeline, tries[end - 1]):
            end += 1
        span = [n for n in range(start, end) if n not in taken]
        if turns(timeline, (tries[n] for n in span)) >= least:
            taken.update(span)
            yield _finding(timeline, [tries[n] for n in span], [tries[n] for n in same])


def _chains(positions: list[int]) -> Iterator[list[int]]:
    """The positions, cut wherever they would no longer be half of the tries that they span."""
    chain: list[int] = []
    for n in positions:
        if chain and n - chain[0] + 1 > 2 * (len(chain) + 1):
            yield chain
            chain = []
        chain.append(n)
    yield chain


def _error_line(said: str) -> str:
    lines = said.splitlines() or [""]
    ordered = lines[::-1] if "Traceback (most" in said else lines
    return next((line for line in ordered if _COMPLAINT.search(line[:EXCERPT])), ordered[0])


def _finding(timeline: Timeline, tries: list[int], same: list[int]) -> Finding[Facts]:
    last, said = same[-1], _said(timeline, same[-1])
    failure = _failure(timeline, last) or Failure(Fault.OTHER, "", _error_line(said))
    after = range(last + 1, min(last + _WAY_OUT + 1, len(timeline.steps)))
    later = [i for i in after if timeline.acts[i].signature and timeline.steps[i].outcome is Outcome.OK]
    recovery = recover(timeline, last, failure, later)
    facts = Facts(
        thing=clip(_thing(timeline, last) or "", EXCERPT),
        call=label(timeline, same[0]),
        error=clip(failure.line, EXCERPT),
        fault=failure.fault,
        name="" if failure.fault is Fault.OTHER else failure.name,
        red=is_red(said),
        tries=len(tries),
        failed=len(same),
        variants=len({timeline.acts[i].signature for i in same}),
        worked=label(timeline, recovery.step) if recovery else "",
        first=tuple(label(timeline, i) for i in recovery.first) if recovery else (),
    )
    cause = failure.fault if failure.fault is Fault.FLAG else failure.name or masked(facts.error)
    return Finding(
        subject=f"{masked(facts.thing)}\n{cause}",
        steps=tuple(tries),
        detail=f"{facts.failed:,} of {plural(facts.tries, 'try', 'tries')} failed in the same way",
        facts=facts,
        claim=Claim(steps=tuple(i for i in tries if _failed(timeline, i))),
    )


def advise(facts: Facts) -> str:
    """The way out where one was seen, and otherwise what the error calls for."""
    thing, name = code(facts.thing), code(facts.name)
    if facts.worked:
        before = f", after {' and '.join(map(code, facts.first))}" if facts.first else ""
        return f"What worked in the end was {code(facts.worked, EXCERPT)}{before}. Tell the agent to start there."
    match facts.fault:
        case Fault.COMMAND | Fault.MODULE:
            return f"Install {name} where the agent works, or tell it what to use instead."
        case Fault.PATH:
            return f"Tell the agent that {name} does not exist, and to list the folder before it tries a path again."
        case Fault.FLAG | Fault.TASK:
            return f"Write down how {thing} is called here: it does not take {name}."
    if facts.red:
        return f"Tell the agent to run {thing} again only after a change: until then it will fail as before."
    return f"Remove the cause of this error, or tell the agent to stop and report it when {thing} fails so twice."


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = longest(runs).facts
    solved = [finding.facts for run in runs for finding in run if finding.facts.worked]
    how = f"with {code(facts.error, EXCERPT)}" if facts.error else "with no output"
    call = code(facts.call, 120)
    tried = f"in {facts.variants:,} forms, starting with {call}" if facts.variants > 1 else f"as {call}"
    tried = "" if facts.call == facts.thing and facts.variants == 1 else f", {tried}"
    return Wording(
        f"{code(facts.thing, 60)} keeps failing {f'with {code(facts.error, 60)}' if facts.error else how}",
        f"The agent tried {code(facts.thing)} {plural(facts.tries, 'time')}{tried}. "
        f"{'Every try' if facts.failed == facts.tries else f'{facts.failed:,} of the tries'} failed {how}."
        + recurrence(runs),
        advise(solved[-1] if solved else facts),
    )


DETECTOR = Detector(
    kind="error-loop",
    theme=Theme.STUCK,
    version=1,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
)
