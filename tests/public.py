"""The tables of the public test data."""

import csv
import os
from pathlib import Path

SHARED = Path(os.environ.get("WHEELSPIN_TEST_DATA", Path(__file__).parents[2] / "shared"))


def table(name):
    """Its rows or, without the data, one None, so that the test is there to be skipped."""
    path = SHARED / name
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t")) if path.exists() else [None]
