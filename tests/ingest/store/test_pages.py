from pathlib import Path

import pytest

from ingest.models import Cursor
from ingest.store.database import in_pages

ROOT = Path(__file__).parents[3]


@pytest.mark.django_db
def test_every_row_comes_once_whatever_the_size_of_a_page():
    Cursor.objects.bulk_create(Cursor(key=str(number), at=number) for number in range(7))
    rows = Cursor.objects.filter(at__gt=0).values_list("at", flat=True)
    for size in (1, 3, 5, 6, 7):
        assert sorted(in_pages(rows, size)) == [1, 2, 3, 4, 5, 6]


def test_only_what_runs_in_one_transaction_keeps_a_cursor_open():
    sources = [path for package in ("ingest", "insights") for path in (ROOT / package).rglob("*.py")]
    users = {path for path in sources if b".iterator(" in path.read_bytes()}
    assert {path.name for path in users if path.parent.name != "migrations"} == {"backup.py"}
