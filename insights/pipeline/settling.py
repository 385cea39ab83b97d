"""Run the stages in their order."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from django.db.models import F, QuerySet

from ingest.jobs import queue
from ingest.store import places, writing
from insights.detectors import repeated_ask
from insights.models import Insight, Redaction, StageRecord
from insights.pipeline import guarding
from insights.pipeline.arrivals import analyse_again
from insights.pipeline.assemble import ASSEMBLE
from insights.pipeline.charge import CHARGE
from insights.pipeline.compare import comparisons
from insights.pipeline.days import DAYS
from insights.pipeline.detect import DETECT
from insights.pipeline.doubles import MERGES
from insights.pipeline.links import LINKED_KINDS, link_routines
from insights.pipeline.moves import copy_settings, trace_old_merges
from insights.pipeline.planning import PLAN
from insights.pipeline.price import PRICE
from insights.pipeline.profiles import PROFILE
from insights.pipeline.proving import PROVE
from insights.pipeline.publish import PUBLISH
from insights.pipeline.redaction import hide_secrets, wipe_old_bytes
from insights.pipeline.removal import remove_withdrawn
from insights.pipeline.rollups import roll_up
from insights.pipeline.runner import OnProgress, on_all_cores, run_due, run_here

SETTLE = "settle"  # the kind of its job


def settle(on_progress: OnProgress = lambda: None, in_parallel: bool = False) -> None:
    """Do all that is due, but for replaying the guard. `in_parallel` is worth it after a large import."""
    places.upgrade()
    hide_secrets(on_progress)
    for stage in (*MERGES, ASSEMBLE):
        run_due(stage, on_progress)
    remove_withdrawn()
    copy_settings()
    trace_old_merges()
    for stages, in_a_child in (
        ((PRICE, DAYS), None),
        ((PROFILE, DETECT), analyse_again),
        (tuple(comparisons().values()), _compare),
    ):
        if in_parallel and in_a_child:
            on_all_cores(in_a_child, stages[0].due())
        for stage in stages:
            run_due(stage, on_progress)
    roll_up()
    if in_parallel:
        on_all_cores(_charge, CHARGE.due())
    for _ in range(2):  # an insight that inherits "false alarm" as it is published is then charged again
        run_due(CHARGE, on_progress)
        with _publishing():
            run_due(PUBLISH, on_progress)
    run_due(PROVE, on_progress)
    run_due(PLAN, on_progress)
    run_due(PUBLISH, on_progress)  # those that have lost their levers
    guarding.share_known_errors()  # also after a project was deleted, which publishes nothing
    wipe_old_bytes()


def finish_redacting() -> None:
    """Settle, if the store may still hold what today's rules hide."""
    if not Redaction.is_finished():
        settle()


def _compare(projects: Sequence[int]) -> None:
    """Compare these projects' runs, but for grouping their asks: each child would load its own model."""
    for kind, stage in comparisons().items():
        if kind != repeated_ask.DETECTOR.kind:
            run_here(stage, sorted({*projects} & {*stage.due()}))


def _charge(ids: Sequence[int]) -> None:
    run_here(CHARGE, ids)


def settle_soon() -> None:
    queue.enqueue(SETTLE, key=SETTLE)


def refresh(most_runs: int | None = None, insights: Collection[str] | None = None) -> None:
    """Bring the inbox, or these insights, up to date with the findings that there are.

    It is quick: it compares no runs, and leaves to a job whatever may kill the process.
    """
    for _ in range(1 if insights else 2):
        left = run_here(CHARGE, CHARGE.due()[:most_runs])
        with _publishing():
            left += run_here(PUBLISH, list(insights or PUBLISH.due()))
        if left:
            settle_soon()


@contextmanager
def _publishing() -> Iterator[None]:
    """Afterwards, update what follows from the insights that were stale."""
    stale = set(Insight.objects.filter(stale=True).values_list("project", "kind"))
    yield
    for project in {project for project, kind in stale if kind in LINKED_KINDS}:
        link_routines(project)
    if any(kind == guarding.KIND for _, kind in stale):
        guarding.share_known_errors()


def try_again(records: QuerySet[StageRecord]) -> int:
    """Make what was set aside due again. Gives how many there were."""
    with writing():
        records.filter(killed=True).update(open_attempts=1)  # so that it is tried in a child process
        count = records.update(error="", killed=False, requested=F("requested") + 1)
        settle_soon()
    return count
