"""Run the stages in their order."""

import os
from collections.abc import Callable, Collection

from django.db.models import F, QuerySet

from ingest.jobs.processes import Children
from ingest.store import places, writing
from ingest.store.database import update_statistics
from insights.detectors import repeated_ask
from insights.models import Redaction, StageRecord
from insights.pipeline import guarding
from insights.pipeline.arrivals import analyse_again
from insights.pipeline.assemble import assemble_all
from insights.pipeline.charge import CHARGE
from insights.pipeline.compare import comparisons
from insights.pipeline.days import DAYS
from insights.pipeline.detect import DETECT
from insights.pipeline.doubles import MERGES
from insights.pipeline.indexing import INDEX
from insights.pipeline.moves import copy_settings, trace_old_merges
from insights.pipeline.planning import PLAN
from insights.pipeline.price import PRICE
from insights.pipeline.profiles import PROFILE
from insights.pipeline.proving import PROVE
from insights.pipeline.publish import PUBLISH
from insights.pipeline.redaction import hide_secrets, wipe_old_bytes
from insights.pipeline.refreshing import publishing, settle_soon
from insights.pipeline.removal import remove_withdrawn
from insights.pipeline.rollups import ROLL_UP
from insights.pipeline.runner import OnProgress, run_due, share_out
from insights.pipeline.stage import Id, Stage

# Gives the subjects that a stage should leave for later, although they are due.
PutOff = Callable[[Stage], Collection[Id]]


def settle(
    on_progress: OnProgress = lambda: None, children: Children | None = None, put_off: PutOff = lambda _: ()
) -> None:
    """Do all that is due, but for replaying the guard. `children` help after a large import."""

    def do(*stages: Stage) -> None:
        for stage in stages:
            run_due(stage, on_progress, but=put_off(stage))

    places.upgrade()
    hide_secrets(on_progress)
    do(*MERGES)
    assemble_all(on_progress)
    remove_withdrawn()
    copy_settings()
    trace_old_merges()
    do(PRICE, DAYS, INDEX)  # after an upgrade, search should not wait for the long analysis
    share_out(children, PROFILE, work=analyse_again)
    do(PROFILE, DETECT)
    share_out(children, *_comparisons_without_a_model())
    do(*comparisons().values())
    share_out(children, CHARGE)
    for _ in range(2):  # an insight that inherits "false alarm" as it is published is then charged again
        do(CHARGE)
        with publishing():
            do(PUBLISH)
    do(PROVE)
    share_out(children, PLAN)
    do(PLAN, PUBLISH)  # the insights that have lost their levers
    update_statistics()  # for the rollups' sums
    do(ROLL_UP)
    update_statistics()  # for the pages
    guarding.share_knowledge()
    wipe_old_bytes()


def finish_redacting() -> None:
    """Settle, if the store may still hold what today's rules hide."""
    if not Redaction.is_finished():
        settle()


def _comparisons_without_a_model() -> list[Stage]:
    """List the comparisons that child processes may do. Each would load an embedding model of its own."""
    asks = repeated_ask.DETECTOR.kind if os.environ.get("WHEELSPIN_EMBEDDING_MODEL") else None
    return [stage for kind, stage in comparisons().items() if kind != asks]


def try_again(records: QuerySet[StageRecord]) -> int:
    """Make what was set aside due again. Gives how many there were."""
    with writing():
        records.filter(killed=True).update(open_attempts=1)  # so that it is tried in a child process
        count = records.update(error="", killed=False, requested=F("requested") + 1)
        settle_soon()
    return count
