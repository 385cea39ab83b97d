"""Find the polls that a longer wait would replace, however patient each of them is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ingest.actions import Action
from ingest.actions.vocabulary import WAITS_FOR
from ingest.formats.shared.values import dig, string
from ingest.lazy import lazy
from ingest.trace import Kind, Outcome
from insights.detectors.busy_poll.ways import TERMINAL, job_of, way_of
from insights.timeline.loops import lines_of
from insights.timeline.polls import is_poll
from insights.timeline.timeline import Timeline
from insights.timeline.under_way import is_under_way

# Seconds. Codex allows no more for a poll of a command, and a longer wait outlasts a five-minute cache.
LONGEST_WAIT = 300
# Unseen lines up to which an answer is progress. With more, the agent may be reading and not waiting.
_PROGRESS_LINES = 10
# The wait ended early, because it had something to tell.
_WOKEN = lazy(r'"timed_out": ?false')
_WORDS = (Kind.REPLY, Kind.THOUGHT)
NO_WORK = (Action.WAIT, Action.PLAN)


class Wait(NamedTuple):
    """Polls of one job, with no other work between."""

    way: str
    polls: list[int]
    replaced: list[int]  # those that longer waits would have made needless
    seconds: float


def waits(timeline: Timeline) -> Iterator[Wait]:
    """Find each wait in which a poll could have been saved."""
    for series in _series(timeline):
        for way, polls in _jobs(timeline, series):
            lengths = _lengths(timeline, polls)
            if replaced := list(_replaced(timeline, way, polls, lengths)):
                yield Wait(way, polls, replaced, sum(lengths))


def _jobs(timeline: Timeline, series: list[int]) -> list[tuple[str, list[int]]]:
    """Split a series by what is polled. Two sessions are two jobs, even if they run the same program.

    A `wait` for a script names no session. It goes with the one that was polled last, or else with the next.
    """
    jobs: dict[tuple[str, str | None, int], list[int]] = defaultdict(list)
    sessions: dict[str | None, dict[str, int]] = defaultdict(dict)  # of each work, numbered from 0
    latest: dict[str | None, int] = {}
    for i in series:
        if way := way_of(timeline, i):
            arguments = timeline.steps[i].arguments
            work = string(dig(arguments, WAITS_FOR)) or job_of(timeline, i)
            if (session := dig(arguments, "session_id")) is not None:
                latest[work] = sessions[work].setdefault(str(session), len(sessions[work]))
            jobs[way, work, latest.get(work, 0)].append(i)
    return [(way, polls) for (way, _, _), polls in jobs.items()]


def _series(timeline: Timeline) -> Iterator[list[int]]:
    """Group polls that have only sleeps, bookkeeping and the agent's own words between them."""
    steps = (
        i
        for i, (step, act) in enumerate(zip(timeline.steps, timeline.acts, strict=True))
        if step.kind not in _WORDS and act.action not in NO_WORK
    )
    rows = (list(row) for polling, row in groupby(steps, lambda i: _only_asks(timeline, i)) if polling)
    return (row for row in rows if len(row) > 1)


def _only_asks(timeline: Timeline, index: int) -> bool:
    step = timeline.steps[index]
    if step.kind is not Kind.TOOL or index in timeline.inherited or not is_poll(timeline, index):
        return False
    return step.outcome is not Outcome.DECLINED and dig(step.arguments, "terminate") is not True


def _lengths(timeline: Timeline, polls: Sequence[int]) -> list[float]:
    """Give the seconds from each answer to the next: by the clock, or else by the pauses that were made."""
    lengths, ended = [], None
    for i in polls:
        step, before = timeline.steps[i], timeline.acts[timeline.previous_call(i)]
        end = None if step.at is None else step.at + (step.seconds or 0)
        if end is not None and ended is not None:
            lengths.append(max(end - ended, 0))
        else:
            own = timeline.acts[i].pause if step.seconds is None else step.seconds
            lengths.append(own + (before.pause if before.action is Action.WAIT else 0))
        ended = end
    return lengths


def _replaced(timeline: Timeline, way: str, polls: list[int], lengths: list[float]) -> Iterator[int]:
    """Give each poll whose wait could have run on to the next one's answer. The last is never one."""
    waited, seen = 0.0, set[str]()
    for i, length, following in zip(polls, lengths, lengths[1:], strict=False):
        waited += length
        # A command's output is kept for the next poll, so none of it is a reason to return early.
        if (way == TERMINAL or _is_progress(timeline, i, seen)) and waited + following <= LONGEST_WAIT:
            yield i
        else:
            waited = 0


def _is_progress(timeline: Timeline, index: int, seen: set[str]) -> bool:
    """Whether an answer says little but that the work goes on. Its lines are added to `seen`."""
    answer, result = timeline.answer(index), timeline.steps[index].result or ""
    if answer is None or _WOKEN.search(result):
        return False
    unseen = lines_of(answer) - seen
    seen |= unseen
    return len(unseen) <= _PROGRESS_LINES or is_under_way(result)
