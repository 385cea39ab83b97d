"""Find tries at one thing that fail alike, with the call that then worked, and cascades of failures."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from itertools import takewhile
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.lazy import lazy
from ingest.trace import Kind
from insights.detectors.base import Finding
from insights.detectors.error_loop.cascades import FEWEST_TOOLS, Cascade, cascades
from insights.ledger.claim import Claim
from insights.text.phrases import clip, plural
from insights.timeline.failures import Fault, is_red
from insights.timeline.loops import EXCERPT, GARBLED, alike, far_apart, is_garbled, label, split, turns
from insights.timeline.masking import masked
from insights.timeline.polls import is_poll
from insights.timeline.purposes import is_refusal_asked_for
from insights.timeline.recovery import Recovery, recover
from insights.timeline.timeline import Timeline
from insights.timeline.tries import cause_of, failure_at, has_failed, has_passed, thing_of, way_of

# Steps after a loop in which a call that works is taken for its way out.
_WAY_OUT = 12
_MOST_TOOLS = 20  # that a finding keeps the names of
_FAIR_RETRIES = 3  # about what clients' own retry policies allow
_NO_SUCH = lazy(r"not found|does not exist|no such|(?:unknown|no) (?:task|todo|item)", re.I)
_OUTAGE = lazy(
    r"(service|temporarily) unavailable|bad gateway|gateway time-?out|too many requests|try again later", re.I
)


class Thresholds(Struct, frozen=True):
    min_tries: Annotated[int, Meta(ge=2, description="Tries at one thing")] = 3
    max_between: Annotated[int, Meta(ge=0, description="Other calls between two tries")] = 100
    min_cascade: Annotated[
        int, Meta(ge=FEWEST_TOOLS, description="Calls of different tools that fail in a row with one cause")
    ] = 5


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
    tools: tuple[str, ...] = ()  # where one cause failed many: those tools, commonest first
    lost_task: bool = False  # a to-do call names a task that is not on the list


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    taken: set[int] = set()
    for cascade in cascades(timeline, thresholds.min_cascade, thresholds.max_between):
        taken.update(cascade.steps)
        # A check asks each thing once. One that keeps asking is stuck after all.
        is_check = len({timeline.acts[i].signature for i in cascade.steps}) == len(cascade.steps)
        if not (is_check and is_refusal_asked_for(timeline.request_before(cascade.steps[0]), cascade.error)):
            yield _cascade_finding(timeline, cascade)
    apart = partial(far_apart, timeline, thresholds.max_between)
    fails_twice = partial(_fails_twice, timeline)
    stretches = filter(fails_twice, timeline.stretches)
    for group in alike(stretches, partial(thing_of, timeline), thresholds.min_tries - 1):
        if fails_twice(group):
            for near in split([i for i in group if i not in taken and not is_poll(timeline, i)], apart):
                for tries in filter(fails_twice, _until_it_passes(timeline, near)):
                    yield from _loops(timeline, tries, thresholds.min_tries)


def _fails_twice(timeline: Timeline, calls: list[int]) -> bool:
    """Whether calls of two responses failed, without which there is no loop."""
    return turns(timeline, filter(timeline.failed.__getitem__, calls)) > 1


def _until_it_passes(timeline: Timeline, calls: list[int]) -> Iterator[list[int]]:
    """Split the tries wherever a call that had failed passes. A later failure is another problem."""
    tries: list[int] = []
    failing: set[str | None] = set()
    for i in calls:
        if has_failed(timeline, i):
            failing.add(timeline.acts[i].signature)
        elif timeline.acts[i].signature in failing:
            if not _is_brief_outage(timeline, tries):
                yield tries
            tries, failing = [], set()
        tries.append(i)
    yield tries


def _is_brief_outage(timeline: Timeline, tries: list[int]) -> bool:
    """Whether these are a few retries of a service that says it will be back, which is sound."""
    failed = [i for i in tries if has_failed(timeline, i)]
    return len(failed) <= _FAIR_RETRIES and all(_OUTAGE.search(failure_at(timeline, i).line) for i in failed)


def _loops(timeline: Timeline, tries: list[int], least: int) -> Iterator[Finding[Facts]]:
    by_way: dict[Hashable, list[int]] = defaultdict(list)
    for n, i in enumerate(tries):
        if (way := way_of(timeline, i)) is not None:
            by_way[way].append(n)
    free = {n for n, i in enumerate(tries) if has_failed(timeline, i)}
    for chain in sorted(
        (chain for each in by_way.values() for chain in _chains(each)), key=len, reverse=True
    ):
        same = [tries[n] for n in chain]
        start, end = chain[0], chain[-1] + 1
        rounds = turns(timeline, same)
        # Two like failures say little: nothing may have gone well between them.
        if rounds < 2 or not free.issuperset(chain if rounds >= least else range(start, end)):
            continue
        # Garbled commands are not tries at one thing, so only those that fail alike make a loop.
        garbled = is_garbled(timeline.acts[same[0]])
        if (garbled and rounds < least) or _moves_on(timeline, tries[start : end + 1], same, least):
            continue
        while not garbled and end - start < 2 * len(chain) and start - 1 in free:
            start -= 1
        while not garbled and end - start < 2 * len(chain) and end in free:
            end += 1
        failed = [tries[n] for n in range(start, end) if n in free]
        recovery = _way_out(timeline, failed, same[-1])
        if turns(timeline, failed) + bool(recovery) >= least:
            free.difference_update(range(start, end))
            yield _finding(timeline, failed, same, recovery)


def _moves_on(timeline: Timeline, tries: list[int], same: list[int], least: int) -> bool:
    """Whether a tool that works for other targets was retried for each of several, and then let be."""
    acts = timeline.acts
    if acts[same[0]].action is not Action.CALL or all(has_failed(timeline, i) for i in tries):
        return False
    counts = Counter(acts[i].signature for i in same)
    return len(counts) > 1 and 1 < max(counts.values()) < least


def _chains(positions: list[int]) -> Iterator[list[int]]:
    """Cut the positions wherever they would no longer be half of the tries that they span."""
    chain: list[int] = []
    for n in positions:
        if chain and n - chain[0] + 1 > 2 * (len(chain) + 1):
            yield chain
            chain = []
        chain.append(n)
    yield chain


def _way_out(timeline: Timeline, failed: list[int], example: int) -> Recovery | None:
    """Find the call that then worked, if it shows what to do differently."""
    steps, acts = timeline.steps, timeline.acts
    after = range(failed[-1] + 1, min(failed[-1] + 1 + _WAY_OUT, len(steps)))
    unaided = takewhile(lambda i: steps[i].kind is not Kind.PROMPT, after)
    later = [i for i in unaided if has_passed(timeline, i)]
    failure = failure_at(timeline, example)
    recovery = recover(timeline, example, failure, later)
    if recovery is None:
        return None
    worked = acts[recovery.step]
    if failure.fault is Fault.OTHER and worked.shape != acts[example].shape:
        return None  # with no named cause, only the same command passing shows anything
    if recovery.first:
        return recovery
    if worked.action in (Action.EDIT, Action.FETCH) or is_garbled(acts[example]):
        return None  # it is about another text or page
    return None if any(acts[i].signature == worked.signature for i in failed) else recovery


def _finding(timeline: Timeline, failed: list[int], same: list[int], way: Recovery | None) -> Finding[Facts]:
    failure = failure_at(timeline, same[-1])
    facts = Facts(
        thing=clip(thing_of(timeline, same[0]) or "", EXCERPT),
        call=label(timeline, same[0]),
        error=clip(failure.line, EXCERPT),
        fault=failure.fault,
        name="" if failure.fault is Fault.OTHER else failure.name,
        red=is_red(timeline.steps[same[-1]].result or ""),
        tries=len(failed) + bool(way),
        failed=len(same),
        variants=len({timeline.acts[i].signature for i in same}),
        worked=label(timeline, way.step) if way else "",
        first=tuple(label(timeline, i) for i in way.first) if way else (),
        lost_task=timeline.acts[same[0]].action is Action.PLAN and bool(_NO_SUCH.search(failure.line)),
    )
    # An edit that is refused for one reason is one problem, whichever file it was for.
    where = Action.EDIT if timeline.acts[same[0]].action is Action.EDIT else masked(facts.thing)
    return Finding(
        subject=GARBLED if facts.thing == GARBLED else f"{where}\n{cause_of(failure)}",
        steps=(*failed, way.step) if way else tuple(failed),
        detail=f"{facts.failed:,} of {plural(facts.tries, 'try', 'tries')} failed in the same way",
        facts=facts,
        claim=Claim(steps=tuple(failed)),
    )


def _cascade_finding(timeline: Timeline, cascade: Cascade) -> Finding[Facts]:
    steps = tuple(cascade.steps)
    facts = Facts(
        thing="",
        call=label(timeline, steps[0]),
        error=clip(cascade.error, EXCERPT),
        fault=Fault.OTHER,
        name="",
        red=False,
        tries=len(steps),
        failed=len(steps),
        variants=len({timeline.acts[i].signature for i in steps}),
        tools=tuple(clip(tool) for tool in cascade.tools[:_MOST_TOOLS]),
    )
    detail = f"{plural(len(steps), 'call')} of {len(cascade.tools):,} tools failed in the same way"
    return Finding(f"many tools\n{cascade.cause}", steps, detail, facts, Claim(steps=steps))
