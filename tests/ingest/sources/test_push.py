import json
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from ingest.sources import push
from ingest.sources.push import Push, delta, server
from ingest.sources.push.receipts import Receipts
from ingest.sources.push.server import PushFailed, Server
from ingest.sources.walk import walk
from ingest.store.merge import merge
from tests.builder import RunBuilder
from tests.checkouts import PAYMENTS, SEARCH, checkout
from tests.ingest.planted_secrets import planted
from tests.ingest.reading import read_runs
from tests.logs import claude_code_log


class Listener(BaseHTTPRequestHandler):
    """Gives the answers that it was told to, and then accepts."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        usual = 202 if body else 400  # as release 0.1.0 answers when the file is missing
        status, headers = self.server.answers.pop(0) if self.server.answers else (usual, {})
        if status == 202:
            packed = body.partition(b"\r\n\r\n")[2].rpartition(b"\r\n--")[0]
            self.server.uploads.append(zstandard.decompress(packed).decode())
        said = {"file": ["No file was submitted."]} if status == 400 else {"id": len(self.server.uploads)}
        self.answer(status, headers, said)

    def do_GET(self):
        self.answer(200, {}, self.server.state)

    def answer(self, status, headers, body):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    class Laptop(ThreadingHTTPServer):
        logs, answers, uploads, pauses, state = tmp_path / "logs", [], [], [], {"status": "done"}

        def write(self, builder):
            (self.logs / f"{builder.run.source_id}.jsonl").write_text(claude_code_log(builder))

        def push(self, token="a", exclude=(), again=False):
            """Gives the runs that were accepted."""
            self.uploads.clear()
            address = f"http://127.0.0.1:{self.server_port}"
            with (
                closing(Server(address, token, False, lambda _: None)) as target,
                closing(Receipts(tmp_path / "receipts", address, token)) as receipts,
            ):
                self.summary = Push(receipts, exclude, again).send(walk(self.logs), target)
            return [json.loads(line)["run"] for each in self.uploads for line in each.splitlines()[1:]]

    with Laptop(("127.0.0.1", 0), Listener) as made:
        made.logs.mkdir()
        monkeypatch.setattr(server.time, "sleep", made.pauses.append)
        threading.Thread(target=made.serve_forever, args=[0.01]).start()
        yield made
        made.shutdown()


def conversation(name="one", steps=6, **fields):
    builder = RunBuilder(name, **fields).prompt("List the files")
    for number in range(steps):
        builder.bash(f"ls {number}", f"file-{number}")
    return builder


def test_only_what_is_new_is_sent_for_each_token(laptop):
    laptop.write(builder := conversation())
    assert len(laptop.push()[0]["steps"]) == 7
    assert laptop.push() == []
    laptop.write(builder.reply("That is all."))
    assert [step["kind"] for step in laptop.push()[0]["steps"]] == ["tool", "reply"]
    assert len(laptop.push(token="b")[0]["steps"]) == len(laptop.push(again=True)[0]["steps"]) == 8


def test_no_planted_secret_leaves_or_is_noted(laptop, tmp_path):
    builder = RunBuilder("leaky")
    for text, _ in planted().values():
        builder.prompt(text).bash(text, text).reply(text)
    laptop.write(builder)
    assert laptop.push()
    left = "".join(laptop.uploads) + next((tmp_path / "receipts").iterdir()).read_text("latin-1")
    assert [kind for kind, (_, secret) in planted().items() if secret in left] == []


def test_a_clone_is_named_by_its_remote_and_can_be_excluded_by_that_name(laptop, tmp_path):
    clone = tmp_path / "my-copy"
    subprocess.run(["git", "init", "-q", clone], check=True)
    subprocess.run(
        ["git", "-C", clone, "remote", "add", "origin", "https://me:pw@example.com/team/shop"], check=True
    )
    laptop.write(conversation(cwd=str(clone)))
    assert laptop.push(exclude=["Shop"]) == []
    assert [name for name, _ in laptop.summary.counted(laptop.summary.excluded)] == ["shop"]
    assert laptop.push()[0]["repository"] == "https://example.com/team/shop"


@pytest.mark.parametrize(
    ("excluded", "sent"),
    [
        ("backend", []),
        ("payments/backend", ["search"]),
        ("github.com/payments/backend", ["search"]),
        (SEARCH, ["payments"]),
        ("blog", ["payments", "search", "unknown"]),
    ],
)
def test_a_longer_name_excludes_one_repository_and_what_may_be_of_it(laptop, tmp_path, excluded, sent):
    for name, remote in (("payments", PAYMENTS), ("search", SEARCH)):
        laptop.write(conversation(name, cwd=str(checkout(tmp_path / name, origin=remote))))
    laptop.write(conversation("unknown", cwd="/gone/backend"))
    assert sorted(run["source_id"] for run in laptop.push(exclude=[excluded])) == sent
    counted = laptop.summary.counted(laptop.summary.sent) + laptop.summary.counted(laptop.summary.excluded)
    assert sorted(counted) == [("backend", 1), ("payments/backend", 1), ("search/backend", 1)]


def test_an_outage_loses_nothing_and_repeats_nothing(laptop, monkeypatch):
    monkeypatch.setattr(push, "UPLOAD_BYTES", 1)
    for name in "abc":
        laptop.write(conversation(name))
    laptop.answers += [(202, {}), (202, {}), *[(503, {})] * server.ATTEMPTS]
    with pytest.raises(PushFailed, match="answered 503"):
        laptop.push()
    assert [run["source_id"] for run in laptop.push()] in (["b", "c"], ["c"])
    assert laptop.push() == []


def test_it_waits_as_long_as_it_is_asked_to(laptop):
    laptop.write(conversation())
    laptop.answers.append((429, {"Retry-After": "42"}))
    assert len(laptop.push()) == 1
    assert laptop.pauses == [42]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((401, {}), "WHEELSPIN_TOKEN"),
        ((403, {}), "does not let this token send"),
        ((200, {}), "not that of a Wheelspin"),
        ((301, {"Location": "https://example.com/"}), "moved to"),
    ],
)
def test_a_refusal_names_its_cause_and_the_run_is_sent_next_time(laptop, answer, reason):
    laptop.write(conversation())
    laptop.answers.append(answer)
    with pytest.raises(PushFailed, match=reason):
        laptop.push()
    assert len(laptop.push()) == 1


def test_what_the_server_could_not_read_is_sent_again(laptop):
    laptop.write(conversation())
    laptop.state = {"status": "failed", "error": "the disk is full"}
    with pytest.raises(PushFailed, match="the disk is full"):
        laptop.push()
    laptop.state = {"status": "done"}
    assert len(laptop.push()) == 1


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_is_told_though_nothing_is_new(laptop, status):
    laptop.write(conversation())
    laptop.push()
    laptop.answers.append((status, {}))
    with pytest.raises(PushFailed, match=str(status)):
        laptop.push()


def test_a_verdict_that_comes_late_is_heard_by_the_next_push(laptop, monkeypatch):
    monkeypatch.setattr(push, "CONFIRM_SECONDS", 0)
    laptop.write(conversation())
    laptop.state = {"status": "queued"}
    laptop.push()
    assert (laptop.summary.unconfirmed, laptop.push(), laptop.summary.unconfirmed) == (1, [], 1)
    laptop.state = {"status": "done", "files": {"skipped": 1}}
    assert len(laptop.push()) == len(laptop.summary.refused) == 1


def test_where_the_server_names_no_run_each_is_sent_alone(laptop, monkeypatch):
    def answer(listener):
        is_broken = '"bad"' in laptop.uploads[int(listener.path.split("/")[-2]) - 1]
        listener.answer(200, {}, {"status": "done", "files": {"skipped": int(is_broken)}})

    monkeypatch.setattr(Listener, "do_GET", answer)
    for name in ("a", "bad", "c"):
        laptop.write(conversation(name))
    assert [run["source_id"] for run in laptop.push()] == ["a", "bad", "c"] * 2
    assert [run.source_id for run, _ in laptop.summary.refused.values()] == ["bad"]
    assert laptop.summary.counted(laptop.summary.sent) == [("shop", 2)]
    assert [run["source_id"] for run in laptop.push()] == ["bad"]


def test_a_run_that_is_too_large_for_a_proxy_holds_up_no_other(laptop):
    for name in "ab":
        laptop.write(conversation(name))
    laptop.answers += [(413, {}), (413, {})]
    assert [run["source_id"] for run in laptop.push()] == ["b"]
    [(run, reason)] = laptop.summary.refused.values()
    assert (run.source_id, "413" in reason) == ("a", True)


def test_a_skipped_file_is_listed_every_time(laptop):
    (laptop.logs / "notes.txt").write_text("Buy milk")
    for _ in range(2):
        laptop.push()
        assert [reason for _, reason in laptop.summary.skipped] == ["not a known trace format"]


@given(st.lists(st.floats(0.05, 1), max_size=6))
def test_the_deltas_of_a_log_cut_anywhere_add_up_to_the_whole(tmp_path_factory, cuts):
    builder = conversation(steps=3).reply("Next?").compact().prompt("Go on").bash("make", "no", 2)
    log, path = claude_code_log(builder), tmp_path_factory.mktemp("cut") / "log.jsonl"
    first_line = log.index("\n") + 1
    stored = sent = None
    for cut in [*sorted(cuts), 1]:
        path.write_text(log[: max(int(cut * len(log)), first_line)])
        (run,) = read_runs([path])
        if news := delta.delta(run, marks := delta.marks_of(run), sent):
            stored, sent = merge(stored, news) if stored else news, marks
    assert stored == run


def test_a_long_run_goes_in_parts_that_make_it_whole(monkeypatch):
    monkeypatch.setattr(delta, "PART_BYTES", 400)
    run = conversation(steps=12).run
    stored, *others = delta.parts(run)
    for part in others:
        stored = merge(stored, part)
    assert others
    assert stored == run
