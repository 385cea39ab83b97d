"""The `wheelspin` command as a user runs it: a real process, with a home folder and a store of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager

PROGRAM = [sys.executable, "-m", "insights.site"]


def wait_for(condition, seconds=60):
    """Gives the first true result. The limit only ends a hang: it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@contextmanager
def new_database():
    """The address of an empty PostgreSQL database, or None when the suite runs on SQLite."""
    server = os.environ.get("WHEELSPIN_TEST_DATABASE_URL")
    if not server:
        yield None
        return
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    yield f"{server.rpartition('/')[0]}/{name}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Command:
    def __init__(self, home, database=None):
        home.mkdir(parents=True, exist_ok=True)
        self.home = home
        self.data = home / "data"
        self.env = os.environ | {
            "HOME": str(home),
            "USERPROFILE": str(home),
            "WHEELSPIN_HOME": str(self.data),
            "WHEELSPIN_DATABASE_URL": database or "",
        }

    @classmethod
    @contextmanager
    def in_folder(cls, home):
        with new_database() as database:
            yield cls(home, database)

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run(
            [*PROGRAM, *map(str, arguments)], env=self.env, capture_output=True, encoding="utf-8", **options
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    @contextmanager
    def started(self, *arguments):
        """A process that is left running. Its output goes to the file `process.log`."""
        log = self.home / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"
        with log.open("w") as output:
            command = [*PROGRAM, *map(str, arguments)]
            process = subprocess.Popen(
                command, env=self.env, stdout=output, stderr=output, start_new_session=True
            )
        process.log = log
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    @contextmanager
    def serving(self, *arguments):
        """A running `serve` process on a free loopback port. `process.url` has no closing slash."""
        with self.started("serve", "--port", 0, "--no-browser", *arguments) as process:

            def address():
                assert process.poll() is None, process.log.read_text()
                return re.search(r"http://[^/\s]+", process.log.read_text())

            process.url = wait_for(address)[0]
            yield process
