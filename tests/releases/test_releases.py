"""What each release stored must open in every later one. Add a folder for a release, and never change it."""

import gzip
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import Command
from tests.conftest import ROOT

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/report.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def kept(report):
    """What a newer detector may not change."""
    counts = {name: value for name, value in report["totals"].items() if not name.startswith("waste")}
    states = {
        (each["kind"], each["status"], each["owner"])
        for each in report["insights"]
        if each["status"] != "open"
    }
    return counts, states, report["skipped"]


def assert_whole(wheelspin, release):
    # Another time zone has every run analysed again, from its stored text.
    wheelspin.env["WHEELSPIN_TIME_ZONE"] = "Asia/Tokyo"
    assert kept(wheelspin.json("report")) == kept(json.loads((release / "report.json").read_text()))
    assert wheelspin.json("guard", "replay")["tripped_runs"] == 1
    assert "admin" in wheelspin("user", "list").stdout


@each_release
def test_its_store_opens_whole(tmp_path, release):
    wheelspin = Command(tmp_path)
    wheelspin.data.mkdir()
    (wheelspin.data / "wheelspin.sqlite3").write_bytes(
        gzip.decompress((release / "wheelspin.sqlite3.gz").read_bytes())
    )
    assert_whole(wheelspin, release)


@each_release
def test_its_backup_is_restored_whole(wheelspin, release):
    wheelspin("restore", release / "store.backup")
    assert_whole(wheelspin, release)


def test_a_new_store_has_the_schema_that_the_migrations_give_and_a_newer_one_is_refused(tmp_path):
    def schema(command):
        store = sqlite3.connect(command.data / "wheelspin.sqlite3")
        queries = [
            "SELECT t.name, c.name, c.type, c.'notnull' FROM sqlite_master t, pragma_table_info(t.name) c",
            "SELECT sql FROM sqlite_master WHERE type = 'index'",
            "SELECT app, name FROM django_migrations",
        ]
        return [set(store.execute(query)) for query in queries]

    created, migrated = Command(tmp_path / "created"), Command(tmp_path / "migrated")
    created("report")
    subprocess.run(
        [sys.executable, ROOT / "manage.py", "migrate"], env=migrated.env, check=True, capture_output=True
    )
    assert schema(created) == schema(migrated)

    with sqlite3.connect(created.data / "wheelspin.sqlite3") as store:
        store.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('ingest', '9999', '2030-01-01')"
        )
    assert "newer Wheelspin" in created("report", status=2).stderr
