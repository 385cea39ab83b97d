import io
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone
from msgspec.structs import replace

from ingest.imports import uploads
from ingest.models import Import, ImportedFile, Job, Run
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import Chunk, Finding, StageRecord
from insights.pipeline.importing import import_paths
from insights.queries.filters import Filter
from insights.queries.report import build
from insights.upkeep.retention import expire
from insights.upkeep.tidy import tidy
from tests.builder import START
from tests.logs import claude_code_log, json_lines
from tests.stored import put
from tests.team_history import DAY, calm, stuck, tables_that_hold

pytestmark = pytest.mark.django_db
DAY_TEN = datetime.fromtimestamp(START + 10 * DAY, UTC)


def talkative(name, day=0):
    run = stuck(name, day, title="Zebra")
    run.run.steps[0].text = "Why does the zebra service time out on every third request?"
    return run.read("zebra.py", "zebra = 1").bash("ls", "no zebra here", exit_code=1).reply("A zebra.")


def test_old_text_goes_and_the_report_stays_even_after_a_new_analysis():
    put(talkative("old"), calm("recent", day=20))
    before = build(Filter(), LOCAL)
    assert {"Run", "Step", "StepPack", "Signal"} <= tables_that_hold("zebra")

    assert expire(DAY_TEN) == 1
    assert tables_that_hold("zebra") == set()
    assert "StepPack" in tables_that_hold("recent/0.py")
    assert build(Filter(), LOCAL) == before
    StageRecord.objects.update(version="an older one")
    pipeline.settle()
    assert build(Filter(), LOCAL) == before


def test_a_recent_run_keeps_a_finding_that_it_shares_with_expired_ones():
    put(talkative("first"), talkative("second", day=1), talkative("third", day=20))
    shared = Finding.objects.filter(insight__kind="repeated-ask")
    assert shared.count() == 3
    expire(DAY_TEN)
    put(stuck(day=21, command="npm test"))
    assert shared.count() == 3


def test_the_same_log_does_not_bring_the_text_back_and_a_longer_one_counts_once():
    run = talkative("old")
    put(run)
    expire(DAY_TEN)
    put(run)
    assert tables_that_hold("zebra") == set()
    (row,) = put(run.wait(20 * DAY).prompt("Go on.").reply("Done."))
    assert (row.expired, row.step_count, row.model_calls) == (False, len(run.run.steps), len(run.run.calls))


def test_steps_without_their_text_are_no_loop_when_a_push_adds_to_the_run():
    run = calm("old")
    put(run)
    expire(DAY_TEN)
    whole = run.prompt("Go on.").reply("Done.").run
    (row,) = put(replace(whole, steps=whole.steps[-2:], calls=whole.calls[-1:]))
    assert row.step_count == len(whole.steps)
    assert not Finding.objects.exists()


def test_the_spans_of_an_old_run_go_even_when_they_are_sent_again(tmp_path):
    said = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find"}
    said["gen_ai.tool.call.result"] = "a zebra"
    span = {
        **{"traceId": "a" * 32, "spanId": "b" * 16, "name": "find"},
        **dict.fromkeys(("startTimeUnixNano", "endTimeUnixNano"), str(int(START) * 10**9)),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in said.items()],
    }
    for name in ("first.jsonl", "second.jsonl"):
        (tmp_path / name).write_text(json_lines([{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}]))
    import_paths([tmp_path / "first.jsonl"])
    assert "Piece" in tables_that_hold("zebra")
    expire(DAY_TEN)
    assert tables_that_hold("zebra") == set()
    import_paths([tmp_path / "second.jsonl"])
    assert tables_that_hold("zebra") == set()
    assert Run.objects.get().tool_calls == 1


def test_a_run_with_no_times_is_as_old_as_its_import(tmp_path):
    chat = [{"role": "user", "content": "Name an animal."}, {"role": "assistant", "content": "A zebra."}]
    (tmp_path / "chat.jsonl").write_text(json_lines([{"messages": chat}]))
    import_paths([tmp_path])
    assert expire(timezone.now() - timedelta(days=1)) == 0
    assert expire(timezone.now() + timedelta(days=1)) == 1


def test_text_is_kept_unless_retention_is_set(settings):
    put(talkative("old", day=-400))
    tidy()
    assert not Run.objects.get().expired
    settings.RETENTION_DAYS = 30
    tidy()
    assert Run.objects.get().expired


def test_old_imports_are_forgotten_but_not_the_last_account_of_a_file(tmp_path):
    (tmp_path / "run.jsonl").write_text(claude_code_log(calm()))
    _, last = import_paths([tmp_path]), import_paths([tmp_path])
    tidy()
    assert Import.objects.count() == 2
    Import.objects.update(finished_at=timezone.now() - timedelta(days=31))
    tidy()
    assert (Import.objects.get(), ImportedFile.objects.get().arrival) == (last, last)


def test_uploads_and_scratch_folders_go_once_no_job_needs_them(settings, tmp_path):
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "insights.upkeep.storage.DatabaseStorage"}
    }
    settings.DATA_FOLDER = tmp_path
    uploads.receive(io.BytesIO(b"waiting"), "run.jsonl", None)
    default_storage.save("orphan", ContentFile(b"left behind"))
    Chunk.objects.update(created_at=timezone.now() - timedelta(days=1))
    default_storage.save("arriving", ContentFile(b"its job is about to be made"))
    job = Job.objects.get()
    for number in (job.id, job.id + 1):
        (tmp_path / "scratch" / f"{number}-1").mkdir(parents=True)

    tidy()
    assert set(default_storage.listdir("")[1]) == {job.arguments["stored"], "arriving"}
    assert [folder.name for folder in (tmp_path / "scratch").iterdir()] == [f"{job.id}-1"]
