"""Break the real server while it imports. What it accepted must end up stored exactly once."""

import io
import os
import random
import re
import resource
import signal
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests import history
from tests.builder import START, RunBuilder
from tests.command import Command, wait_for
from tests.logs import claude_code_log
from tests.services import HTTP, free_port, postgres_server, redis_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it finds processes through /proc")
KILLS = int(os.environ.get("WHEELSPIN_TEST_KILLS", "2"))


@pytest.fixture
def archives(tmp_path, migrated):
    """Each call writes another archive. Every run has a loop, so one that is lost or doubled shows."""
    folder = tmp_path / "archives"
    folder.mkdir()

    def archive(runs=15):
        number = len(list(folder.iterdir()))
        with zipfile.ZipFile(folder / f"{number}.zip", "w") as packed:
            for run in range(runs):
                builder = RunBuilder(f"run-{number}-{run}", at=START + 3600 * (100 * number + run))
                history.work(builder, random.Random(f"{number} {run}"), 60)
                for _ in range(4):
                    builder.bash(
                        "make deploy", "make: *** No rule to make target 'deploy'.  Stop.", exit_code=2
                    )
                packed.writestr(f"{run}.jsonl", claude_code_log(builder))
        return folder / f"{number}.zip"

    def undisturbed():
        names = [path.name for path in folder.iterdir()]
        with Command.in_folder(tmp_path / "undisturbed", copy_of=migrated) as wheelspin:
            wheelspin("import", *names, cwd=folder)
            return wheelspin.json("report")

    archive.undisturbed = undisturbed
    return archive


@pytest.fixture(autouse=True)
def short_leases(monkeypatch):
    monkeypatch.setenv("WHEELSPIN_JOB_LEASE_SECONDS", "3")


def send(server, archive):
    return HTTP.post(
        f"{server.url}/api/v1/imports/",
        files={"file": (archive.name, io.BytesIO(archive.read_bytes()))},
        timeout=60,
    )


def upload(server, archive):
    response = send(server, archive)
    assert response.status_code == 202, response.text
    return response.json()["id"]


def wait_until(server, arrival, *statuses):
    def reached():
        response = HTTP.get(f"{server.url}/api/v1/imports/{arrival}/", timeout=60)
        status = response.json()["status"] if response.is_success else None
        assert status != "failed", response.text
        return status in (*statuses, "done")

    wait_for(reached, 120)


def children(process):
    return [
        int(pid)
        for path in Path(f"/proc/{process.pid}/task").glob("*/children")
        for pid in path.read_text().split()
    ]


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def kill_workers(server):
    for pid in children(server):
        with suppress(FileNotFoundError, ProcessLookupError):
            if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes():
                os.kill(pid, signal.SIGKILL)


def test_killing_the_worker_at_random_points_loses_nothing_and_keeps_what_people_set(wheelspin, archives):
    chance = random.Random(1)
    with wheelspin.serving() as server:
        wait_until(server, upload(server, archives()))
        muted = HTTP.get(f"{server.url}/api/v1/insights/").json()["results"][0]["id"]
        HTTP.patch(f"{server.url}/api/v1/insights/{muted}/", json={"status": "muted"}).raise_for_status()
        for _ in range(KILLS):
            arrival = upload(server, archives())
            wait_until(server, arrival, "running")
            time.sleep(chance.uniform(0, 0.4))
            kill_workers(server)
            wait_until(server, arrival)
    expected = archives.undisturbed()
    next(each for each in expected["insights"] if each["id"] == muted)["status"] = "muted"
    assert wheelspin.json("report") == expected
    assert not list((wheelspin.data / "scratch").iterdir())


def test_a_killed_server_takes_its_children_along_and_the_next_finishes_its_work(wheelspin, archives):
    with wheelspin.serving() as server:
        arrival = upload(server, archives())
        wait_until(server, arrival, "running")
        orphans = children(server)
        server.kill()
        wait_for(lambda: not any(map(is_alive, orphans)))
    with wheelspin.serving() as server:
        wait_until(server, arrival)
    assert wheelspin.json("report") == archives.undisturbed()


