"""The real commands and server on PostgreSQL, behind a real PgBouncer."""

from contextlib import ExitStack

import psycopg
import pytest

from tests.command import Command, new_database, wait_for
from tests.logs import claude_code_log
from tests.services import HTTP, free_port, pgbouncer
from tests.team_history import stuck

pytestmark = pytest.mark.postgresql

# What would outlast a transaction, and so be met or missed by the session's next client.
LOCKS = "SELECT 1 FROM pg_locks JOIN pg_database db ON db.oid = database WHERE datname = current_database()"
LOCKS += " AND locktype = 'advisory'"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "run.jsonl").write_text(claude_code_log(stuck()))
    return tmp_path / "run.jsonl"


def test_session_pooling_imports_backs_up_and_restores(wheelspin, log, tmp_path):
    with pgbouncer(wheelspin.database, "session") as pooled:
        wheelspin.env["WHEELSPIN_DATABASE_URL"] = pooled
        wheelspin("import", log)
        wheelspin("backup", tmp_path / "backup")
        assert "Restored 1 run" in wheelspin("restore", tmp_path / "backup", "--force").stdout


def test_transaction_pooling_migrates_serves_backs_up_and_restores(log, tmp_path):
    with ExitStack() as running:
        database = running.enter_context(new_database())
        direct = running.enter_context(psycopg.connect(database, autocommit=True))
        # Django then sets each session's zone, which PgBouncer has to carry from one to the next.
        direct.execute(f"ALTER DATABASE {direct.info.dbname} SET timezone = 'Pacific/Kiritimati'")
        pooled = running.enter_context(pgbouncer(database, "transaction"))
        web, other = (Command(tmp_path / name, pooled) for name in ("web", "other"))

        # Two machines find the empty database at once.
        with web.started("serve", "--port", port := free_port(), "--no-browser") as server:
            wait_for(lambda: (web.data / "migration.lock").exists())
            other("import", log)
            other("backup", tmp_path / "backup")
            url = f"http://127.0.0.1:{port}"
            wait_for(lambda: url in server.log.read_text() or server.poll() is not None)
            assert server.poll() is None, server.log.read_text()
            upload = {"file": ("more.jsonl", claude_code_log(stuck()))}
            status = url + HTTP.post(f"{url}/api/v1/imports/", files=upload).headers["Location"]
            wait_for(lambda: HTTP.get(status).json()["finished_at"])
            assert HTTP.get(f"{url}/api/v1/report/").json()["totals"]["runs"] == 2
        assert "Traceback" not in server.log.read_text()

        other("restore", tmp_path / "backup", "--force")
        assert not direct.execute(LOCKS).fetchall()
        ((started,),) = direct.execute("SELECT started_at FROM ingest_run")
        assert started.timestamp() == stuck().run.steps[0].at
