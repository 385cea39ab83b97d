"""Raising a reader's version is all that it takes to put the store right: by import, sync or push."""

import io
import json
from contextlib import closing
from datetime import UTC, datetime

import pytest
import zstandard
from msgspec.structs import replace

from ingest import redact, store
from ingest.formats import SOURCES
from ingest.imports import uploads
from ingest.models import Assembly, ImportedFile, Piece, Run
from ingest.sources import push
from ingest.sources.folders import Folder
from ingest.sources.push import delta
from ingest.sources.push.receipts import Receipts
from ingest.sources.push.server import Verdict
from ingest.sources.walk import walk
from insights import pipeline
from insights.models import Finding, Pace
from insights.pipeline.importing import import_paths
from insights.upkeep.retention import expire
from insights.worker import syncing
from tests import spans
from tests.builder import START, RunBuilder
from tests.ingest import samples
from tests.ingest.formats.agent_logs import codex, codex_event, codex_message, uuid7
from tests.ingest.formats.benchmark_samples import atif, atif_step
from tests.ingest.reading import read_runs
from tests.logs import claude_code_log, iso, json_lines
from tests.readers import all_wrong, doubled, inflated, readers, with_phantoms
from tests.stored import emptied, put, work
from tests.team_history import DAY, stuck, tables_that_hold

pytestmark = pytest.mark.django_db
LATER = datetime.fromtimestamp(START + 400 * DAY, UTC)


class Laptop:
    """A folder of logs, and the ways from it into the store. It is its own server."""

    def __init__(self, folder):
        self.folder, self.logs, self.sent = folder, folder / "logs", []
        self.logs.mkdir(parents=True)

    def write(self, content, name="a.jsonl"):
        (path := self.logs / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json_lines(content) if isinstance(content, list) else claude_code_log(content))
        return path

    def by_import(self):
        import_paths([self.logs])

    def by_sync(self):
        Pace.objects.all().delete()  # a new reader comes long after any rest
        syncing.take_in(Folder(self.logs), list(Folder(self.logs).files()), starting=False)
        work()

    def by_push(self):
        self.sent.clear()
        with closing(Receipts(self.folder / "receipts", "server", "token")) as receipts:
            push.Push(receipts, ()).send(walk(self.logs), self)

    def send(self, packed, at_once=False):
        self.sent += map(json.loads, zstandard.decompress(packed).splitlines()[1:])
        arrival = uploads.receive(io.BytesIO(packed), "push.jsonl.zst", None)
        assert work() == []
        return arrival.id

    def check(self):
        pass

    def verdict(self, *_):
        return Verdict({})


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path)


@pytest.fixture(params=["by_import", "by_sync", "by_push"])
def take_in(laptop, request):
    return getattr(laptop, request.param)


def stored():
    return [store.load(row).run for row in Run.objects.order_by("source_id")]


def conversation(tools=5):
    builder = RunBuilder("a").prompt("List the files")
    for number in range(tools):
        builder.bash(f"ls {number}", f"file-{number}")
    return builder


def test_an_unchanged_file_is_read_again_and_its_run_analysed_again(laptop, take_in):
    path = laptop.write(stuck("a", times=2))
    with readers(1, lambda run: doubled(doubled(doubled(run)))):
        take_in()
    with readers(1):
        take_in()
    assert Finding.objects.exists()
    with readers(2):
        take_in()
        assert (stored(), Run.objects.get().reader_version) == (read_runs([path]), 2)
        assert not Finding.objects.exists()
        with readers(2, lambda _: pytest.fail("it was read again")):
            take_in()


def test_only_the_files_of_the_corrected_source_are_read_again(laptop, monkeypatch):
    laptop.write(conversation())
    laptop.write(samples.records("chat"), "chat.json")
    with readers(1, doubled):
        laptop.by_import()
    with readers(1), monkeypatch.context() as patch:
        patch.setitem(SOURCES, "chat", SOURCES["chat"]._replace(version=2))
        laptop.by_import()
    results = dict(ImportedFile.objects.filter(latest=True).values_list("format", "result"))
    assert results == {"chat": "read", "claude-code": "known"}


def test_a_file_that_the_older_reader_failed_on_is_read_again(laptop, take_in):
    path = laptop.write(conversation())
    with readers(1, lambda _: 1 / 0):
        take_in()
    with readers(2):
        take_in()
    assert stored() == read_runs([path])


