import os
import signal
import socket

import httpx
import pytest

from tests.builder import RunBuilder
from tests.command import Command, wait_for
from tests.logs import claude_code_log
from tests.services import HTTP

# Python runs it as each process starts.
KILLER = """
import os, sys
sys.addaudithook(lambda event, given: event == "open" and str(given[0]).endswith("killer.jsonl")
                 and sys._getframe(2).f_code.co_name == "magic" and os._exit(9))
"""


def report(server):
    return HTTP.get(f"{server.url}/api/v1/report/").json()


def write(path, builder):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(claude_code_log(builder))


def loop(name):
    builder = RunBuilder(name).prompt("Deploy it")
    for _ in range(4):
        builder.bash("ssh web", "Permission denied (publickey).", 255)
    return builder


def is_gone(group):
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return True
    return False


def test_serve_follows_a_usual_folder_across_a_restart_and_leaves_no_process(new_wheelspin):
    log, builder = new_wheelspin.home / ".claude/projects/shop/a.jsonl", loop("a")
    with new_wheelspin.serving() as server:
        write(log, builder)
        wait_for(lambda: report(server)["insights"])
        write(log, builder.bash("ls", "README.md"))
        wait_for(lambda: report(server)["totals"]["tool_calls"] == 5)
        os.killpg(server.pid, signal.SIGINT)
        server.wait()
        wait_for(lambda: is_gone(server.pid))
        assert "Traceback" not in server.log.read_text()
    write(log, builder.bash("pwd", "/shop"))
    with new_wheelspin.serving() as server:
        wait_for(lambda: report(server)["totals"]["tool_calls"] == 6)
        assert len(HTTP.get(f"{server.url}/api/v1/imports/").json()["results"]) == 1


def test_a_file_that_kills_its_reader_is_set_aside(wheelspin, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(KILLER)
    wheelspin.env["PYTHONPATH"] = str(tmp_path)
    write(tmp_path / "logs/first.jsonl", loop("first"))
    with wheelspin.serving("--watch", tmp_path / "logs") as server:
        wait_for(lambda: report(server)["totals"]["runs"])
        write(tmp_path / "logs/killer.jsonl", loop("killer"))
        assert "killed the process" in wait_for(lambda: report(server)["skipped"])[0]["reason"]
        write(tmp_path / "logs/later.jsonl", loop("later"))
        wait_for(lambda: report(server)["totals"]["runs"] == 2)


def test_a_port_in_use_gives_one_line(wheelspin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (line,) = wheelspin("serve", "--port", port, status=2).stderr.splitlines()
    assert f"port {port} is in use" in line


def test_pushes_from_a_growing_folder_give_the_report_of_one_import(wheelspin, tmp_path):
    laptop, logs, builders = Command(tmp_path / "laptop"), tmp_path / "logs", [loop("a"), loop("b")]
    for builder in builders:
        write(logs / f"{builder.run.source_id}.jsonl", builder)
    with wheelspin.serving() as server:
        assert '"source_id":"a"' in laptop("push", logs, "--server", server.url, "--dry-run").stdout
        assert report(server)["totals"]["runs"] == 0
        assert "Sent 2 new or changed runs" in laptop("push", logs, "--server", server.url).stdout
        with laptop.started("push", logs, "--server", server.url, "--watch") as watching:
            wait_for(lambda: "Following" in watching.log.read_text())
            write(logs / "a.jsonl", builders[0].bash("ssh web", "Permission denied (publickey).", 255))
            wait_for(lambda: "Sent 1 new or changed run" in watching.log.read_text())
        newer = HTTP.post(f"{server.url}/api/v1/imports/", headers={"Wheelspin-Push": "99"})
    assert (newer.status_code, "upgrade the server" in newer.text) == (400, True)
    assert wheelspin.json("report") == laptop.json("scan", logs)
    assert not (laptop.data / "wheelspin.sqlite3").exists()


@pytest.mark.parametrize("address", ["example.com", "ftp://example.com", "http://"])
def test_push_refuses_what_is_not_an_address(wheelspin, tmp_path, address):
    assert "https://" in wheelspin("push", tmp_path, "--server", address, status=2).stderr


def test_the_demo_shows_most_kinds_and_two_fixes_in_a_store_of_its_own(new_wheelspin, tmp_path):
    new_wheelspin.env["WHEELSPIN_DATABASE_URL"] = f"sqlite:///{tmp_path}/mine.sqlite3"
    with new_wheelspin.serving("--demo") as server:
        shown = report(server)
        (fixed,) = (each for each in shown["insights"] if each["status"] == "fixed")
        proof = HTTP.get(f"{server.url}/api/v1/insights/{fixed['id']}/proof/").json()["proof"]
        plan = HTTP.get(f"{server.url}/api/v1/plan/").json()
        server.terminate()
        server.wait()
    assert ".claude/settings.json" in plan["changes"][0]["files"]
    assert len({each["kind"] for each in shown["insights"]}) >= 9
    assert [each["status"] for each in shown["insights"]].count("regressed") == 1
    assert proof["verdict"] == "worked"
    assert shown["skipped"] == shown["incomplete"] == []
    assert 0 < shown["totals"]["waste_usd"] < shown["totals"]["cost_usd"] / 5
    assert not new_wheelspin.data.exists()
    assert not (tmp_path / "mine.sqlite3").exists()


def test_the_answer_to_head_has_no_body_and_too_large_an_upload_is_told_what_to_do(wheelspin, tmp_path):
    with wheelspin.serving("--watch", tmp_path) as server:
        url = httpx.URL(server.url)

        def answer(request, header):
            with socket.create_connection((url.host, url.port)) as client:
                client.sendall(f"{request} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode())
                head, _, body = client.makefile("rb").read().partition(b"\r\n\r\n")
            return int(head.split()[1]), body.decode()

        assert answer("HEAD /healthz", "Connection: close") == (200, "")
        status, page = answer("POST /imports/", f"Content-Length: {9 << 30}")
        assert status == 413 and "<h1>That is too much at once" in page and "send it in parts" in page
        status, error = answer("POST /api/v1/imports/", f"Content-Length: {9 << 30}")
        assert status == 413 and error.startswith('{"detail": "An upload takes up to 8 GB')
