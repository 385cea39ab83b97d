"""The stage that gives each of a run's dollars its place, and stores the layout and its sums."""

from ingest.models import Run
from ingest.store import key_of, stale_days, writing
from ingest.store.database import execute, insert, pack
from insights.ledger.by_step import by_step
from insights.ledger.profile import Profile
from insights.models import CallSpend, ContextSpend, StoredLayout, SubagentStart
from insights.pipeline import layouts, stored_steps
from insights.pipeline.compare import request_comparisons
from insights.pipeline.layouts import laid_out, profile_of
from insights.pipeline.spend_rows import SpendRows
from insights.pipeline.stage import Attempt, Stage, unread
from insights.pipeline.stored_bills import pack_bill
from insights.pipeline.work import COMPLETE_WORK, write_starts
from insights.replay import bills
from insights.timeline.timeline import Timeline

VERSION = 1  # raise it when the same run is summed otherwise
_LAYOUT = ("run_id", "revision", "data", "bill", "by_step", "steps", "summed_steps", "summed_calls")


def _version() -> str:
    return key_of(VERSION, layouts.VERSION, bills.VERSION)


def profile(attempt: Attempt, row: Run | None = None, timeline: Timeline | None = None) -> None:
    """Profile a run. `row` and `timeline` are that run, if it is in memory already."""
    if row is None or row.revision != attempt.revision:
        row, timeline = Run.objects.filter(id=attempt.id).first(), None
    if row is None:
        return
    laid = laid_out(row, timeline)
    priced = profile_of(row, laid.layout, timeline)
    rows, data, bill = SpendRows(row, priced, laid.work), pack(laid), pack_bill(_bill(row, priced))
    is_very_long = row.step_count >= stored_steps.FEWEST_STEPS
    costs = stored_steps.pack_steps(by_step(priced)) if is_very_long else None
    with writing():
        if attempt.may_write(row):
            if execute("SELECT 1 FROM insights_storedlayout WHERE run_id = %s", row.id):
                StoredLayout.objects.filter(run=row.id).delete()
                _forget_sums(row.id)
            execute("UPDATE insights_finding SET charged = FALSE WHERE run_id = %s AND charged", row.id)
            steps, calls = len(timeline.steps) if timeline else row.step_count, len(priced.calls)
            insert(StoredLayout, _LAYOUT, [(row.id, row.revision, data, bill, costs, steps, steps, calls)])
            add_sums(rows)
            write_starts(row.id, laid.starts, laid.work)
            request_comparisons(row.project_id, [COMPLETE_WORK.name])
            attempt.finish()


def add_sums(rows: SpendRows) -> None:
    """Add to a run's sums. Call it while `writing`."""
    rows.write()
    stale_days.mark([rows.run_id])


def _bill(row: Run, priced: Profile) -> bills.Bill:
    start = row.started_at.timestamp() if row.started_at else None
    calls = priced.model_calls
    return bills.bill_of(
        priced.layout, row.agent, bool(row.parent_key), calls, priced.sent, priced.inherited, start
    )


def sum_again(run_id: int) -> None:
    """Have a run's sums made anew, as its prices or days have changed. Call it while `writing`."""
    _forget_sums(run_id)
    PROFILE.request([run_id])


def _forget_sums(run_id: int) -> None:
    stale_days.mark([run_id])
    for model in (CallSpend, ContextSpend, SubagentStart):
        model.objects.filter(run=run_id).delete()


PROFILE = Stage("profile", Run, _version, profile, unread)
