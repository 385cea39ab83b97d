"""What 0.1.0 sends from a laptop, or left on one, must still work. README.md says what the folder holds."""

import hashlib
import json
import shutil
import sqlite3
import sysconfig
from contextlib import closing
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ingest.sources.push.receipts import Receipts
from tests.insights.live.guard.agents import InstalledAgent, told
from tests.insights.live.install.test_hooks import FILES
from tests.stored import work

CLIENTS = Path(__file__).parent / "0.1.0-clients"
EXPECTED = json.loads((CLIENTS / "expected.json").read_text())
SERVER = "http://127.0.0.1:1"  # it only names the receipts: a dry run sends nothing


def push(client, name):
    """Send a recorded request, and ask after it as the client of 0.1.0 does."""
    request = json.loads((CLIENTS / f"push/{name}.json").read_text())
    body, content_type = (CLIENTS / f"push/{name}.body").read_bytes(), request["headers"].pop("Content-Type")
    response = client.generic("POST", request["path"], body, content_type, headers=request["headers"])
    assert (response.status_code, type(response.json()["id"])) == (202, int)
    work()
    state = client.get(f"{request['path']}{response.json()['id']}/", headers=request["headers"])
    assert state.json()["status"] == "done"


def assert_has_the_longer_logs(client):
    report = client.get("/api/v1/report/").json()
    for name in ("runs", "model_calls", "tool_calls", "tokens", "cost_usd"):
        assert report["totals"][name] == EXPECTED["totals"][name], name
    for kind, old_id in EXPECTED["insights"].items():
        insight = client.get(f"/api/v1/insights/{old_id}/").json()
        assert (insight["kind"], insight["project"]) == (kind, "shop")


def longer_logs(home):
    shutil.copytree(CLIENTS / "logs", home / "logs")
    shutil.copy(CLIENTS / "push/longer-2.jsonl", home / "logs/2.jsonl")


def test_the_server_takes_its_push_and_the_delta_that_follows(db, client):
    push(client, "whole")
    totals = client.get("/api/v1/report/").json()["totals"]
    assert (totals["runs"], totals["tool_calls"]) == (3, 15)
    push(client, "delta")
    assert_has_the_longer_logs(client)


def test_an_upgraded_laptop_reads_its_receipts_and_sends_the_rest(db, client, wheelspin):
    home, folder = wheelspin.home.resolve(), wheelspin.data / "pushed"
    longer_logs(home)
    folder.mkdir(parents=True)
    name = hashlib.sha256(f"{SERVER} ".encode()).hexdigest()[:32]
    script = (CLIENTS / "push/receipts.sql").read_text()
    with closing(sqlite3.connect(folder / f"{name}.sqlite3")) as stored:
        stored.executescript(script.replace(b"/home/dev".hex().upper(), bytes(home).hex()))
    with closing(Receipts(folder, SERVER, "")) as receipts:
        assert [len(marks.steps) for marks in receipts.of(home / "logs/2.jsonl").runs.values()] == [7]

    push(client, "whole")
    rest = wheelspin("push", "logs", "--server", SERVER, "--dry-run", cwd=home).stdout
    client.post("/api/v1/imports/", {"file": SimpleUploadedFile("push.jsonl", rest.encode())})
    work()
    assert_has_the_longer_logs(client)


def installed(wheelspin, agent):
    """Lay out the agent's settings and the known errors, with this program and this home in the command."""
    text = (CLIENTS / f"guard/{agent}.json").read_text()
    text = text.replace("/opt/wheelspin/bin", sysconfig.get_path("scripts"))
    settings = wheelspin.home / FILES[agent]
    settings.parent.mkdir()
    settings.write_text(text.replace("/home/dev", str(wheelspin.home)))
    (wheelspin.data / "guard").mkdir(parents=True, exist_ok=True)
    shutil.copy(CLIENTS / "guard/known-errors.json", wheelspin.data / "guard")
    return settings


@pytest.mark.parametrize("name", FILES)
def test_its_hook_gives_a_known_way_out_nudges_and_then_blocks(wheelspin, name):
    agent = InstalledAgent(name, installed(wheelspin, name), wheelspin.env)
    assert "bundle exec rspec" in told(agent.run("rspec spec", "bash: rspec: command not found", 127))
    first, second, nudge, refusal = (agent.run("make deploy", "error: no such target", 2) for _ in range(4))
    assert (first, second) == (None, None)
    assert "`make deploy`" in told(nudge)
    assert '"deny"' in json.dumps(refusal)


@pytest.mark.parametrize("upgraded", [False, True])
def test_install_only_adds_events_to_its_hooks_and_uninstall_takes_them_out(wheelspin, upgraded):
    files = [installed(wheelspin, name) for name in FILES]
    if upgraded:
        before = [json.loads(file.read_text())["hooks"] for file in files]
        wheelspin("guard", "install", "--on-trip", "block", "--yes")
        for file, old in zip(files, before, strict=True):
            hooks = json.loads(file.read_text())["hooks"]
            assert {event: hooks[event] for event in old} == old
            assert hooks.keys() & {"Stop", "AfterAgent"}
    wheelspin("guard", "uninstall", "--yes")
    assert [json.loads(file.read_text()) for file in files] == [{}] * len(FILES)


def test_its_rules_and_skill_count_as_installed_and_undo_takes_them_out(wheelspin, tmp_path):
    repository = tmp_path / "shop"
    shutil.copytree(CLIENTS / "fix/dot-claude", repository / ".claude")
    rules = Path(shutil.copy(CLIENTS / "fix/CLAUDE.md.txt", repository / "CLAUDE.md"))
    longer_logs(wheelspin.home)
    wheelspin("import", wheelspin.home / "logs")
    assert "It is installed already." in wheelspin("fix", "--dir", repository).stdout

    wheelspin("fix", EXPECTED["insights"]["recurring-error"], "--undo", "--dir", repository)
    assert "rspec" not in rules.read_text() and "`make`" in rules.read_text()
    wheelspin("fix", "--undo", "--dir", repository)
    assert list(repository.iterdir()) == [rules]
    assert rules.read_text() == "# Shop\n\nKeep prices in cents.\n"
