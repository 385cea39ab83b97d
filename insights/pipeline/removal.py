"""Take runs out of the store, and bring up to date what rested on them."""

from collections.abc import Sequence

from ingest.models import Run
from ingest.store import writing
from ingest.store.copies import count_after_deletion, relatives_of
from insights.models import Finding
from insights.pipeline import rollups
from insights.pipeline.compare import request_comparisons
from insights.pipeline.findings import mark_stale

RUNS_AT_ONCE = 50  # in one transaction


def remove(ids: Sequence[int]) -> None:
    """Delete runs with their findings. Call it while `writing`."""
    runs = Run.objects.filter(id__in=ids)
    projects = set(runs.values_list("project", flat=True))
    mark_stale(set(Finding.objects.filter(run__in=ids).values_list("insight", flat=True)))
    relatives = {other for run in ids for other in relatives_of(run)}
    rollups.forget_runs(ids)
    runs.delete()
    count_after_deletion(relatives)
    for project in projects:
        request_comparisons(project)


def remove_withdrawn() -> None:
    """Delete what has proved to be no run. Unlike a run that a person deleted, it may come back."""
    withdrawn = Run.objects.filter(withdrawn=True).values_list("id", flat=True)
    while withdrawn.exists():
        with writing():
            remove(list(withdrawn[:RUNS_AT_ONCE]))
