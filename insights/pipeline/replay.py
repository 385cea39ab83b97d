"""The stage that replays the guard on a stored run. No insight depends on it, so it has a job of its own."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from django.db.models import Q

from ingest import actions, trace
from ingest.jobs import queue
from ingest.jobs.collector import give_memory_back
from ingest.models import Run
from ingest.store import key_of, load, load_prices, writing
from ingest.store.database import batches
from insights.ledger.amounts import total
from insights.ledger.claim import Claim
from insights.ledger.ledger import Ledger, usd
from insights.live.guard import cold_replay, replay, rules
from insights.live.guard.window import WINDOW
from insights.models import ReplayedColdStart, ReplayedTrip
from insights.pipeline import charge, detect, hook_tuning, pacing
from insights.pipeline.layouts import billed_steps, profile_of
from insights.pipeline.runner import OnProgress, run_all, run_here
from insights.pipeline.stage import Attempt, Id, Stage, unread

REPLAYING = "replay"  # the stage's name, the kind of its job, and the task that waits for a run to go quiet


class _Begun(NamedTuple):
    loops: replay.Replay
    cold_starts: list[ReplayedColdStart]


# By run, the replays that this process has stopped part of the way, each with the attempt that began it.
_stopped: dict[Id, tuple[Attempt, _Begun]] = {}


def _version() -> str:
    tripping = [detector.version for detector in rules.TRIPPING]
    code = replay.VERSION, cold_replay.VERSION, tripping, actions.VERSION, detect.VERSION, charge.VERSION
    return key_of(code, hook_tuning.of_servers())


def _waiting(stage: Stage) -> set[Id]:
    """Find the changed runs, but for those that an earlier stage could not even load."""
    deadly = detect.DETECT.records().filter(error__gt="", killed=True).values_list("run", flat=True)
    return set(unread(stage)).difference(deadly)


def _replay(attempt: Attempt, must_stop: Callable[[], bool] = lambda: False) -> None:
    """Store the run's trips and cold starts. Those in steps whose text has expired stay as they were."""
    earlier, begun = _stopped.pop(attempt.id, (None, None))
    priced = []
    if row := Run.objects.filter(id=attempt.id, expired=False).first():
        under_way = begun if begun and earlier == attempt else _begin(row)
        if (trips := under_way.loops.go_on(must_stop)) is None:
            _stopped[attempt.id] = attempt, under_way
            return
        priced = _priced(row, trips) if trips else []
    with writing():
        if attempt.is_current():
            if row:
                row.replayed_trips.filter(step__gte=row.expired_steps).delete()
                ReplayedTrip.objects.bulk_create(priced)
                row.replayed_cold_starts.filter(step__gte=row.expired_steps).delete()
                ReplayedColdStart.objects.bulk_create(under_way.cold_starts)
            attempt.finish()


def _replay_for_a_turn(attempt: Attempt) -> None:
    _replay(attempt, pacing.Turn().is_over)


def _begin(row: Run) -> _Begun:
    stored = load(row)
    inherited = {*stored.inherited, *range(row.expired_steps)}
    cold_starts = [
        ReplayedColdStart(run_id=row.id, **each._asdict())
        for each in cold_replay.cold_starts(stored.run, load_prices())
        if each.step not in inherited
    ]
    loops = replay.Replay(stored.run, inherited, _starters(row), hook_tuning.tuning_of(row))
    return _Begun(loops, cold_starts)


def _priced(row: Run, trips: list[replay.Trip]) -> list[ReplayedTrip]:
    """Price the trips. Each saves only the repeats after it: the run may have needed the rest."""
    profile = profile_of(row)
    ledger = Ledger(profile, billed_steps(row.id), [Claim(steps=tuple(trip.repeats)) for trip in trips])
    saved = [total(receipt.values()) for receipt in ledger.receipts]
    return [
        ReplayedTrip(
            run_id=row.id,
            step=trip.step,
            kind=trip.kind,
            reason=trip.reason,
            repeats=len(trip.repeats),
            saved_usd=usd(amount.usd) if amount.usd > 0 or profile.is_priced else None,
            saved_tokens=round(amount.tokens),
        )
        for trip, amount in zip(trips, saved, strict=True)
    ]


def _starters(row: Run) -> Iterator[trace.Run]:
    """Load the subagents that may have led to this one, the latest first. Some logs call them siblings."""
    own, above = Run.objects.filter(person=row.person_id), [row.parent_key]
    while len(above) < WINDOW and (parent := own.filter(key=above[-1]).exclude(parent_key="").first()):
        above.append(parent.parent_key)
    kin = own.filter(Q(key__in=above) | Q(parent_key=row.parent_key))
    kin = kin.filter(steps__action=actions.Action.DELEGATE, expired=False).exclude(parent_key="")
    if row.started_at:
        kin = kin.filter(started_at__lte=row.started_at)
    for each in kin.exclude(id=row.id).distinct().order_by("-started_at", "id")[:WINDOW]:
        yield load(each).run


REPLAY = Stage(REPLAYING, Run, _version, _replay, _waiting)
_IN_TURNS = replace(REPLAY, work=_replay_for_a_turn)


def replay_soon() -> None:
    queue.enqueue(REPLAYING, key=REPLAYING)


def replay_some(on_progress: OnProgress) -> None:
    """Give a turn to the replays that are due, the shortest first, and book the next.

    While runs grow, that follows a rest. A long replay takes many turns, and is dropped if its run changes.
    """
    turn, held = pacing.Turn(), set(_stopped)
    due = list(set(REPLAY.due()) - pacing.resting(REPLAYING))
    steps = dict(each for runs in batches(due) for each in REPLAY.select(runs, "subject.step_count"))
    for run in _stopped.keys() - steps:
        del _stopped[run]
    for run in sorted(steps, key=steps.__getitem__):
        if suspects := run_here(_IN_TURNS, [run], on_progress):
            run_all(REPLAY, suspects, on_progress)  # to its end, as a child process remembers nothing
        if turn.is_over():
            break
    if held - _stopped.keys():
        give_memory_back()
    if steps:
        queue.schedule(REPLAYING, turn.rested_at(pacing.count_growing(REPLAYING)))
