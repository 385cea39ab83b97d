"""Runs into the database and out again. Saving is idempotent, and any order gives the same totals."""

from ingest.store.database import key_of, writing
from ingest.store.load import Stored, load, load_calls, load_steps
from ingest.store.prices import load_prices
from ingest.store.save import Origin, Result, save
from ingest.store.totals import day_of, reprice, time_of

__all__ = [
    "Origin",
    "Result",
    "Stored",
    "day_of",
    "key_of",
    "load",
    "load_calls",
    "load_prices",
    "load_steps",
    "reprice",
    "save",
    "time_of",
    "writing",
]
