"""The `wheelspin` command as a user runs it: a real process, with a home folder and a store of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager

from tests import fork_server

PROGRAM = [sys.executable, "-m", "insights.site"]
SQLITE_FILE = "wheelspin.sqlite3"


def wait_for(condition, seconds=60):
    """Gives the first true result. The limit only ends a hang: it measures nothing."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
        pause = min(pause * 1.3, 0.1)
    return result


@contextmanager
def new_database(copy_of=None):
    """The address of a PostgreSQL database, empty or a copy, or None when the suite runs on SQLite."""
    server = os.environ.get("WHEELSPIN_TEST_DATABASE_URL")
    if not server:
        yield None
        return
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    template = copy_of.rpartition("/")[2] if copy_of else "template1"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    yield f"{server.rpartition('/')[0]}/{name}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Command:
    """Calling it runs a command to its end: in a fork of `tests.fork_server`, unless `fresh` is set."""

    def __init__(self, home, database=None, fresh=False):
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.database, self.fresh = home, database, fresh
        self.data = home / "data"
        self.env = os.environ | {
            "HOME": str(home),
            "USERPROFILE": str(home),
            "WHEELSPIN_HOME": str(self.data),
            "WHEELSPIN_DATABASE_URL": database or "",
        }

    @classmethod
    @contextmanager
    def in_folder(cls, home, copy_of=None, fresh=False):
        """On the suite's kind of database: with no store yet, or with a copy of another command's."""
        with new_database(copy_of and copy_of.database) as database:
            command = cls(home, database, fresh)
            if copy_of and not database:
                command.data.mkdir(mode=0o700)
                shutil.copy(copy_of.data / SQLITE_FILE, command.data)
            yield command

    def _can_fork(self, options):
        """A fork cannot take Python's own settings or most options of `subprocess`, and runs alone."""
        changed = self.env.items() ^ os.environ.items()
        return (
            not self.fresh
            and sys.platform == "linux"
            and options.keys() <= {"cwd", "input"}
            and not any(name.startswith("PYTHON") for name, _ in changed)
            and threading.current_thread() is threading.main_thread()
        )

    def __call__(self, *arguments, status=0, **options):
        words = list(map(str, arguments))
        if self._can_fork(options):
            done = fork_server.run(words, self.env, **options)
        else:
            done = subprocess.run(
                [*PROGRAM, *words], env=self.env, capture_output=True, encoding="utf-8", **options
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
