"""A server with a year of a team's history, and two workers against one."""

import random
import shutil
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.speed import inputs
from benchmarks.speed.measure import WHEELSPIN, fresh, megabytes, show, timed
from tests import history
from tests.builder import RunBuilder
from tests.command import Command, wait_for
from tests.services import postgres_server, redis_server

RUNS = 20_000
REQUESTS = 20
PAGES = [
    "/",
    "/?period=all",
    "/insights/{insight}/",
    "/runs/",
    "/runs/?period=all&sort=waste",
    "/runs/?period=all&sort=cost",
    "/runs/{run}/",
    "/patterns/",
    "/report/",
    "/report/?period=all",
    "/guard/",
    "/imports/",
    "/settings/",
    "/api/v1/insights/",
    "/api/v1/insights/{insight}/",
    "/api/v1/runs/",
    "/api/v1/patterns/",
    "/api/v1/imports/",
    "/api/v1/report/",
    "/runs/?period=all&q=pytest",
    "/runs/?period=all&q=nowhere-to-be-found",
    "/api/v1/runs/?q=nowhere-to-be-found",
]


def _command(scratch, database=None):
    home = Path(fresh(scratch)["HOME"])
    command = Command(home, database)
    command.env = fresh(scratch, WHEELSPIN_HOME=str(command.data), WHEELSPIN_DATABASE_URL=database or "")
    return command


def on_sqlite(scratch):
    _a_year(scratch, "SQLite", _command(scratch))


def on_postgresql(scratch):
    with postgres_server() as postgres:
        _a_year(scratch, "PostgreSQL", _command(scratch, postgres.url))


def _a_year(scratch, name, wheelspin):
    logs = scratch / "year" if (scratch / "year").exists() else inputs.a_year(scratch, RUNS, time.time())
    show(
        f"{name}: import {RUNS:,} runs of 50 steps, {megabytes(logs):,.0f} MB",
        timed([*WHEELSPIN, "import", logs], wheelspin.env),
    )
    with (
        wheelspin.serving("--watch", logs) as server,
        httpx.Client(base_url=server.url, timeout=60) as client,
    ):
        _added_lines(name, client, logs / "live.jsonl")
        time.sleep(30)  # for the comparisons that they set off
        _pages(name, client)
    (logs / "live.jsonl").unlink()


def _added_lines(name, client, log):
    """One every two seconds, to a run in the largest project. The first also waits for the server's start."""
    builder = history.work(
        RunBuilder("live", cwd="/home/dev/project-0", at=time.time()), random.Random(4), 50
    )
    history.write(log, [builder])
    run = wait_for(
        lambda: [
            each["id"]
            for each in client.get("/api/v1/runs/").json()["results"]
            if each["source_id"] == "live"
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
    largest = max(client.get("/api/v1/insights/").json()["results"], key=lambda each: each["runs"])
    run = client.get("/api/v1/runs/").json()["results"][0]
    for page in PAGES:
        address = page.format(insight=largest["id"], run=run["id"])
        times = [client.get(address).raise_for_status().elapsed.total_seconds() for _ in range(REQUESTS + 1)][
            1:
        ]
        show(
            f"{name}: {page}",
            f"p95 {1000 * statistics.quantiles(times, n=20, method='inclusive')[-1]:.0f} ms",
        )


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
