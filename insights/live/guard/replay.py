"""What the hook would have done in a recorded run."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from ingest.trace import Author, Kind, Outcome, Run
from insights.live.guard import rules, suspicion
from insights.live.guard.window import WINDOW, Call, bounded

VERSION = 2  # raise it when the guard trips elsewhere than before: stored runs are then replayed again


class Trip(NamedTuple):
    step: int
    kind: str
    reason: str
    repeats: list[int]  # the later steps that went on with the loop


def replay(run: Run, inherited: Set[int] = frozenset()) -> list[Trip]:
    """One trip for each loop. `inherited` steps are history for which another run answers."""
    trips: list[Trip] = []
    for number, calls in windows(run):
        loop = rules.trip(calls, run.cwd, suspicion.possible_loops(calls))
        if loop is None or number in inherited:
            continue
        if loop.is_new or not trips:
            trips.append(Trip(number, loop.kind, loop.reason, []))
        else:
            trips[-1].repeats.append(number)
    return trips


def windows(run: Run) -> Iterator[tuple[int, list[Call]]]:
    """Each step that a hook hears of, and the calls that it then remembers."""
    calls: list[Call] = []
    for number, step in enumerate(run.steps):
        if step.kind is Kind.COMPACTION or (step.kind is Kind.PROMPT and step.author is not Author.HARNESS):
            calls = []
        elif step.kind is Kind.TOOL and step.outcome is not Outcome.DECLINED:
            call = bounded(step.tool, step.arguments, step.result, step.outcome.value, step.seconds)
            call.turn = step.call or step.key
            calls = [*calls[1 - WINDOW :], call]
            yield number, calls
