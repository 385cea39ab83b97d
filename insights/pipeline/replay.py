"""Replay the guard on stored runs. No insight depends on it, so it is a job of its own, after analysis."""

from django.db.models import QuerySet

from ingest.models import Run
from ingest.store import Stored, load, load_prices, writing
from insights.ledger.claim import Claim
from insights.ledger.ledger import Ledger, total, usd
from insights.live.guard.replay import replay
from insights.models import Analysis, ReplayedTrip
from insights.pipeline.bill import bill_of
from insights.pipeline.faults import passing_over


def unreplayed() -> QuerySet[Analysis]:
    return Analysis.objects.filter(replayed=False)


def replay_due(most: int | None = None) -> None:
    for run_id in list(unreplayed().values_list("run", flat=True)[:most]):
        if row := Run.objects.filter(id=run_id).first():
            trips: list[ReplayedTrip] = []
            with passing_over(run_id):
                trips = _trips(load(row))
            with writing():
                unchanged = unreplayed().filter(run=run_id, run__revision=row.revision)
                if unchanged.update(replayed=True) and not row.expired:
                    row.replayed_trips.all().delete()
                    ReplayedTrip.objects.bulk_create(trips)


def _trips(stored: Stored) -> list[ReplayedTrip]:
    """A trip could have saved the repeats that followed it, and no more: the run may have needed the rest."""
    if not (trips := replay(stored.run, stored.inherited)):
        return []
    bill = bill_of(stored.row.id, load_prices())
    ledger = Ledger(bill.calls, bill.lines, [Claim(steps=tuple(trip.repeats)) for trip in trips])
    saved = [total(receipt.values()) for receipt in ledger.receipts]
    return [
        ReplayedTrip(
            run_id=stored.row.id,
            step=trip.step,
            kind=trip.kind,
            reason=trip.reason,
            repeats=len(trip.repeats),
            saved_usd=usd(amount.usd) if amount.usd > 0 or bill.priced else None,
            saved_tokens=round(amount.tokens),
        )
        for trip, amount in zip(trips, saved, strict=True)
    ]
