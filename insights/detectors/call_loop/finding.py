"""Find calls, and cycles of calls, that keep getting the same results."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Kind
from insights.detectors.base import Finding
from insights.ledger.claim import Claim
from insights.text.phrases import clip, plural
from insights.timeline.loops import EXCERPT, alike, far_apart, label, split, subject, turns
from insights.timeline.polls import is_patient, is_poll, is_waiting
from insights.timeline.purposes import is_count_asked_for, moves_things_on, shows_image, takes_bearings
from insights.timeline.roles import Role, role_of
from insights.timeline.timeline import Timeline
from insights.timeline.tries import failure_at, has_failed


class Thresholds(Struct, frozen=True):
    min_rounds: Annotated[int, Meta(ge=2, description="Times that a call or cycle must come round")] = 3
    max_cycle: Annotated[int, Meta(ge=1, le=20, description="Calls in the longest cycle")] = 6
    max_between: Annotated[int, Meta(ge=0, description="Other calls between two repeats of one")] = 30


class Facts(Struct, frozen=True):
    calls: tuple[str, ...]  # one round
    rounds: int
    answer: str  # what the first of them was told each time
    changes: bool  # a call in it is meant to change something
    renumbered: bool = False  # an id, a counter or a process number differs from round to round
    duplicates: bool = False  # the first call sends or makes something, and each time got another receipt
    image: bool = False  # the first call's answer is an image
    failing: str = ""  # a call of a cycle that failed in every round
    error: str = ""  # and the line that says why


# The steps at which one call was made with one result.
Repeats = list[int]


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    loops = list(_cycles_with_changes(timeline, thresholds))
    taken = {i for loop in loops for repeats in loop for i in repeats}
    plain = _interleaved(sorted(_repeats(timeline, thresholds, taken)))
    loops += (loop for loop in plain if not _has_effect(timeline, loop))
    for loop in sorted(loops):
        finding = _finding(timeline, loop, thresholds.max_cycle)
        prompt = timeline.request_before(finding.steps[0])
        if not is_count_asked_for(prompt, finding.facts.rounds, makes=finding.facts.duplicates):
            yield finding


def _asked(timeline: Timeline, index: int) -> str | None:
    if timeline.acts[index].action is Action.WAIT or timeline.steps[index].result is None:
        return None
    return timeline.answers.asked(index)


def _repeats(timeline: Timeline, thresholds: Thresholds, taken: set[int]) -> Iterator[Repeats]:
    def apart(earlier: int, later: int) -> bool:
        return (
            far_apart(timeline, thresholds.max_between, earlier, later)
            or (is_poll(timeline, later) and is_patient(timeline, earlier, later))
            or moves_things_on(timeline, earlier, later)
            or takes_bearings(timeline, earlier, later)
        )

    for group in alike(timeline.stretches, partial(_asked, timeline), thresholds.min_rounds):
        by_answer: dict[str, Repeats] = defaultdict(list)
        for i in group:
            if i not in taken and not is_waiting(timeline, i) and (answer := timeline.answer(i)) is not None:
                by_answer[answer].append(i)
        for same in by_answer.values():
            yield from (each for each in split(same, apart) if turns(timeline, each) >= thresholds.min_rounds)


def _interleaved(ordered: list[Repeats]) -> list[list[Repeats]]:
    """Join calls that repeat in turn into one loop."""
    loops: list[list[Repeats]] = []
    end = -1
    for repeats in ordered:
        if repeats[1] > end:
            loops.append([])
        loops[-1].append(repeats)
        end = max(end, repeats[-1])
    return loops


def _has_effect(timeline: Timeline, loop: list[Repeats]) -> bool:
    """Whether the calls do something each time, though they are told the same.

    So it is if another call's answer moves on with every round, or they undo edits that are real.
    """
    acts = [timeline.acts[repeats[0]] for repeats in loop]
    if not all(act.changes or act.action is Action.CALL for act in acts):
        return False
    own = {timeline.acts[i].signature for repeats in loop for i in repeats}
    between: dict[str, list[int]] = defaultdict(list)
    for i in range(loop[0][0], max(repeats[-1] for repeats in loop)):
        if (signature := timeline.acts[i].signature) and signature not in own:
            between[signature].append(i)
    edits = [each for each in between.values() if timeline.acts[each[0]].action is Action.EDIT]
    if len(edits) >= min(len(acts), 2) and all(act.changes for act in acts):
        return True
    gaps = max(max(map(len, loop)) - 1, 2)
    return any(
        len(each) >= gaps and len({_told(timeline, i) for i in each}) >= gaps for each in between.values()
    )


def _told(timeline: Timeline, index: int) -> Hashable:
    """Give a call's answer or, where that is unknown, something that equals no other."""
    answer = timeline.answer(index)
    return index if answer is None else answer


