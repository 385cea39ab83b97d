"""Lay a stored run out, and load its profile."""

from typing import NamedTuple

from msgspec import Struct

from ingest import actions
from ingest.models import Run
from ingest.store import Stored, load, load_prices
from ingest.store.database import execute
from ingest.store.load import load_billed
from insights.ledger import sizing, work
from insights.ledger.ledger import BilledStep
from insights.ledger.profile import Profile
from insights.ledger.segments import Layout, Origin
from insights.ledger.sizing import layout_of
from insights.ledger.work import Work, work_of
from insights.ledger.work.subagents import Start, starts_in
from insights.pipeline.signals import decoded
from insights.timeline.timeline import Timeline

VERSION = (sizing.VERSION, work.VERSION, actions.VERSION)
_STEPS = "SELECT kind, call, at FROM ingest_step WHERE run_id = %s ORDER BY number"
_SIZES = (
    "SELECT text_tokens, result_tokens FROM ingest_step WHERE run_id = %s AND number < %s ORDER BY number"
)


class LaidOut(Struct):
    """What a `StoredLayout` holds: all of a profile that needs the run's text."""

    version: tuple[int, ...]
    layout: Layout
    work: list[Work]  # of each model call
    starts: list[Start]


class Extent(NamedTuple):
    """How far a run's stored layout and sums reach. The fields are those of `StoredLayout`."""

    revision: int
    steps: int
    summed_steps: int
    summed_calls: int


def extent_of(run_id: int) -> Extent | None:
    sql = f"SELECT {', '.join(Extent._fields)} FROM insights_storedlayout WHERE run_id = %s AND steps >= 0"
    return next(map(Extent._make, execute(sql, run_id)), None)


class Packed(NamedTuple):
    """A run's stored layout. It changes once a new step, price or copied call has been profiled."""

    revision: int
    steps: int | None
    data: bytes
    bill: bytes
    by_step: bytes | None

    def fits(self, row: Run) -> bool:
        """Whether it is of this run's first steps, or of all."""
        return self.steps is not None and self.steps <= row.step_count and not row.expired


def packed_layout(run_id: int) -> Packed | None:
    sql = f"SELECT {', '.join(Packed._fields)} FROM insights_storedlayout WHERE run_id = %s"
    return next(map(Packed._make, execute(sql, run_id)), None)


def timeline_of(stored: Stored) -> Timeline:
    row = stored.row
    expired = execute(_SIZES, row.id, row.expired_steps) if row.expired_steps else ()
    sizes = [*expired, *stored.sizes[len(expired) :]]
    timeline = Timeline(stored.run, None, stored.inherited, stored.inherited_calls, sizes)
    timeline.acts = stored.acts
    return timeline


def since_resumed(row: Run, timeline: Timeline) -> Timeline:
    """Make what has expired of a resumed run mere context, as copied history is."""
    if not row.resumed_step:
        return timeline
    steps = {*timeline.inherited, *range(row.resumed_step)}
    calls = {*timeline.inherited_calls, *range(row.resumed_call or 0)}
    later = Timeline(timeline.run, timeline.rates, steps, calls, timeline.known_sizes)
    later.acts = timeline.acts
    return later


def laid_out(row: Run, timeline: Timeline | None = None) -> LaidOut:
    """Give a run's stored layout or, if that is out of date, a new one. `timeline` is the run, if at hand.

    A run whose text has expired keeps its sizes, and loses its commands and files. If it goes on, its earlier
    calls keep the work that their text told.
    """
    stored = execute("SELECT revision, data FROM insights_storedlayout WHERE run_id = %s", row.id)
    if stored and (stored[0][0] == row.revision or row.expired) and (laid := decoded(stored[0][1], LaidOut)):
        if row.expired:
            for segment in laid.layout.context:
                segment.origin = Origin(segment.origin.source, segment.origin.part, segment.origin.server)
        if row.expired or laid.version == VERSION:
            return laid
    timeline = timeline or timeline_of(load(row))
    laid = LaidOut(VERSION, layout_of(timeline), work_of(timeline), starts_in(timeline))
    if row.resumed_call and stored and (before := decoded(stored[0][1], LaidOut)):
        known = min(row.resumed_call, len(before.work))
        laid.work[:known] = before.work[:known]
        earlier = [start for start in before.starts if start.call < known]
        laid.starts = earlier + [start for start in laid.starts if start.call >= known]
    return laid


def profile_of(row: Run, layout: Layout | None = None, timeline: Timeline | None = None) -> Profile:
    """Price a run's layout by today's prices."""
    if layout and timeline:
        return Profile(layout, row.agent, timeline.run.calls, load_prices(), timeline.inherited_calls)
    layout = layout or laid_out(row).layout
    calls, copied = load_billed(row.id)
    return Profile(layout, row.agent, calls, load_prices(), copied)


class Profiled(NamedTuple):
    """A run as it was last profiled, without the steps and model calls that it has gained since."""

    steps: int
    laid: LaidOut
    profile: Profile


def as_profiled(row: Run, packed: Packed | None) -> Profiled | None:
    """Price a run's stored layout as it is. None if it does not fit the run."""
    if packed is None or packed.steps is None or not packed.fits(row):
        return None
    laid, (calls, inherited) = decoded(packed.data, LaidOut), load_billed(row.id)
    if laid is None or laid.version != VERSION or len(calls) < len(laid.work):
        return None
    known = len(laid.work)
    copied = {call for call in inherited if call < known}
    return Profiled(packed.steps, laid, Profile(laid.layout, row.agent, calls[:known], load_prices(), copied))


def billed_steps(run_id: int) -> list[BilledStep]:
    return [BilledStep(*row) for row in execute(_STEPS, run_id)]
