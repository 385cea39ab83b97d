"""What the hook would have done in a recorded run.

A trip's saving is the cost of its repeats. For forced turns, that supposes that the run ends at the trip.
Agents that have no hook are replayed as Claude Code is.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from typing import NamedTuple

from ingest.trace import Kind, Run, Step
from insights.detectors import echo
from insights.live.guard import marks, protocol, relays, restating, rounds, rules, suspicion
from insights.live.guard.hearing import Heard, hear
from insights.live.guard.tuning import DEFAULTS, Tuning
from insights.live.guard.window import Call
from insights.timeline.notices import is_notice

# Raise the first when the guard trips elsewhere than before: stored runs are then replayed again.
VERSION = (4, *(detector.version for detector in (*rounds.DETECTORS, echo.DETECTOR)))


class Trip(NamedTuple):
    step: int
    kind: str
    reason: str
    repeats: list[int]  # the later steps that went on with the loop


class Replay:
    """A replay that can be stopped after any event, and go on later.

    `inherited` steps are history for which another run answers. `starters` are the subagents that may have
    led to this run, and are read only if it passes its brief on. `tuning` is that of its project.
    """

    def __init__(
        self, run: Run, inherited: Set[int], starters: Iterable[Run], tuning: Tuning = DEFAULTS
    ) -> None:
        self._run, self._inherited, self._events = run, inherited, hear(run)
        self._tuning = tuning
        self._trips = list(_of_relay(run, inherited, starters, tuning))
        self._latest: dict[str, Trip] = {}  # by the kind of event

    def go_on(self, must_stop: Callable[[], bool]) -> list[Trip] | None:
        """Give one trip for each loop, or None if it had to stop first."""
        for heard in self._events:
            if (loop := _loop(heard, self._run, self._tuning)) and heard.step not in self._inherited:
                self._note(heard, loop)
            if must_stop():
                return None
        return sorted(self._trips, key=lambda trip: trip.step)

    def _note(self, heard: Heard, loop: rules.Loop) -> None:
        trip = self._latest.get(heard.kind)
        if loop.is_new or trip is None:
            self._latest[heard.kind] = Trip(heard.step, loop.kind, loop.reason, [])
            self._trips.append(self._latest[heard.kind])
        elif heard.kind == marks.CALL:
            trip.repeats.append(heard.step)
        else:
            whole_round = range((trip.repeats or [trip.step])[-1] + 1, heard.step + 1)
            trip.repeats.extend(i for i in whole_round if self._run.steps[i].kind is not Kind.PROMPT)


def replay(
    run: Run, inherited: Set[int] = frozenset(), starters: Iterable[Run] = (), tuning: Tuning = DEFAULTS
) -> list[Trip]:
    """Replay a run to its end, and give one trip for each loop."""
    return Replay(run, inherited, starters, tuning).go_on(lambda: False) or []


def windows(run: Run) -> Iterator[tuple[int, list[Call]]]:
    """Each call that a hook hears of, and the calls among which it then seeks a loop."""
    return ((heard.step, heard.window()) for heard in hear(run) if heard.kind == marks.CALL)


def _loop(heard: Heard, run: Run, tuning: Tuning) -> rules.Loop | None:
    if heard.kind == marks.CALL:
        calls = heard.window()
        kinds = suspicion.possible_loops(calls, tuning)
        return rules.trip(calls, run.cwd, kinds, tuning) or restating.trip(calls, tuning)
    if marks.may_close_loop(heard.marked, tuning):
        return rounds.trip(heard.calls, heard.marked, run.agent, run.cwd, tuning)
    return None


def _of_relay(run: Run, inherited: Set[int], starters: Iterable[Run], tuning: Tuning) -> Iterator[Trip]:
    """Give the trip of a subagent that passes on a brief which others passed on to it. It has no repeats."""
    if (number := _passes_on(run, tuning, inherited)) is None:
        return
    if relays.is_ignored(run.steps[number].arguments, tuning):
        return
    passed = {
        each.source_id: each.steps[at] for each in starters if (at := _passes_on(each, tuning)) is not None
    }
    subagent, call = run.source_id, run.steps[number]
    for _ in range(relays.fewest_hops(tuning) - 1):
        found = (each for each, earlier in passed.items() if _led_to(earlier, subagent, call, tuning))
        if (starter := next(found, None)) is None:
            return
        subagent, call = starter, passed.pop(starter)
    yield Trip(number, relays.KIND, relays.REASON, [])


def _led_to(earlier: Step, subagent: str, call: Step, tuning: Tuning) -> bool:
    """Whether an earlier hand-over may have given a subagent the brief that it passes on in this call."""
    got, gave = relays.terms_of(earlier.arguments), relays.terms_of(call.arguments)
    return earlier.child in (None, subagent) and relays.is_same_task(got, gave, tuning)


def _passes_on(run: Run, tuning: Tuning, inherited: Set[int] = frozenset()) -> int | None:
    """Find a subagent's first call, if that hands its whole brief on."""
    brief = ""
    for number, step in enumerate(run.steps if run.parent_id else ()):
        if step.kind is Kind.PROMPT and not is_notice(step):
            brief = step.text
        elif step.kind is Kind.TOOL and number not in inherited and relays.has_worked([step.tool]):
            is_same = relays.is_same_task(relays.terms_of(brief), relays.terms_of(step.arguments), tuning)
            return number if step.tool in protocol.DELEGATING and is_same else None
    return None