def _cycles_with_changes(timeline: Timeline, thresholds: Thresholds) -> Iterator[list[Repeats]]:
    """Find cycles that hold a change, such as clean, install, build.

    Each change looks like a fresh start, so only the whole cycle shows the loop.
    """
    calls = [
        i
        for i, step in enumerate(timeline.steps)
        if timeline.afresh[i] or (step.kind is Kind.TOOL and timeline.acts[i].action is not Action.PLAN)
    ]
    asked: list[Hashable] = [
        i if timeline.exempt[i] or i in timeline.inherited else timeline.answers.asked(i) or i for i in calls
    ]
    for period in range(2, thresholds.max_cycle + 1):
        again = [n for n in range(period, len(calls)) if asked[n] == asked[n - period]]
        needed = period * (thresholds.min_rounds - 1)
        for streak in _streaks(again, needed):
            if not any(timeline.afresh[calls[n]] for n in range(streak[0] - period + 1, streak[-1] + 1)):
                continue
            same = [n for n in streak if _told_the_same(timeline, calls[n - period], calls[n])]
            for found in _streaks(same, needed):
                start, end = found[0] - period, found[-1] + 1
                yield [calls[start + offset : end : period] for offset in range(period)]
                asked[start:end] = calls[start:end]  # a longer period would find it again


def _streaks(numbers: list[int], least: int) -> Iterator[list[int]]:
    return (streak for streak in split(numbers, lambda a, b: b > a + 1) if len(streak) >= least)


def _told_the_same(timeline: Timeline, earlier: int, later: int) -> bool:
    answer = timeline.answer(later)
    return answer is not None and answer == timeline.answer(earlier) and not timeline.waited(earlier, later)


def _failing(timeline: Timeline, cycle: list[Repeats]) -> tuple[str, str]:
    """Give the last call of a cycle that always fails and says why, and its error. Empty if there is none."""
    for repeats in reversed(cycle):
        if all(has_failed(timeline, i) for i in repeats) and (line := failure_at(timeline, repeats[0]).line):
            return label(timeline, repeats[0]), clip(line, EXCERPT)
    return "", ""


def _finding(timeline: Timeline, loop: list[Repeats], max_cycle: int) -> Finding[Facts]:
    # A call that only joined in for a few rounds of a long loop does not name it.
    rounds = max(map(len, loop))
    main = [repeats for repeats in loop if 2 * len(repeats) >= rounds][:max_cycle]
    first, answers = main[0][0], timeline.answers
    acts = role_of(timeline.steps[first], timeline.acts[first]) is Role.ACTS
    failing, error = _failing(timeline, main) if main[1:] else ("", "")
    facts = Facts(
        calls=tuple(label(timeline, repeats[0]) for repeats in main),
        rounds=min(map(len, main)),
        answer=clip(timeline.steps[first].result or "", EXCERPT),
        changes=any(timeline.acts[repeats[0]].changes for repeats in main),
        renumbered=any(answers.has_counters(each[0]) or answers.number_in(each[0]) for each in main),
        duplicates=acts and answers.has_counters(first) and not has_failed(timeline, first),
        image=shows_image(timeline, first),
        failing=failing,
        error=error,
    )
    what = "One call" if len(main) == 1 else f"A cycle of {len(main)} calls"
    return Finding(
        subject="\n".join(sorted({subject(timeline, repeats[0]) for repeats in main})),
        steps=tuple(sorted(i for repeats in loop for i in repeats)),
        detail=f"{what} made {plural(facts.rounds, 'time')}, with nothing new",
        facts=facts,
        claim=Claim(steps=tuple(sorted(i for repeats in loop for i in repeats[1:]))),
    )
