"""A server with a year of a team's history, and two workers against one."""

import random
import re
import shutil
import statistics
import sys
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import httpx

from benchmarks.speed import inputs, searching
from benchmarks.speed.measure import WHEELSPIN, fresh, megabytes, show, timed, wait_until_idle
from tests import history
from tests.builder import RunBuilder
from tests.command import Command, wait_for
from tests.services import postgres_server, redis_server

RUNS = 20_000
REQUESTS = 20
_LONGEST_START_SECONDS = 900  # it only ends a hang
PAGES = [
    "/",
    "/?period=all",
    "/?period=all&project=project-0",
    "/?period=365",
    "/?period=all&agent=claude-code",
    "/?period=all&status=all&page=20",
    "/?period=all&severity=low",
    "/?sort=first-seen",
    "/?period=all&sort=runs",
    "/insights/{insight}/",
    "/insights/{fixed}/",
    "/spend/",
    "/spend/?period=all",
    "/spend/?period=365",
    "/spend/?period=all&project=project-0",
    "/spend/?period=all&source=result",
    "/spend/?period=all&by=command",
    "/spend/?period=all&by=branch",
    "/spend/?period=all&by=file",
    "/spend/?source=result&into=runs",
    "/spend/?period=all&by=command&key=pytest",
    "/spend/?period=all&by=command&key=-",
    "/spend/?period=all&by=tool&key=Bash",
    "/spend/?period=all&by=payment&key=carried",
    "/spend/?period=all&by=agent&key=claude-code",
    "/spend/?period=all&by=person",
    "/spend/?period=365&source=result&into=runs&page=300",
    "/spend/?period=all&compact_at=150k",
    "/spend/?period=all&cache_ttl=1h",
    "/runs/",
    "/runs/?period=all",
    "/runs/?period=all&sort=waste",
    "/runs/?period=all&sort=cost",
    "/runs/?period=365&sort=waste&page=300",
    "/runs/{run}/",
    "/patterns/",
    "/patterns/?period=all",
    "/patterns/?period=365&sort=failed",
    "/patterns/runs/?period=all",
    "/patterns/runs/?period=365&tool=Bash&failed=1",
    "/patterns/runs/?period=all&sequence={sequence}",
    "/report/",
    "/report/?period=all",
    "/report/?period=90",
    "/report/?period=365",
    "/report/?period=all&project=project-0",
    "/report/?period=all&agent=claude-code",
    "/guard/",
    "/guard/?period=all",
    "/guard/?period=365",
    "/imports/",
    "/settings/",
    "/settings/budgets/",
    "/settings/prices/",
    "/settings/projects/{project}/",
    "/settings/projects/{project}/?text=pytest",
    "/api/v1/insights/",
    "/api/v1/insights/?status=open&limit=1000",
    "/api/v1/insights/{insight}/",
    "/api/v1/insights/{fixed}/proof/",
    "/api/v1/runs/",
    "/api/v1/runs/?sort=waste",
    "/api/v1/runs/?offset=19000",
    "/api/v1/runs/?limit=1000",
    "/api/v1/spend/",
    "/api/v1/spend/?by=command",
    "/api/v1/spend/?by=file",
    "/api/v1/plan/",
    "/api/v1/budgets/",
    "/api/v1/what-if/?compact_at=150k",
    "/api/v1/what-if/?cache_ttl=1h",
    "/api/v1/patterns/",
    "/api/v1/patterns/?limit=1000",
    "/api/v1/patterns/export/",
    "/api/v1/imports/",
    "/api/v1/report/",
    "/api/v1/report/?format=html",
    "/api/v1/report/team/",
    "/api/v1/report/team/?status=open",
]


def _command(scratch, database=None):
    home = Path(fresh(scratch)["HOME"])
    command = Command(home, database)
    command.env = fresh(scratch, WHEELSPIN_HOME=str(command.data), WHEELSPIN_DATABASE_URL=database or "")
    return command


def on_sqlite(scratch):
    _serve_the_year("SQLite", *_a_year(scratch))


def on_postgresql(scratch):
    """The year is moved from SQLite, as a team moves its store. A second import would take far longer."""
    (imported, logs), backup = _a_year(scratch), scratch / "year.backup"
    timed([*WHEELSPIN, "backup", backup], imported.env)
    with postgres_server() as postgres:
        wheelspin = _command(scratch, postgres.url)
        show("PostgreSQL: restore the year", timed([*WHEELSPIN, "restore", backup], wheelspin.env))
        _serve_the_year("PostgreSQL", wheelspin, logs)