@pytest.mark.parametrize(("command", "stop"), [("serve", "SIGINT"), ("import", "SIGTERM")])
def test_a_signal_leaves_no_process_and_no_scratch_behind(wheelspin, archives, command, stop):
    archive = archives(150)
    arguments = ["--port", 0, "--no-browser", "--watch", archive.parent] if command == "serve" else [archive]
    with wheelspin.started(command, *arguments) as process:
        started = wait_for(lambda: children(process))
        time.sleep(0.3)
        os.killpg(process.pid, signal.Signals[stop])
        process.wait(60)
        wait_for(lambda: not any(map(is_alive, started)))
    if command == "import":
        assert process.returncode == 128 + signal.SIGTERM
        assert not list((wheelspin.data / "scratch").iterdir())
    assert "Traceback" not in process.log.read_text()


def test_two_imports_of_the_same_files_at_once_store_them_once(new_wheelspin, archives):
    archive = archives(25)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: new_wheelspin("import", archive.name, cwd=archive.parent), range(2)))
    assert new_wheelspin.json("report") == archives.undisturbed()


def test_pages_answer_and_take_changes_during_an_import(wheelspin, archives):
    with wheelspin.serving() as server, httpx.Client(base_url=server.url, timeout=60) as client:
        wait_until(server, upload(server, archives(5)))
        insight = client.get("/api/v1/insights/").json()["results"][0]["id"]
        arrival = upload(server, archives(30))
        rounds = 0
        while client.get(f"/api/v1/imports/{arrival}/").json()["status"] != "done":
            rounds += 1
            for page in ("/", "/runs/", "/imports/", f"/insights/{insight}/"):
                assert client.get(page).status_code == 200
            assert (
                client.patch(f"/api/v1/insights/{insight}/", json={"owner": f"o{rounds}"}).status_code == 200
            )
        assert client.get(f"/api/v1/insights/{insight}/").json()["owner"] == f"o{rounds}"
    assert wheelspin.json("report")["totals"] == archives.undisturbed()["totals"]


def test_a_full_disk_refuses_new_uploads_and_delays_accepted_ones(tmp_path, archives):
    wheelspin = Command(tmp_path / "home")

    def allow_files_of(size):
        for pid in (server.pid, *children(server)):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with wheelspin.serving() as server:
        first, second = archives(60), archives(25)
        accepted = upload(server, first)
        wait_until(server, accepted, "running")
        allow_files_of(100_000)
        with suppress(httpx.TransportError):  # the web server may fail to spool it, and hang up
            assert send(server, second).status_code in (503, 507)
        wait_for(lambda: re.search(r"Job \d+ .*(failed|lost)|Could not send", server.log.read_text()))
        allow_files_of(resource.RLIM_INFINITY)
        wait_until(server, accepted)
        wait_until(server, upload(server, second))
    assert wheelspin.json("report") == archives.undisturbed()


def test_a_team_server_outlives_an_emptied_redis_and_a_restart_of_postgresql(tmp_path, archives):
    port = free_port()
    with postgres_server() as postgres:
        wheelspin = Command(tmp_path / "home", postgres.url)
        wheelspin.env["WHEELSPIN_REDIS_URL"] = f"redis://127.0.0.1:{port}/0"
        with wheelspin.serving() as server, wheelspin.started("worker"):
            with redis_server(tmp_path, port):
                cut_off = upload(server, archives())
                wait_until(server, cut_off, "running")
            without_redis = upload(server, archives())
            with redis_server(tmp_path, port):
                wait_until(server, cut_off)
                wait_until(server, without_redis)
                restarted = upload(server, archives(45))
                wait_until(server, restarted, "running")
                time.sleep(0.5)
                postgres.control("restart")
                wait_until(server, restarted)
        assert wheelspin.json("report") == archives.undisturbed()