def test_steps_that_only_the_older_longer_copy_had_stay(laptop, take_in):
    (whole,) = read_runs([laptop.write(conversation())])
    with readers(1, with_phantoms):
        take_in()
    laptop.write(conversation(3))
    with readers(2):
        take_in()
    assert stored()[0].steps == whole.steps[:4] + with_phantoms(replace(whole, steps=whole.steps[4:])).steps


def test_a_phantom_from_the_last_record_of_a_log_goes(laptop, take_in):
    path = laptop.write(conversation())
    with path.open("a") as log:
        log.write(json_lines([{"type": "queue-operation", "timestamp": iso(START + 99)}]))

    def mistake(run):
        return replace(run, steps=[*run.steps, replace(run.steps[0], key="queued", at=START + 99)])

    with readers(1, mistake):
        take_in()
    with readers(2):
        take_in()
    assert stored() == read_runs([path])


def test_newer_redaction_replaces_the_text(laptop, take_in, monkeypatch):
    laptop.write(conversation().prompt("The password is a zebra in a very long hat"))
    take_in()
    assert tables_that_hold("zebra")
    secret, find_secrets = b"a zebra in a very long hat", redact.find_secrets
    monkeypatch.setattr(redact, "VERSION", redact.VERSION + 1)
    monkeypatch.setattr(redact, "_name", redact.redact_text)  # which remembers nothing of the older rules
    monkeypatch.setattr(
        redact,
        "find_secrets",
        lambda data: [(at, at + len(secret))] if (at := data.find(secret)) >= 0 else find_secrets(data),
    )
    take_in()
    assert (tables_that_hold("zebra"), Run.objects.get().redaction_version) == (set(), redact.VERSION)


@pytest.mark.parametrize("name", samples.NAMES)
def test_every_format_is_put_right(laptop, name):
    laptop.write(samples.records(name))
    with emptied():
        laptop.by_import()
        right = stored()
    with readers(1, lambda run: with_phantoms(inflated(run))):
        laptop.by_import()
    assert stored() != right
    with readers(2):
        laptop.by_import()
    assert stored() == right


def test_an_old_client_adds_what_is_new_and_undoes_nothing(tmp_path):
    new, old = Laptop(tmp_path / "new"), Laptop(tmp_path / "old")
    (short,) = read_runs([new.write(conversation(3))])
    with readers(2):
        new.by_push()
    (whole,) = read_runs([old.write(conversation())])
    with readers(1, all_wrong):
        old.by_push()
    assert stored()[0].steps == short.steps + all_wrong(replace(whole, steps=whole.steps[4:])).steps

    new.write(conversation())
    with readers(2):
        new.by_push()
    assert len(new.sent[0]["run"]["steps"]) == 3
    assert stored() == [whole]


def test_a_correction_may_be_pushed_in_parts(laptop, monkeypatch):
    path = laptop.write(conversation(12))
    with readers(1, all_wrong):
        laptop.by_push()
    monkeypatch.setattr(delta, "PART_BYTES", 600)
    monkeypatch.setattr(push, "UPLOAD_BYTES", 1)
    with readers(2):
        laptop.by_push()
    assert len(laptop.sent) > 3
    assert stored() == read_runs([path])


def test_an_addition_loses_nothing_on_a_server_that_took_the_first_push_for_the_oldest_reading(laptop):
    laptop.write(conversation(3))
    with readers(2):
        laptop.by_push()
        Run.objects.update(portions="", reader_version=1)  # as a server of 0.1.0 left it
        path = laptop.write(conversation())
        laptop.by_push()
    assert stored() == read_runs([path])


@pytest.mark.parametrize(
    "claim",
    [{"version": 2**70}, {"version": 10**9}, {"reader": "a\0b"}, {"covers": [[9, 1]]}, {"redaction": 0}],
)
def test_a_pushed_reading_that_cannot_be_true_replaces_nothing(laptop, claim):
    path = laptop.write(conversation())
    with readers(1):
        laptop.by_push()
    record = laptop.sent[0] | {"reading": {"version": 2, "covers": [[1, 2e9]]} | claim}
    record["run"] |= {"steps": record["run"]["steps"][:1], "calls": []}
    laptop.send(zstandard.compress(push.HEADER + b"\n" + json_lines([record]).encode()))
    assert (stored(), Run.objects.get().reader_version) == (read_runs([path]), 1)


