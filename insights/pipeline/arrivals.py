"""Analyse a run as it is saved, while it is still in memory."""

from functools import partial

from ingest.store import Stored, writing
from insights.pipeline.days import DAYS
from insights.pipeline.detect import DETECT, detect
from insights.pipeline.price import PRICE
from insights.pipeline.runner import begin, perform


def analyse(stored: Stored) -> None:
    """Run the detectors on a run that this process has just saved. `settle` does the other stages."""
    with writing():
        if stored.row.revision == 1:  # saving a new run priced it and counted its days
            for stage in (PRICE, DAYS):
                stage.add_records([stored.row.id], stage.version())
        attempts, _ = begin(DETECT, [stored.row.id])
    perform(attempts, partial(detect, stored=stored))
