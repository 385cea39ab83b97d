"""Analyse a run as it is saved, while it is still in memory."""

from collections.abc import Sequence
from functools import partial

from ingest.models import Run
from ingest.store import Stored, load, writing
from insights.pipeline.days import DAYS
from insights.pipeline.detect import DETECT, detect
from insights.pipeline.layouts import timeline_of
from insights.pipeline.price import PRICE
from insights.pipeline.profiles import PROFILE, profile
from insights.pipeline.runner import begin, perform


def analyse(stored: Stored) -> None:
    """Profile a run that this process has just saved, and run the detectors. `settle` does the rest."""
    with writing():
        if stored.row.revision == 1:  # saving a new run priced it and counted its days
            for stage in (PRICE, DAYS):
                stage.add_records([stored.row.id], stage.version())
        profiling, _ = begin(PROFILE, [stored.row.id])
        detecting, _ = begin(DETECT, [stored.row.id])
    timeline = timeline_of(stored)
    perform(profiling, partial(profile, row=stored.row, timeline=timeline))
    perform(detecting, partial(detect, row=stored.row, timeline=timeline))


def analyse_again(ids: Sequence[int]) -> None:
    """Do the same for stored runs that have changed since, as a fork does when its original arrives."""
    for row in Run.objects.filter(id__in=ids):
        analyse(load(row))
