"""From stored runs to insights: detect in each run, compare runs, charge findings, publish.

Each pass leaves the next its work in the database, so a crash loses none, and `settle` finishes any.
"""

from collections.abc import Callable

from ingest import store
from ingest.models import Assembly, Run
from ingest.store import pieces, places
from insights.models import Analysis
from insights.pipeline.charge import charge_due
from insights.pipeline.compare import compare_due
from insights.pipeline.detect import analyse, version
from insights.pipeline.faults import passing_over
from insights.pipeline.guarding import share_known_errors
from insights.pipeline.publish import publish_due
from insights.pipeline.tuning import merge_projects, set_price, settle_soon, tune

__all__ = ["analyse", "merge_projects", "refresh", "set_price", "settle", "settle_soon", "tune"]


def settle(on_progress: Callable[[], None] = lambda: None) -> None:
    """Do all analysis that is due."""
    places.upgrade()
    for assembly in Assembly.objects.filter(stale=True).select_related("run"):
        with passing_over(assembly.source_id):
            if isinstance(stored := pieces.assemble(assembly), store.Stored):
                analyse(stored)
        on_progress()

    # Two ranges use the index, where "not equal" would read every row.
    outdated = Analysis.objects.filter(version__lt=version()) | Analysis.objects.filter(version__gt=version())
    due = {
        *outdated.values_list("run", flat=True),
        *Run.objects.filter(stale=True).values_list("id", flat=True),
    }
    for run_id in sorted(due):
        with passing_over(run_id):
            store.reprice(run_id)
            if row := Run.objects.filter(id=run_id).first():
                analyse(store.load(row))
        on_progress()

    compare_due()
    refresh()
    share_known_errors()  # also after a project was deleted, which publishes nothing


def refresh() -> None:
    """Bring the inbox up to date with the findings that there are. Quick, as it compares no runs."""
    for _ in range(2):  # an insight that inherits "false alarm" as it is published is then charged again
        charge_due()
        publish_due()
