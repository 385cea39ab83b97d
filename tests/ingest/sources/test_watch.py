import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ingest.sources.folders import Folder, usual_folders
from ingest.sources.following import Following
from ingest.sources.walk import File
from ingest.sources.watch import REST_BYTES_A_SECOND, REST_FOR_A_SECOND, Pace, follow


def write(path, text="{}\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def paths(changes):
    return [file.path for files in changes.values() for file in files]


def test_the_usual_folders_follow_the_agents_variables_and_hold_only_logs(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    logs = [
        ".claude/projects/shop/a.jsonl",
        ".config/claude/projects/shop/a/subagents/b.jsonl",
        "elsewhere/sessions/2026/rollout.jsonl",
        ".gemini/tmp/shop/chats/session.json",
        ".copilot/session-state/a/events.jsonl",
        ".pi/agent/sessions/shop/a.jsonl",
        ".local/share/opencode/opencode.db",
    ]
    others = [
        ".claude/.credentials.json",
        ".claude/projects/shop/memory/notes.md",
        ".codex/sessions/rollout.jsonl",
        "elsewhere/auth.json",
        ".gemini/oauth_creds.json",
        ".gemini/tmp/bin/rg",
        ".local/share/opencode/auth.json",
        ".local/share/opencode/worktree/shop/opencode.db",
    ]
    for name in logs + others:
        write(tmp_path / name)
    found = {file.path for folder in usual_folders() for file in folder.files()}
    assert found == {tmp_path / name for name in logs}


@pytest.mark.parametrize(
    ("named", "database"),
    [
        ("{home}/work/[all] *.sqlite", "work/[all] *.sqlite"),
        ("mine", "data/opencode/mine"),
        ("../.beside.db", "data/.beside.db"),
    ],
)
def test_a_named_database_is_followed_and_nothing_beside_it(named, database, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("OPENCODE_DB", named.format(home=tmp_path))
    database = write(tmp_path / database)
    write(database.with_name("a notes.sqlite"))
    assert [file.path for folder in usual_folders() for file in folder.files()] == [database]


@pytest.mark.parametrize(
    ("variable", "named"),
    [
        ("OPENCODE_DB", ":memory:"),
        ("OPENCODE_DB", "/"),
        ("OPENCODE_DB", ""),
        ("PI_CODING_AGENT_SESSION_DIR", "~/.pi/agent/sessions"),
    ],
)
def test_a_variable_that_names_nothing_new_adds_no_folder(variable, named, monkeypatch):
    usual = usual_folders()
    monkeypatch.setenv(variable, named)
    assert usual_folders() == usual


@pytest.mark.parametrize("name", ["sessions.sqlite", "a link"])
def test_a_change_in_a_databases_journal_alone_is_noticed(name, tmp_path):
    path, folder = tmp_path / "sessions.sqlite", Folder(tmp_path, (name,), shallow=True)
    (tmp_path / "a link").symlink_to(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; CREATE TABLE session (id)"
        )
        with closing(follow([folder], tmp_path / "data")) as changes:
            assert paths(next(changes)) == [path]
            before = path.read_bytes()
            database.execute("INSERT INTO session VALUES ('ses_1')")
            assert (paths(next(changes)), path.read_bytes()) == ([path], before)


def test_a_login_in_a_named_folder_is_not_opened(tmp_path):
    write(tmp_path / "auth.json")
    assert ["login" in file.problem for file in Folder(tmp_path).files()] == [True]


def test_a_folder_is_followed_when_it_appears_and_when_it_is_made_again(tmp_path):
    root = tmp_path / "later/logs"
    with closing(follow([Folder(root)], tmp_path / "data")) as changes:
        assert next(changes) == {}
        for name in ("a.jsonl", "new/deep/b.jsonl"):
            log = write(root / name)
            assert paths(next(changes)) == [log]
        shutil.rmtree(root)
        log = write(root / "c.jsonl")
        assert log in paths(next(changes))


def test_our_own_data_folder_is_never_followed(tmp_path):
    write(tmp_path / "data/wheelspin.sqlite3")
    log = write(tmp_path / "a.jsonl")
    with closing(follow([Folder(tmp_path)], tmp_path / "data")) as changes:
        assert paths(next(changes)) == [log]


def test_a_busy_log_rests_in_proportion_to_its_size_and_the_newest_comes_first():
    folder, pace = Folder(Path("logs")), Pace()
    huge = File(Path("huge"), "huge", "logs", size=20 * REST_BYTES_A_SECOND, changed_at=1)
    small = File(Path("small"), "small", "logs", size=100, changed_at=2)

    def due(now, stamp):
        pace.notice(folder, [file._replace(stamp=stamp) for file in (huge, small)])
        return [path.name for path in paths(pace.due(now))]

    assert due(0, "a") == due(1, "b") == ["small", "huge"]
    assert due(3, "c") == ["small"]
    assert due(21, "c") == ["huge"]
    assert due(99, "c") == []


def test_a_file_that_is_read_whole_rests_by_the_time_that_it_took():
    folder, store, log = Folder(Path("logs")), *(File(Path(name), name, "logs", size=100) for name in "ab")
    pace = Pace(lambda file: 0 if file.path == log.path else file.size)

    def due(now):
        pace.notice(folder, [file._replace(stamp=str(now)) for file in (store, log)])
        files = pace.due(now)[folder]
        pace.charge(files, seconds=1)
        return {file.name for file in files}

    assert due(0) == due(1) == {"a", "b"}
    assert [due(REST_FOR_A_SECOND), due(REST_FOR_A_SECOND + 1)] == [{"b"}, {"a", "b"}]


def test_a_log_that_is_to_be_checked_is_given_again_unchanged(tmp_path, monkeypatch):
    log, logs = write(tmp_path / "a.jsonl"), Following()
    with closing(follow([Folder(tmp_path)], tmp_path / "data", logs)) as changes:
        (files,) = (first := next(changes)).values()
        monkeypatch.setattr(logs, "to_check", lambda: files)
        assert (paths(first), next(changes)) == ([log], first)
