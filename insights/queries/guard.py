"""What the guard would have done in the stored runs, and what it has done."""

from datetime import UTC, datetime
from typing import Any, NamedTuple, NotRequired, TypedDict

from django.conf import settings
from django.db.models import Count, F, Q, QuerySet, Sum

from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.live.guard import trip_log
from insights.live.guard.cold_start import DEFAULT_USD
from insights.models import ReplayedColdStart, ReplayedTrip
from insights.pipeline.replay import REPLAY
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.runs import count_runs


class Summary(TypedDict):
    runs: int
    tripped_runs: int
    graded_runs: int  # of those that tripped, as is the next
    passed_runs: int
    saved_usd: float | None  # None where no run that tripped has a price
    saved_tokens: int
    assumed_price: NotRequired[bool]  # only where a run that tripped has calls at an assumed price


class ColdStarts(TypedDict):
    above_usd: float  # what resuming must cost for a warning
    warnings: int
    runs: int
    resume_usd: float  # the sum of what the warnings would have stated, as is the next
    afresh_usd: float
    unpriced: int  # cold starts of which it would have said nothing, since their model has no price


class RecentTrip(NamedTuple):
    at: datetime
    source: str
    kind: str
    reason: str


def trips(chosen: Filter, viewer: Viewer) -> QuerySet[ReplayedTrip]:
    """List the trips in runs that the viewer may open, the largest saving first."""
    largest = F("saved_usd").desc(nulls_last=True)
    rows = visible.replayed_trips(chosen, viewer).select_related("run__project")
    return rows.order_by(largest, "-saved_tokens", "run", "step")


def summary(chosen: Filter, viewer: Viewer) -> Summary:
    """Sum the trips in everybody's runs."""
    in_view = visible.to_count(ReplayedTrip, viewer).filter(visible.of_run(chosen, viewer))
    sums = in_view.aggregate(
        tripped=Count("run", distinct=True),
        graded=Count("run", distinct=True, filter=Q(run__passed__isnull=False)),
        passed=Count("run", distinct=True, filter=Q(run__passed=True)),
        usd=Sum("saved_usd"),
        tokens=Sum("saved_tokens", default=0),
        assumed=Count("run", filter=Q(run__assumed_calls__gt=0)),
    )
    summed = Summary(
        runs=count_runs(chosen, viewer),
        tripped_runs=sums["tripped"],
        graded_runs=sums["graded"],
        passed_runs=sums["passed"],
        saved_usd=usd(sums["usd"]) if sums["tripped"] else 0.0,
        saved_tokens=int(sums["tokens"]),
    )
    if sums["assumed"]:
        summed["assumed_price"] = True
    return summed


def cold_starts(chosen: Filter, viewer: Viewer, above: float = DEFAULT_USD) -> ColdStarts:
    """Sum the warnings of a cold start in everybody's runs."""
    in_view = visible.to_count(ReplayedColdStart, viewer).filter(visible.of_run(chosen, viewer))
    warned = Q(resume_usd__gt=above)
    sums = in_view.aggregate(
        warnings=Count("id", filter=warned),
        runs=Count("run", distinct=True, filter=warned),
        resuming=Sum("resume_usd", filter=warned, default=0),
        afresh=Sum("afresh_usd", filter=warned, default=0),
        unpriced=Count("id", filter=Q(resume_usd=None)),
    )
    return ColdStarts(
        above_usd=above,
        warnings=sums["warnings"],
        runs=sums["runs"],
        resume_usd=usd(sums["resuming"]) or 0.0,
        afresh_usd=usd(sums["afresh"]) or 0.0,
        unpriced=sums["unpriced"],
    )


def warned_cold_starts(chosen: Filter, viewer: Viewer) -> QuerySet[Any]:
    """List a run that the viewer may open once for each warning in it, the dearest first.

    Each also has the warning's `step`, `resume_usd` and `afresh_usd`.
    """
    warned = visible.transcripts(chosen, viewer).filter(replayed_cold_starts__resume_usd__gt=DEFAULT_USD)
    own = {name: F(f"replayed_cold_starts__{name}") for name in ("step", "resume_usd", "afresh_usd")}
    return warned.annotate(**own).select_related("project").order_by("-resume_usd", "id", "step")


def count_unreplayed(viewer: Viewer) -> int:
    return len(REPLAY.due()) if viewer.may_read else 0


def recent_trips(viewer: Viewer, most: int) -> list[RecentTrip]:
    """List the latest trips of the API's breakers, and of the hooks on the server's own machine."""
    sent = visible.live_trips(viewer).order_by("-at")[:most]
    found = [RecentTrip(trip.at, f"API, run {trip.run}", trip.action, trip.reason) for trip in sent]
    if viewer.may_read and viewer.sees_unowned:
        found += (
            RecentTrip(datetime.fromtimestamp(entry.at, UTC), entry.agent, entry.kind, entry.reason)
            for entry in trip_log.entries(settings.DATA_FOLDER / "guard")
        )
    return sorted(found, reverse=True)[:most]
