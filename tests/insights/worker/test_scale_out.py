import random
from contextlib import ExitStack

import httpx
import psycopg
import pytest
from django.core.files.base import ContentFile

from ingest.trace.limits import MB
from insights.models import Chunk
from insights.upkeep.storage import DatabaseStorage
from tests.command import Command, wait_for
from tests.logs import claude_code_log
from tests.team_history import calm, stuck


@pytest.mark.django_db
@pytest.mark.parametrize("size", [0, 1, MB, 2 * MB + 1])
def test_the_database_gives_back_a_file_of_any_size_until_it_is_deleted(size):
    storage, content = DatabaseStorage(), random.Random(size).randbytes(size)
    name = storage.save("upload", ContentFile(content))
    with storage.open(name) as file:
        assert file.read() == content
    assert storage.size(name) == size
    storage.delete(name)
    assert not Chunk.objects.exists()
    for ask in (storage.open, storage.size, storage.get_modified_time):
        with pytest.raises(FileNotFoundError):
            ask(name)


def write_logs(folder, laptop):
    """Both laptops have the project shop, and the same trouble in it."""
    folder.mkdir(parents=True)
    for number in range(12):
        build, project = (stuck, calm)[number % 3 == 2], ("shop", laptop)[number % 2]
        run = build(f"{laptop}-{number}", day=number, cwd=f"/home/{laptop}/code/{project}-app")
        (folder / f"{laptop}-{number}.jsonl").write_text(claude_code_log(run))
    return folder


@pytest.mark.postgresql
def test_two_workers_and_two_laptops_give_the_report_of_one_local_import(wheelspin, redis_url, tmp_path):
    database = wheelspin.env["WHEELSPIN_DATABASE_URL"]
    workers = [Command(tmp_path / f"worker-{number}", database) for number in range(2)]
    for machine in (wheelspin, *workers):
        machine.env["WHEELSPIN_REDIS_URL"] = redis_url
    laptops = {name: Command(tmp_path / name) for name in ("ada", "bob")}
    for name, laptop in laptops.items():
        wheelspin("user", "add", name, "--sees-people")
        laptop.env["WHEELSPIN_TOKEN"] = wheelspin("token", "create", name, "--scope", "send").stdout.strip()
    reader = wheelspin("token", "create", "ada", "--scope", "read").stdout.strip()
    logs = {name: write_logs(tmp_path / "logs" / name, name) for name in laptops}

    with ExitStack() as running:
        server = running.enter_context(wheelspin.serving())
        store = running.enter_context(psycopg.connect(database, autocommit=True))
        processes = [running.enter_context(worker.started("worker")) for worker in workers]
        pushes = [
            running.enter_context(laptop.started("push", logs[name], "--server", server.url))
            for name, laptop in laptops.items()
        ]
        assert [push.wait(120) for push in pushes] == [0, 0], [push.log.read_text() for push in pushes]
        work = "SELECT 1 FROM ingest_job WHERE key NOT IN ('announce', 'tidy')"
        wait_for(lambda: not store.execute(f"{work} UNION SELECT 1 FROM insights_chunk").fetchall())
        team = httpx.get(f"{server.url}/api/v1/report/", headers={"Authorization": f"Bearer {reader}"}).json()
        assert [process.poll() for process in processes] == [None, None]

    for process in processes:
        assert "Traceback" not in (log := process.log.read_text()), log
    assert not [machine for machine in (wheelspin, *workers) if (machine.data / "uploads").exists()]
    alone = Command(tmp_path / "alone")
    alone("import", *logs.values())
    assert team == alone.json("report")
    assert team["totals"]["runs"] == 24 and team["totals"]["waste_usd"] > 0