def search_in_teams(scratch):
    searching.in_teams(scratch, "SQLite", _command(scratch))
    with postgres_server() as postgres:
        searching.in_teams(scratch, "PostgreSQL", _command(scratch, postgres.url))


@cache
def _a_year(scratch):
    """Gives the command of an SQLite store that has nothing left to do, and the logs that it is of."""
    wheelspin, logs = _command(scratch), inputs.a_year(scratch, RUNS, time.time())
    show(
        f"SQLite: import {RUNS:,} runs of 50 steps, {megabytes(logs):,.0f} MB",
        timed([*WHEELSPIN, "import", logs], wheelspin.env),
    )
    timed([sys.executable, "-m", "benchmarks.speed.fixing"], wheelspin.env)
    # A server would do this in short turns, which take longer, and a core from the pages.
    show("SQLite: replay the guard on them", timed([*WHEELSPIN, "guard", "replay"], wheelspin.env))
    return wheelspin, logs


def _serve_the_year(name, wheelspin, logs):
    log = logs / f"live-on-{name}.jsonl"
    with (
        wheelspin.serving("--watch", logs) as server,
        httpx.Client(base_url=server.url, timeout=60) as client,
    ):
        wait_until_idle(server, _LONGEST_START_SECONDS)
        _pages(name, client)
        searching.show_searches(name, client, searching.IN_A_YEAR)
        _added_lines(name, client, log)  # last, since it leaves the worker with a project to compare
    log.unlink()


def _added_lines(name, client, log):
    """One every two seconds, to a run in the largest project."""
    builder = history.work(
        RunBuilder(log.stem, cwd="/home/dev/project-0", at=time.time()), random.Random(4), 50
    )
    history.write(log, [builder])
    run = wait_for(
        lambda: [
            each["id"]
            for each in client.get("/api/v1/runs/").json()["results"]
            if each["source_id"] == log.stem
        ]
    )[0]
    waits = []
    for number in range(10):
        time.sleep(2)
        marker = f"added-line-{number}"
        history.write(log, [builder.bash(f"echo {marker}")])
        started = time.perf_counter()
        wait_for(lambda marker=marker: marker in client.get(f"/runs/{run}/").text)
        waits.append(time.perf_counter() - started)
    show(
        f"{name}: a line added to a watched log is on the page",
        f"median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s",
    )


def _pages(name, client):
    def listed(address):
        return client.get(f"/api/v1/{address}").raise_for_status().json()["results"]

    def largest(insights):
        return max(insights, key=lambda each: each["runs"])["id"]

    fixed = listed("insights/?status=fixed")
    saved = client.get("/api/v1/report/team/").raise_for_status().json()["saved_usd"]
    show(f"{name}: in the store", f"{len(fixed)} fixes, which saved ${saved:,.2f}")
    ids = {
        "insight": largest(listed("insights/?status=open&limit=1000")),
        "fixed": largest(fixed),
        "run": listed("runs/")[0]["id"],
        "sequence": listed("patterns/?sort=frequency")[0]["id"],
        "project": re.findall(r"/settings/projects/(\d+)/", client.get("/settings/?q=project-0").text)[0],
    }
    for page in PAGES:
        answers = [client.get(page.format(**ids)).raise_for_status() for _ in range(1 + REQUESTS)]
        # The first loads templates, and works out what the server then keeps.
        first, *times = (answer.elapsed.total_seconds() for answer in answers)
        p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
        show(f"{name}: {page}", f"p95 {1000 * p95:.0f} ms, the first {1000 * first:.0f} ms")


def workers(scratch):
    archive = Path(shutil.make_archive(scratch / "logs", "tar", inputs.multiplied(scratch, 3)))
    seconds = []
    for count in (1, 2):
        with postgres_server() as postgres, redis_server(scratch) as redis, ExitStack() as running:
            wheelspin = _command(scratch, postgres.url)
            wheelspin.env["WHEELSPIN_REDIS_URL"] = redis
            url = running.enter_context(wheelspin.serving()).url + "/api/v1/imports/"
            for _ in range(count):
                running.enter_context(wheelspin.started("worker"))
            with archive.open("rb") as file:
                arrival = httpx.post(url, files={"file": file}, timeout=600).raise_for_status().json()["id"]
            started = time.perf_counter()
            while httpx.get(f"{url}{arrival}/").json()["status"] in ("queued", "running"):
                time.sleep(0.5)
            seconds.append(time.perf_counter() - started)
    one, two = seconds
    show(
        f"an upload of {archive.stat().st_size / 1e6:.0f} MB, on PostgreSQL and Redis",
        f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast",
    )
