"""Write this release's store, backup and surface: `python -m tests.releases.write`. See README.md."""

import gzip
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

from insights.upkeep.startup import open_store
from tests.builder import RunBuilder
from tests.command import SQLITE_FILE, Command, new_database
from tests.logs import claude_code_log
from tests.plan_samples import long, looping
from tests.releases.answers import answers

RELEASE = Path(__file__).parent.resolve() / version("wheelspin")
ATTIC, CELLAR = "/home/dev/attic", "/home/dev/cellar"


def write_logs(folder):
    runs = [
        RunBuilder(f"chore-{number}", branch="main")
        .prompt(ask)
        .bash(f"python job{number}.py", "bash: python: command not found", exit_code=127)
        .bash(f"python3 job{number}.py", "done")
        for number, ask in enumerate(("Load the prices", "Seed a test database", "Refresh the sitemap"))
    ]
    runs.append(looping(RunBuilder("deploy", branch="release").prompt("Deploy it"), tries=6))
    runs.append(long(source_id="rewrite", cwd=ATTIC, branch="rewrite"))
    runs += [RunBuilder(name, cwd=CELLAR).prompt("Look around").bash("ls") for name in ("kept", "deleted")]
    runs[-2].run.calls[0].model = "in-house"
    folder.mkdir()
    (folder / "notes.txt").write_text("Not a log.\n")
    for each in runs:
        (folder / f"{each.run.source_id}.jsonl").write_text(claude_code_log(each))


def use(wheelspin, repository):
    """Do once each thing that leaves something of a person's in the store."""
    from ingest.models import Project
    from insights.models import Insight, Status
    from insights.pipeline import lifecycle, merging, tuning
    from insights.upkeep.budgets import set_budget

    wheelspin("user", "add", "admin", "--sees-people", "--hand-over")
    wheelspin("delete", "run", "deleted", "--yes")
    projects = {each.name: each for each in Project.objects.all()}
    merging.merge_projects(projects["cellar"], projects["attic"])
    tuning.tune(projects["shop"], {"error-loop": {"min_tries": 4}}, [{"kind": "", "text": "make docs"}])
    cached = dict.fromkeys(("cache_read", "cache_write_5m", "cache_write_1h"), 1)
    tuning.set_price("in-house", {"input": 2, "output": 8, **cached})
    set_budget(None, 500)
    set_budget(projects["shop"].id, 120)
    wheelspin("plan", "--project", "attic", "--write", "--mark-fixed", "--dir", repository)
    lifecycle.set_status(Insight.objects.get(kind="error-loop"), Status.MUTED)
    recurring = Insight.objects.get(kind="recurring-error")
    lifecycle.set_status(recurring, Status.FIXED)
    lifecycle.set_owner(recurring, "platform")


def save(path, data):
    path.parent.mkdir(exist_ok=True)
    with path.open("xb") as file:  # a release's files never change
        file.write(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def save_store(wheelspin):
    from django.contrib.auth.models import User
    from django.db import connection

    from tests.people import browser_of
    from tests.releases.surface import surface

    save(RELEASE / "report.json", wheelspin("report", "--json").stdout.encode())
    client = browser_of(User.objects.get())
    said = answers(lambda path: client.get(f"/api/v1/{path}", SERVER_NAME="localhost").json())
    client.logout()
    save(RELEASE / "answers.json", f"{json.dumps(said, indent=2)}\n".encode())
    wheelspin("backup", RELEASE / "store.backup")
    connection.cursor().execute("VACUUM")
    connection.close()
    save(RELEASE / f"{SQLITE_FILE}.gz", (wheelspin.data / SQLITE_FILE).read_bytes())
    save(Path(f"{RELEASE}-surface/surface.txt"), "".join(f"{line}\n" for line in sorted(surface())).encode())


def save_postgresql(home):
    with new_database() as database:
        assert database, "set WHEELSPIN_TEST_DATABASE_URL"
        wheelspin = Command(home, database)
        wheelspin("restore", RELEASE / "store.backup")
        wheelspin("report")
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", "--no-privileges", database])
    # Lines with a backslash first are for psql alone.
    statements = (
        line for line in dump.splitlines(True) if not line.startswith((b"--", b"\\restrict", b"\\unrestrict"))
    )
    save(Path(f"{RELEASE}-postgresql/store.sql.gz"), b"".join(statements))


def main():
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(TZ="UTC", DJANGO_SETTINGS_MODULE="insights.site.settings")
        time.tzset()
        wheelspin = Command(Path(scratch, "home"))
        os.environ.update(wheelspin.env)
        write_logs(Path("logs"))
        wheelspin("import", shutil.make_archive("logs", "zip", base_dir="logs").rpartition("/")[2])
        open_store()
        Path("attic").mkdir()
        use(wheelspin, "attic")
        save_store(wheelspin)
        save_postgresql(Path(scratch, "team"))


if __name__ == "__main__":
    main()
