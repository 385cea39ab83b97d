import copy
import random
from contextlib import closing
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest import models, store
from ingest.imports import intake
from ingest.sources import following
from ingest.sources.following import prefix
from ingest.sources.push import delta
from ingest.sources.walk import walk
from ingest.store import extending
from ingest.trace.rates import Rates
from insights import pipeline
from insights.pipeline.removal import remove_withdrawn
from insights.upkeep.erase import erase_runs
from insights.upkeep.retention import expire
from insights.worker import syncing
from tests.builder import MODEL, RunBuilder
from tests.following import Pushing, Serving, append, contents, report, write_in_pieces
from tests.history import work
from tests.ingest.formats.agent_logs import (
    LOGS,
    claude,
    claude_says,
    claude_user,
    codex,
    codex_line,
    codex_message,
    codex_turn,
    codex_usage,
)
from tests.logs import claude_code_log, json_lines
from tests.stored import emptied
from tests.ways_in import by_push

pytestmark = pytest.mark.django_db


@pytest.fixture
def root(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture
def unanalysed(monkeypatch):
    for name in ("follow_up", "analyse", "refresh", "settle"):
        monkeypatch.setattr(pipeline, name, lambda *_, **__: None)


def import_once(root):
    for file in walk(root):
        intake.read(file, None, True, lambda _: None)


def assert_as_one_import(root, follow, but=("file",), view=contents):
    with emptied():
        follow()
        followed = view(but)
    import_once(root)
    assert followed == view(but)


def long_run(steps=130, name="long"):
    return work(RunBuilder(name), random.Random(1), steps, result_words=3)


class Session:
    """A run whose log is followed as it is built."""

    def __init__(self, root, way=Serving, steps=130):
        self.builder, self.path, self.follower = long_run(steps), root / "a.jsonl", way(root)
        self.written = 0
        self.step()
        self.step()

    def step(self, result="Fine"):
        self.builder.bash("make", result)
        log = claude_code_log(self.builder)
        append(self.path, log[self.written :])
        self.written = len(log)
        return self.follower.look()


@pytest.mark.parametrize(
    ("name", "way"),
    [
        *((name, Serving) for name in ("claude-code", "codex", "gemini-cli", "copilot-cli", "pi")),
        *((name, Pushing) for name in ("claude-code", "codex")),
    ],
)
@pytest.mark.usefixtures("unanalysed")
def test_a_log_in_random_pieces_across_restarts_is_stored_as_one_import(name, way, root):
    def follow():
        with closing(way(root)) as follower:
            logs = {root / "a.jsonl": json_lines(LOGS[name]).encode()}
            write_in_pieces(follower, logs, random.Random(name), pieces=7)

    # A push says nothing of lines that change no step, and so not how far they went.
    assert_as_one_import(root, follow, but=("portions", "file") if way is Pushing else ())


def test_a_fork_and_a_subagent_in_random_pieces_give_the_store_and_the_report_of_one_import(root):
    original = long_run(90).repeat(6, "make", "No rule to make target", 2)
    fork = copy.deepcopy(original)
    fork.run.source_id = "fork"
    work(original, random.Random(2), 15, result_words=3)
    fork.wait(86_400).prompt("Try again").repeat(12, "rspec", "rspec: command not found", 127)
    subagent = RunBuilder("a1", parent_id="long").prompt("Look").repeat(3, "ls", "a b")
    logs = {
        root / f"{each.run.source_id}.jsonl": claude_code_log(each).encode()
        for each in (original, fork, subagent)
    }

    assert_as_one_import(
        root,
        lambda: write_in_pieces(Serving(root), logs, random.Random(3), pieces=4, restarts=0.1),
        view=lambda but: (contents(but), report()),
    )
    assert models.Step.objects.filter(inherited=True).count() == 96
    assert report()["insights"]


def resumed_twice():
    """The lines of a session's log that opens with copies of two earlier sessions."""
    records = claude(
        *(claude_user("Start"), claude_says("m1", "Done.")),
        *(claude_user("Go on", sessionId="s2"), claude_says("m2", "Done too.", sessionId="s2")),
        claude_user("Finish", sessionId="s3"),
    )
    return json_lines(records).splitlines(keepends=True)


def counted():
    remove_withdrawn()
    return dict(models.Run.objects.values_list("source_id", "model_calls"))


@pytest.mark.parametrize(("way", "cuts"), [(Serving, (1, 2, 4)), (Pushing, (2,))])
@pytest.mark.usefixtures("unanalysed")
def test_a_resumed_log_that_is_read_within_its_copied_history_leaves_no_earlier_run(way, cuts, root):
    with closing(way(root)) as follower:
        for end in (*cuts, None):
            (root / "s3.jsonl").write_text("".join(resumed_twice()[:end]))
            follower.restart()
            follower.look()
    assert counted() == {"s3": 2}


@pytest.mark.parametrize(("own_log", "more"), [("s1.jsonl", False), ("../elsewhere.jsonl", True)])
@pytest.mark.usefixtures("unanalysed")
def test_the_earlier_session_stays_if_it_has_a_log_there_or_told_more(own_log, more, root):
    lines = resumed_twice()
    last = json_lines(claude(claude_user("Bye", uuid="last", parentUuid="u0")))
    (root / own_log).write_text(lines[0] + (last if more else ""))
    for end in (0, 2, None):
        (root / "s3.jsonl").write_text("".join(lines[:end]))
        import_once(root.parent)
    assert counted() == {"s1": 1, "s3": 1}


@pytest.mark.parametrize("way", [Serving, Pushing])
@pytest.mark.usefixtures("unanalysed")
def test_a_step_loads_and_writes_only_its_own_pack_and_rows(way, root, monkeypatch):
    session = Session(root, way)
    rows = [models.Step.objects, models.ModelCall.objects, models.StepPack.objects]
    before, unpacked = [set(each.values_list("id", flat=True)) for each in rows], []
    real = extending.load_steps
    monkeypatch.setattr(
        extending, "load_steps", lambda *given: unpacked.extend(steps := real(*given)) or steps
    )
    monkeypatch.setattr(extending, "Outline", None)
    with CaptureQueriesContext(connection) as queries:
        session.step()
    assert [
        len(set(each.values_list("id", flat=True)) - ids) for each, ids in zip(rows, before, strict=True)
    ] == [1, 1, 1]
    assert unpacked == list(range(100, len(session.builder.run.steps) - 1))
    assert not any("ingest_job" in query["sql"] and "INSERT" in query["sql"] for query in queries)
    assert (models.Import.objects.count(), models.ImportedFile.objects.count()) == (1, 1)


@pytest.mark.usefixtures("unanalysed")
def test_a_result_that_comes_packs_later_is_stored_and_summed(root):
    builder = work(RunBuilder("long").prompt("Go").bash("serve", "No port", 1), random.Random(1), 230, 3)
    prompt, call, result, *others, last = claude_code_log(builder).splitlines(keepends=True)

    def follow():
        follower = Serving(root)
        for text in (prompt + call + "".join(others), last, result):
            append(root / "a.jsonl", text)
            follower.look()

    assert_as_one_import(root, follow)


@pytest.mark.usefixtures("unanalysed")
def test_a_pushed_correction_that_adds_nothing_is_believed(root):
    records = codex(
        *codex_turn(110, "Go"),
        *(codex_message("assistant", text) for text in "abc"),
        codex_line("token_usage_record", response_id="r1", usage=codex_usage(6)),
        codex_line("token_usage_record", response_id="r2", usage=codex_usage(7)),
        codex_line("compacted", message="So far.", compaction_response_id="r2"),
    )
    with closing(Pushing(root)) as follower:
        for part in (records[:-1], records[-1:]):
            append(root / "a.jsonl", json_lines(part))
            follower.restart()
            follower.look()
    assert [call.aside for call in store.load(models.Run.objects.get()).run.calls] == [False, True]


@pytest.mark.usefixtures("unanalysed")
def test_what_another_writer_did_meanwhile_is_kept(root):
    session = Session(root, steps=3)
    other = copy.deepcopy(session.builder).wait(1000)
    other.run.source_id = "other"
    other.reply("From elsewhere").run.source_id = "long"
    (root.parent / "b.jsonl").write_text(claude_code_log(other))
    import_once(root.parent / "b.jsonl")
    session.step()
    session.step()
    steps = store.load(models.Run.objects.get()).run.steps
    assert (len(steps), steps[-1].text) == (len(session.builder.run.steps) + 1, "From elsewhere")


@pytest.mark.usefixtures("unanalysed")
def test_a_pushed_step_that_comes_again_is_followed_up_again(root, monkeypatch):
    session, followed = Session(root, Pushing, steps=3), []
    send = session.follower.server.send
    monkeypatch.setattr(session.follower.server, "send", lambda *a, **k: send(*a, **k) or send(*a, **k))
    monkeypatch.setattr(pipeline, "follow_up", lambda row, here: followed.append(row.step_count))
    session.step()
    assert followed == [len(session.builder.run.steps)] * 2


def test_a_new_price_reaches_the_sums_of_a_run_that_goes_on(root):
    session = Session(root)
    pipeline.set_price(MODEL, dict.fromkeys(Rates.__struct_fields__, 1))
    pipeline.settle()
    session.step()
    costs = models.ModelCall.objects.values_list("cost_usd", flat=True)
    assert models.Run.objects.get().cost_usd == pytest.approx(sum(costs))


@pytest.mark.parametrize("way", [Serving, Pushing])
@pytest.mark.usefixtures("unanalysed")
def test_a_run_that_is_deleted_while_it_grows_stays_out(way, root):
    session = Session(root, way, steps=3)
    erase_runs(models.Run.objects.all())
    for _ in range(2):
        session.step()
    assert not models.Run.objects.exists()
    assert all(
        name.startswith("(deleted)") for name in models.ImportedFile.objects.values_list("name", flat=True)
    )


def test_a_run_whose_text_expired_gets_it_back_when_its_log_goes_on(root):
    session = Session(root, steps=3)
    pipeline.settle()
    assert expire(datetime.now(UTC)) == 1
    session.step()
    assert not any(step.is_blank for step in store.load(models.Run.objects.get()).run.steps)


@pytest.mark.usefixtures("unanalysed")
def test_a_secret_in_a_new_step_is_redacted(root):
    Session(root, steps=3).step("DB_PASSWORD=" + "q7Zk2Xw9Lm4Tb8Rv")
    assert store.load(models.Run.objects.get()).run.steps[-1].result.startswith("DB_PASSWORD=[redacted-")


def test_a_heavy_pack_is_indexed_by_the_pipeline(root, monkeypatch):
    monkeypatch.setattr(extending, "INDEXED_BYTES", 0)

    def follow():
        Session(root, steps=105)
        assert models.UnindexedRun.objects.exists()
        pipeline.settle()

    assert_as_one_import(root, follow)


@pytest.mark.usefixtures("unanalysed")
def test_a_large_log_counts_as_read_only_once_it_is_checked_wholly(root, monkeypatch):
    monkeypatch.setattr(prefix, "BLOCK_BYTES", 100)
    session = Session(root, steps=9)
    accounts = models.ImportedFile.objects.values_list("result", "stamp")
    assert accounts.get() == ("read", "")
    session.follower.look()
    assert accounts.get() == ("read", next(walk(root)).stamp)


@pytest.mark.usefixtures("unanalysed")
def test_at_the_start_a_log_that_may_grow_is_read_ahead_unless_the_last_start_failed(root, monkeypatch):
    monkeypatch.setattr(following, "LARGE_BYTES", 0)
    serving = Session(root, steps=3).follower
    for status, is_read_ahead in (("running", False), ("done", True)):
        models.Import.objects.update(status=status)
        serving.restart()
        (file,) = serving.folder.files()
        syncing.take_in(serving.folder, [file], True, serving.follower)
        assert (file in serving.follower.logs) == is_read_ahead


@pytest.mark.usefixtures("unanalysed")
def test_a_run_that_is_pushed_in_parts_is_analysed_with_the_last(root, monkeypatch):
    analysed, builder = [], long_run(20)
    monkeypatch.setattr(delta, "PART_BYTES", 1500)
    monkeypatch.setattr(pipeline, "analyse", lambda stored: analysed.append(stored.row.step_count))
    append(root / "a.jsonl", claude_code_log(builder))
    by_push(root)
    assert models.Run.objects.get().revision > 2
    assert analysed == [len(builder.run.steps)]
