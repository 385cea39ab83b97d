"""The stage that replays the guard on a stored run. No insight depends on it, so it has a job of its own."""

from collections.abc import Iterator

from django.db.models import Q

from ingest import actions, trace
from ingest.models import Run
from ingest.store import Stored, key_of, load, writing
from insights.ledger.amounts import total
from insights.ledger.claim import Claim
from insights.ledger.ledger import Ledger, usd
from insights.live.guard import replay, rules
from insights.live.guard.window import WINDOW
from insights.models import ReplayedTrip
from insights.pipeline import charge, detect
from insights.pipeline.layouts import billed_steps, profile_of
from insights.pipeline.stage import Attempt, Id, Stage, unread


def _version() -> str:
    tripping = [detector.version for detector in rules.TRIPPING]
    return key_of(replay.VERSION, tripping, actions.VERSION, detect.VERSION, charge.VERSION)


def _waiting(stage: Stage) -> set[Id]:
    """Find the changed runs, but for those that an earlier stage could not even load."""
    deadly = detect.DETECT.records().filter(error__gt="", killed=True).values_list("run", flat=True)
    return set(unread(stage)).difference(deadly)


def _replay(attempt: Attempt) -> None:
    """Store the run's trips. Those in steps whose text has expired stay as they were."""
    row = Run.objects.filter(id=attempt.id, expired=False).first()
    trips = _trips(load(row)) if row else []
    with writing():
        if attempt.is_current():
            if row:
                row.replayed_trips.filter(step__gte=row.expired_steps).delete()
                ReplayedTrip.objects.bulk_create(trips)
            attempt.finish()


def _trips(stored: Stored) -> list[ReplayedTrip]:
    """Find and price the trips. Each saves only the repeats after it: the run may have needed the rest."""
    context = {*stored.inherited, *range(stored.row.expired_steps)}
    if not (trips := replay.replay(stored.run, context, _starters(stored.row))):
        return []
    profile = profile_of(stored.row)
    ledger = Ledger(
        profile, billed_steps(stored.row.id), [Claim(steps=tuple(trip.repeats)) for trip in trips]
    )
    saved = [total(receipt.values()) for receipt in ledger.receipts]
    return [
        ReplayedTrip(
            run_id=stored.row.id,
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
    """Load the subagents that may have started this one, the latest first. Some logs call them siblings."""
    kin = Run.objects.filter(Q(key=row.parent_key) | Q(parent_key=row.parent_key), person=row.person_id)
    kin = kin.filter(steps__action=actions.Action.DELEGATE, expired=False).exclude(parent_key="")
    if row.started_at:
        kin = kin.filter(started_at__lte=row.started_at)
    for each in kin.exclude(id=row.id).distinct().order_by("-started_at", "id")[:WINDOW]:
        yield load(each).run


REPLAY = Stage("replay", Run, _version, _replay, _waiting)
