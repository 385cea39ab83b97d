import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from ingest.models import Project
from ingest.store import database, writing


def names_in_the_file_itself():
    address = f"file:{connection.settings_dict['NAME']}?immutable=1"  # which ignores the journal
    with closing(sqlite3.connect(address, uri=True)) as file:
        return {name for (name,) in file.execute("SELECT name FROM ingest_project")}


def test_the_journal_is_copied_into_the_file_only_once_it_is_long(transactional_db, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite has this journal")
    assert database.empty_journal()
    with writing():
        Project.objects.create(name="first")
    assert names_in_the_file_itself() == set()

    monkeypatch.setattr(database, "_JOURNAL_BYTES", 1000)
    with writing():
        Project.objects.create(name="second")
    assert names_in_the_file_itself() == {"first", "second"}
