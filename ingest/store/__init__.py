"""Runs into the database and out again. Saving is idempotent, and any order gives the same totals.

A run is known by its agent and that agent's id for it, never by its path. A copy is merged with the stored
run step by step, and only what follows the first change is written again.

Step rows are narrow, and their text lies beside them in packs, so a page can open any step without the rest.
Retention drops the text, and the rows still price the run.

No lock or cursor outlasts a transaction, since a pooler may give the next one another session.
"""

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
