"""The stage that prices a stored run again, after a new price list or a user's own price."""

from ingest.models import Run
from ingest.store import key_of, reprice, writing
from ingest.store.prices import download_in_use
from ingest.trace.pricing.published import bundled_version
from insights.models import Finding, ReplayedColdStart, ReplayedTrip
from insights.pipeline.detect import DETECT
from insights.pipeline.profiles import sum_again
from insights.pipeline.replay import REPLAY
from insights.pipeline.stage import Attempt, Stage, unrecorded

VERSION = 2  # raise it when the same prices give a call another cost, or a model has another usual name


def _version() -> str:
    return key_of(VERSION, bundled_version(), download_in_use())


def _price(attempt: Attempt) -> None:
    with writing():
        reprice(attempt.id)
        sum_again(attempt.id)
        Finding.objects.filter(run=attempt.id).update(charged=False)
        DETECT.request([attempt.id])  # only the detectors whose prices changed will run
        if any(each.objects.filter(run=attempt.id).exists() for each in (ReplayedTrip, ReplayedColdStart)):
            REPLAY.request([attempt.id])
        attempt.finish()


PRICE = Stage("price", Run, _version, _price, unrecorded)
