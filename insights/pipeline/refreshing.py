"""Bring the inbox up to date at once, and leave the slower stages to a job."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ingest.jobs import queue
from ingest.store.database import execute
from insights.pipeline import guarding
from insights.pipeline.charge import CHARGE
from insights.pipeline.links import LINKED_KINDS, link_routines
from insights.pipeline.publish import PUBLISH
from insights.pipeline.runner import run_here

SETTLE = "settle"  # the kind of that job


def settle_soon() -> None:
    queue.enqueue(SETTLE, key=SETTLE)


def refresh(most_runs: int | None = None, insights: Collection[str] | None = None) -> None:
    """Bring the inbox, or these insights, up to date with the findings that there are.

    It is quick: it compares no runs, and leaves to a job whatever may kill the process.
    """
    for _ in range(1 if insights else 2):
        left = run_here(CHARGE, CHARGE.due()[:most_runs])
        with publishing():
            left += run_here(PUBLISH, list(insights or PUBLISH.due()))
        if left:
            settle_soon()


@contextmanager
def publishing() -> Iterator[None]:
    """Afterwards, update what follows from the insights that were stale."""
    stale = set(execute("SELECT project_id, kind FROM insights_insight WHERE stale = %s", True))
    yield
    for project in {project for project, kind in stale if kind in LINKED_KINDS}:
        link_routines(project)
    if any(kind == guarding.KIND for _, kind in stale):
        guarding.share_knowledge()
