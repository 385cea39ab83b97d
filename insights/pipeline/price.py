"""The stage that prices a stored run again, after a new price list or a user's own price."""

from functools import cache
from importlib import metadata

from ingest.models import Run
from ingest.store import key_of, reprice, writing
from insights.models import Finding, ReplayedTrip
from insights.pipeline.detect import DETECT
from insights.pipeline.replay import REPLAY
from insights.pipeline.stage import Attempt, Stage, unrecorded

VERSION = 1  # raise it when the same prices give a call another cost


def _version() -> str:
    return key_of(VERSION, _price_list_version())


@cache
def _price_list_version() -> str:
    return metadata.version("genai-prices")


def _price(attempt: Attempt) -> None:
    with writing():
        reprice(attempt.id)
        Finding.objects.filter(run=attempt.id).update(charged=False)
        DETECT.request([attempt.id])  # only the detectors whose prices changed will run
        if ReplayedTrip.objects.filter(run=attempt.id).exists():
            REPLAY.request([attempt.id])
        attempt.finish()


PRICE = Stage("price", Run, _version, _price, unrecorded)
