"""Search, on a server that is running: on the made-up year, and on the teams' logs."""

import statistics

import httpx
import psycopg

from benchmarks.speed import inputs
from benchmarks.speed.measure import WHEELSPIN, megabytes, show, timed
from tests.command import wait_for

REQUESTS = 20
IN_A_YEAR = {
    "a word in every run": "pytest",
    "three such words": "please pytest src",
    "a phrase in every run": '"pytest tests"',
    "a phrase of common words that is nowhere": '"please pytest"',
    "the start of many words": "bab",
    "a word that is nowhere": "zzqqx",
    "a name with marks that is nowhere": "nowhere-to-be-found",
    "ten common words": "please src py file path command bash read edit old",
    "the inside of a word": "ytes",
}
IN_TEAMS = {
    "a word in every run": "the",
    "two words": "timeout retry",
    "a common phrase": '"no such file or directory"',
    "a phrase of common words that is nowhere": '"the of and"',
    "a file's name": "go.mod",
    "a command with a flag": "git push --force",
    "a phrase and a file's name": '"no such file" go.mod',
    "the inside of a word": "pec",
    "a word that is nowhere": "zzqqx",
    "marks alone": "%%%%",
}


def show_searches(name, client, queries):
    """Time each query on the page and in the API."""
    for what, query in queries.items():
        page, api = (
            _p95(client, route, {"q": query, "period": "all"}) for route in ("/runs/", "/api/v1/runs/")
        )
        show(f"{name}: search for {what}", f"p95 {page:.0f} ms, in the API {api:.0f} ms")


def _p95(client, route, parameters):
    answers = [client.get(route, params=parameters).raise_for_status() for _ in range(1 + REQUESTS)]
    times = [answer.elapsed.total_seconds() for answer in answers[1:]]  # the first loads templates
    return 1000 * statistics.quantiles(times, n=20, method="inclusive")[-1]


def in_teams(scratch, name, wheelspin):
    """Import the teams' logs with this command, weigh its store, and search it."""
    logs = inputs.teams(scratch)
    timed([*WHEELSPIN, "import", logs], wheelspin.env)
    show(f"{name}: the teams' store", f"{_stored_megabytes(wheelspin) / megabytes(logs):.0%} of the raw size")
    with wheelspin.serving("--no-watch") as server, httpx.Client(base_url=server.url, timeout=60) as client:
        wait_for(lambda: "still to replay" not in client.get("/guard/").text, seconds=600)
        show_searches(f"{name}, teams", client, IN_TEAMS)


def _stored_megabytes(wheelspin):
    if not (url := wheelspin.env["WHEELSPIN_DATABASE_URL"]):
        return megabytes(wheelspin.data)
    with psycopg.connect(url) as database:
        return database.execute("SELECT pg_database_size(current_database())").fetchone()[0] / 1e6
