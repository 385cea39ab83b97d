"""What each release stored must open in every later one. README.md says what the folders hold."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from django.db.migrations.loader import MigrationLoader

from ingest.store.database import execute
from tests.command import SQLITE_FILE, Command
from tests.releases.answers import answers
from tests.services import HTTP

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/report.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def kept(report):
    """Give what a newer detector may not change."""
    counts = {name: value for name, value in report["totals"].items() if not name.startswith("waste")}
    states = {
        (each["kind"], each["status"], each["owner"])
        for each in report["insights"]
        if each["status"] != "open"
    }
    return counts, states, report["skipped"]


def sqlite_store(release):
    return gzip.decompress((release / "wheelspin.sqlite3.gz").read_bytes())


def histories(release, folder):
    """Read each insight's events from the release's own store: what, when to the second, and the note."""
    (copy := folder / "released.sqlite3").write_bytes(sqlite_store(release))
    found = {}
    with closing(sqlite3.connect(copy)) as store:
        query = "SELECT insight_id, what, at, note FROM insights_event ORDER BY at, id"
        for insight, what, at, note in store.execute(query):
            found.setdefault(insight, []).append((what, at[:19].replace(" ", "T"), note))
    return found


def assert_whole(wheelspin, release):
    released, history = json.loads((release / "report.json").read_text()), histories(release, wheelspin.home)
    wheelspin.env["TZ"] = "America/Lima"
    assert "Days are in UTC" in wheelspin("report", "--format", "md").stdout
    wheelspin.env["WHEELSPIN_TIME_ZONE"] = "Asia/Tokyo"  # so that the stored analysis will not do as it is
    assert kept(wheelspin.json("report")) == kept(released)
    assert wheelspin.json("guard", "replay")["tripped_runs"] == 1
    assert "admin" in wheelspin("user", "list").stdout

    token = wheelspin("token", "create", "admin", "--scope", "read").stdout.strip()
    with wheelspin.serving() as server:

        def get(path):
            response = HTTP.get(f"{server.url}/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})
            return response.raise_for_status()

        assert HTTP.get(f"{server.url}/api/v1/insights/").status_code == 401
        for old in released["insights"]:
            new = get(f"insights/{old['id']}/").json()
            for name in ("kind", "status", "owner", "runs"):
                assert new[name] == old[name], name
            events = [(each["what"], each["at"][:19], each["note"]) for each in new["history"]]
            assert events == history[old["id"]]
        by_source = {row["key"]: row["usd"] or 0 for row in get("spend/").json()["rows"]}
        assert None not in by_source
        assert sum(by_source.values()) == pytest.approx(released["totals"]["cost_usd"])
        [recurring] = (each for each in released["insights"] if each["kind"] == "recurring-error")
        assert "python: command not found" in get(f"runs/{recurring['evidence'][0]['run']}/steps/").text
        for said in release.glob("answers.json"):
            assert answers(lambda path: get(path).json()) == json.loads(said.read_text())


@each_release
def test_its_store_opens_whole(tmp_path, release):
    wheelspin = Command(tmp_path)
    wheelspin.data.mkdir()
    (wheelspin.data / SQLITE_FILE).write_bytes(sqlite_store(release))
    assert_whole(wheelspin, release)


@pytest.mark.postgresql
@each_release
def test_its_postgresql_store_is_upgraded_in_place(tmp_path, release):
    dump = release.with_name(f"{release.name}-postgresql") / "store.sql.gz"
    with Command.in_folder(tmp_path) as wheelspin:
        with psycopg.connect(wheelspin.database) as store:
            store.execute(gzip.decompress(dump.read_bytes()))
        assert_whole(wheelspin, release)


@each_release
def test_its_backup_is_restored_whole(wheelspin, release):
    wheelspin("restore", release / "store.backup")
    assert_whole(wheelspin, release)


# Python runs it as the process starts. It notes each migration whose operations are carried out.
WITNESS = """
import os
from django.db.migrations import Migration

def apply(self, *arguments, apply=Migration.apply, **options):
    with open(os.path.expanduser("~/applied"), "a") as log:
        print(self, file=log)
    return apply(self, *arguments, **options)

Migration.apply = apply
"""


def test_a_new_store_runs_every_migration_once(new_wheelspin, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITNESS)
    new_wheelspin.env["PYTHONPATH"] = str(tmp_path)
    new_wheelspin("user", "list")
    new_wheelspin("user", "list")
    applied = (new_wheelspin.home / "applied").read_text().split()
    assert sorted(applied) == sorted(map(str, MigrationLoader(None).graph.nodes.values()))
    assert "ingest.0001_initial" in applied


@pytest.mark.django_db
def test_a_new_store_has_the_schema_that_django_itself_makes(migrated):
    if migrated.database:
        queries = [
            "SELECT table_name, column_name, udt_name, character_maximum_length, is_nullable, column_default "
            "FROM information_schema.columns WHERE table_schema = 'public'",
            "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
            "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid > 0",
        ]
        store = psycopg.connect(migrated.database)
    else:
        queries = ["SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_stat%%'"]
        store = sqlite3.connect(migrated.data / SQLITE_FILE)
    with closing(store):
        for query in queries:
            assert set(store.execute(query)) == set(execute(query)) != set()


def test_a_store_of_a_newer_release_is_refused(wheelspin):
    url = wheelspin.database
    with closing(psycopg.connect(url) if url else sqlite3.connect(wheelspin.data / SQLITE_FILE)) as store:
        store.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('ingest', '9999', '2030-01-01')"
        )
        store.commit()
    assert "newer Wheelspin" in wheelspin("report", status=2).stderr
