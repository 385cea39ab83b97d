"""A damaged SQLite store is named as such, and `restore --force` sets it aside."""

import re
import sqlite3
from contextlib import closing

import pytest
from django.db.utils import ConnectionHandler

from tests.command import SQLITE_FILE
from tests.logs import claude_code_log
from tests.team_history import stuck

PAGE = 4096


@pytest.fixture
def store(wheelspin):
    if wheelspin.database:
        pytest.skip("only SQLite's file can be damaged")
    (wheelspin.data / "migration.lock").touch()
    return wheelspin.data / SQLITE_FILE


def garble(path, table):
    with closing(sqlite3.connect(path)) as store:
        [page] = store.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xff" * PAGE)


def assert_named(done, store):
    [line] = done.stderr.splitlines()
    assert f"{store} is damaged" in line and "restore --force" in line


def test_commands_name_a_spoilt_header_a_cut_and_an_empty_file(wheelspin, store):
    whole = store.read_bytes()
    for spoilt in (b"garbage " * 20 + whole[160:], whole[: 3 * PAGE], b""):
        store.write_bytes(spoilt)
        for command in (("user", "list"), ("restore", store)):
            assert_named(wheelspin(*command, status=2), store)
        assert store.read_bytes() == spoilt


def test_only_a_good_backup_sets_the_file_aside_and_what_it_knows_stays_revoked(wheelspin, store, tmp_path):
    backup, log = tmp_path / "backup", tmp_path / "run.jsonl"
    wheelspin("user", "add", "ada")
    wheelspin("token", "create", "ada", "--scope", "send", "--label", "lost laptop")
    wheelspin("backup", backup)
    wheelspin("token", "revoke", 1)
    garble(store, "ingest_steppack")
    log.write_text(claude_code_log(stuck()))
    assert_named(wheelspin("import", log, status=2), store)  # and the log is not blamed

    def files():
        return {
            each.name: each.read_bytes()
            for each in wheelspin.data.glob("*wheelspin*")
            if "shm" not in each.name
        }

    before = files()
    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-20])
    assert "nothing was restored" in wheelspin("restore", "--force", tmp_path / "cut", status=2).stderr
    assert files() == before

    said = wheelspin("restore", "--force", backup).stdout
    aside = re.search("set aside as .*/(.*)", said)[1]
    assert {
        name.replace(SQLITE_FILE, aside): data for name, data in before.items()
    }.items() <= files().items()
    assert "“lost laptop” is revoked" in said
    assert wheelspin("token", "list").stdout == ""


def test_a_server_that_was_left_running_goes_on_in_the_new_file(tmp_path, django_db_blocker):
    path = tmp_path / SQLITE_FILE
    path.touch()
    kept_open = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    handler = ConnectionHandler({"default": {"ENGINE": "insights.site.sqlite", "NAME": path, **kept_open}})

    def request(sql):
        server.close_if_unusable_or_obsolete()
        with server.cursor() as cursor:
            return cursor.execute(sql).fetchall()

    with django_db_blocker.unblock(), closing(handler["default"]) as server:
        request("CREATE TABLE old (id)")
        first = server.connection
        assert request("SELECT name FROM sqlite_master") == [("old",)] and server.connection is first
        path.rename(tmp_path / "aside")
        path.touch()
        assert request("SELECT name FROM sqlite_master") == []
