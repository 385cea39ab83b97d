"""Analyse a run as it is saved, while it is still in memory."""

from functools import partial

from ingest.store import Stored, writing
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
