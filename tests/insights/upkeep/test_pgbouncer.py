"""The real commands and server on PostgreSQL, behind a real PgBouncer."""

from contextlib import ExitStack

import psycopg
import pytest

from tests.command import Command, new_database, wait_for
from tests.logs import claude_code_log
from tests.services import HTTP, pgbouncer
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
        wheelspin("restore", tmp_path / "backup", "--force")
        assert wheelspin.json("report")["totals"]["runs"] == 1


def test_transaction_pooling_migrates_serves_expires_backs_up_and_restores(log, tmp_path):
    with ExitStack() as running:
        database = running.enter_context(new_database())
        direct = running.enter_context(psycopg.connect(database, autocommit=True))
        # Django then sets each session's zone, which PgBouncer has to carry from one to the next.
        direct.execute(f"ALTER DATABASE {direct.info.dbname} SET timezone = 'Pacific/Kiritimati'")
        pooled = running.enter_context(pgbouncer(database, "transaction"))
        web, other = (Command(tmp_path / name, pooled) for name in ("web", "other"))
        web.env["WHEELSPIN_RETENTION_DAYS"] = "1"

        with web.started("user", "list") as rival:  # two machines find the empty database at once
            other("import", log)
            assert rival.wait() == 0, rival.log.read_text()
        assert not direct.execute(LOCKS).fetchall()
        report = other.json("report")
        other("backup", tmp_path / "backup")

        with web.serving() as server:
            wait_for(
                lambda: (
                    direct.execute("SELECT 1 FROM ingest_run WHERE expired").fetchall()
                    or "Traceback" in server.log.read_text()
                )
            )
            upload = {"file": ("more.jsonl", claude_code_log(stuck()))}
            status = server.url + HTTP.post(f"{server.url}/api/v1/imports/", files=upload).headers["Location"]
            wait_for(lambda: HTTP.get(status).json()["finished_at"])
            assert "make build" in HTTP.get(server.url).text
            assert HTTP.get(f"{server.url}/api/v1/report/").json()["totals"]["runs"] == 2
        assert "Traceback" not in server.log.read_text()

        other("restore", tmp_path / "backup", "--force")
        assert other.json("report") == report
        started = direct.execute("SELECT started_at FROM ingest_run").fetchone()[0]
        assert started.timestamp() == stuck().run.steps[0].at