@pytest.mark.parametrize("has_record", [True, False])
def test_a_run_is_assembled_again_from_its_stored_pieces(laptop, has_record):
    path = laptop.write([spans.request(*spans.ORDER_TRACE)])
    with readers(1, all_wrong):
        laptop.by_import()
    if not has_record:  # as in a store of 0.1.0
        pipeline.assemble.ASSEMBLE.records().delete()
    with readers(2):
        pipeline.settle()
        assert pipeline.assemble.ASSEMBLE.due() == []
    assert (stored(), Run.objects.get().reader_version) == (read_runs([path]), 2)


def test_a_newer_reading_of_a_piece_replaces_a_larger_one_for_good(tmp_path):
    def trace(result):
        return [spans.request(spans.ORDER_TRACE[0], spans.span(3, 1, 2, 4, spans.tool("c1", 7, result)))]

    for number, (version, result) in enumerate(
        [(1, "In Oslo, misread"), (2, "In Oslo"), (1, "In Oslo, again")]
    ):
        laptop = Laptop(tmp_path / str(number))
        laptop.write(trace(result))
        with readers(version):
            laptop.by_push()
    assert (stored()[0].steps[-1].result, Piece.objects.count()) == ("In Oslo", 2)


def test_a_run_that_is_one_piece_keeps_the_steps_of_its_older_longer_copy(laptop):
    def write(*replies):
        steps = [atif_step("user", "Count"), *(atif_step("agent", reply) for reply in replies)]
        laptop.write([atif(*steps)], "job/dates__Ab3dEf9/agent/trajectory.json")

    write("One, misread", "Two", "Three")
    with readers(1):
        laptop.by_import()
    write("One", "Two")
    with readers(2):
        laptop.by_import()
    assert spans.story(stored()[0]) == ["Count", "One", "Two", "Three"]


def without_prompts(run):
    return replace(run, steps=run.steps[1:])


@pytest.mark.parametrize("mistake", [without_prompts, all_wrong])
def test_an_expired_run_gets_no_text_back_and_keeps_its_findings(laptop, take_in, mistake):
    laptop.write(stuck("a").reply("A zebra."))
    laptop.write([spans.request(*spans.ORDER_TRACE)], "spans.jsonl")
    with readers(1, mistake):
        take_in()
        assert expire(LATER) == 2
    before = stored(), sorted(Finding.objects.values_list("id", "steps"))
    with readers(2):
        pipeline.settle()
        take_in()
    assert before[1]
    assert (stored(), sorted(Finding.objects.values_list("id", "steps"))) == before
    assert tables_that_hold("zebra") | tables_that_hold("Oslo") == set()
    assert Assembly.objects.get().error == ""


def test_an_expired_run_that_goes_on_is_read_in_full_by_the_newer_reader(laptop, take_in):
    laptop.write(conversation())
    with readers(1, all_wrong):
        take_in()
        assert expire(LATER) == 1
    path = laptop.write(conversation().wait(3 * DAY).prompt("Go on"))
    with readers(2):
        take_in()
    assert (stored(), Run.objects.get().expired) == (read_runs([path]), False)


def test_assembling_again_keeps_the_steps_whose_pieces_expired(laptop):
    laptop.write([spans.request(*spans.ORDER_TRACE)]).rename(laptop.logs / "first.jsonl")
    with readers(1):
        laptop.by_import()
        assert expire(LATER) == 1
        (laptop.logs / "first.jsonl").unlink()
        laptop.write([spans.request(spans.span(9, 1, 3 * DAY, 3 * DAY + 1, spans.tool("c9", 8, "Lost")))])
        laptop.by_import()
    with readers(2):
        pipeline.settle()
    assert Run.objects.get().step_count == 4


def test_only_a_newer_reader_can_withdraw_a_run_and_its_findings(laptop, take_in):
    def withdrawn(run):
        return replace(run, steps=[], calls=[], withdrawn=True)

    laptop.write(stuck("a"))
    with readers(2):
        take_in()
    with readers(1, withdrawn):
        take_in()
    assert Finding.objects.exists()
    with readers(3, withdrawn):
        take_in()
    assert not (Run.objects.exists() or Finding.objects.exists())
    with readers(4):
        take_in()
    assert Finding.objects.exists()


def test_codexs_copy_of_another_agents_conversation_goes_when_its_file_is_read_again(laptop, take_in):
    turn = codex_event("task_started", turn_id="external-import-turn-1")
    laptop.write(codex(turn, codex_message("user", "Hello"), codex_message("assistant", "Hello.")))
    put(RunBuilder(uuid7(100), agent="codex").prompt("Hello").reply("Hello."))
    take_in()
    assert not Run.objects.exists()
