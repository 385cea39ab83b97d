import io
import threading
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.imports import intake, uploads
from ingest.jobs import queue
from ingest.models import Import, Job, Run
from insights import pipeline
from insights.models import Insight
from insights.worker import tasks
from tests.builder import RunBuilder
from tests.logs import claude_code_log
from tests.stored import work

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    return settings.MEDIA_ROOT


def log(name):
    builder = RunBuilder(name).prompt(f"Ship {name}")
    for _ in range(4):
        builder.bash("make deploy", "make: *** No rule to make target 'deploy'.  Stop.", exit_code=2)
    return claude_code_log(builder)


def upload(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return uploads.receive(content, "logs.zip", None)


def work_through_pauses():
    for _ in range(3 * queue.ATTEMPTS):
        work()
        Job.objects.filter(status="queued").update(due_at=timezone.now())


def test_an_upload_is_split_read_analysed_and_deleted(storage, monkeypatch):
    monkeypatch.setattr(uploads, "SHARE_FILES", 2)
    arrival = upload(
        {"a.jsonl": log("a"), "b.jsonl": log("b"), "c.jsonl": log("c"), "notes.txt": "hi", "none": ""}
    )
    assert work() == []
    arrival.refresh_from_db()
    assert (arrival.status, arrival.files_expected, Run.objects.count()) == ("done", 5, 3)
    assert dict(arrival.files.filter(result="skipped").values_list("name", "reason")) == {
        "logs.zip/notes.txt": "not a known trace format",
        "logs.zip/none": "empty file",
    }
    assert Insight.objects.filter(listed=True).exists()
    assert list(storage.iterdir()) == []


@pytest.mark.django_db(transaction=True)
def test_spans_are_stored_during_a_long_job_unless_they_were_tried_before(monkeypatch):
    assembled, seen = threading.Event(), []
    monkeypatch.setattr(tasks, "_LOOK_SECONDS", 0.01)
    monkeypatch.setitem(tasks.HANDLERS, "assemble", lambda _: assembled.set())
    monkeypatch.setitem(tasks.HANDLERS, "long", lambda _: seen.append(assembled.wait(60)))
    tried, _, long = (
        Job.objects.create(kind=kind, attempts=attempts, due_at=timezone.now())
        for kind, attempts in (("assemble", 1), ("assemble", 0), ("long", 0))
    )
    tasks.run_job(long.id)
    assert (seen, list(Job.objects.all())) == ([True], [tried])


def test_an_upload_with_nothing_to_read_fails_with_the_reason():
    uploads.receive(io.BytesIO(b"hello"), "notes.txt", None)
    work()
    assert Import.objects.values_list("status", "error").get() == (
        "failed",
        "nothing could be read (notes.txt: not a known trace format)",
    )


def test_a_file_that_always_breaks_its_job_is_passed_over(monkeypatch):
    read = intake.read
    monkeypatch.setattr(
        intake, "read", lambda file, *rest: 1 / 0 if "bad" in file.name else read(file, *rest)
    )
    arrival = upload({"a.jsonl": log("a"), "bad.jsonl": log("bad"), "c.jsonl": log("c")})
    work_through_pauses()
    arrival.refresh_from_db()
    assert (arrival.status, Run.objects.count()) == ("done", 2)
    assert "ZeroDivisionError" in arrival.files.get(result="skipped").reason


def test_a_job_is_set_aside_after_its_last_attempt_and_blocks_nothing(monkeypatch):
    unpack = tasks.HANDLERS[uploads.UNPACK]
    bad, good = upload({"a.jsonl": log("a")}), upload({"b.jsonl": log("b")})
    monkeypatch.setitem(
        tasks.HANDLERS, uploads.UNPACK, lambda job: 1 / 0 if job.arrival == bad else unpack(job)
    )
    work_through_pauses()
    assert dict(Import.objects.values_list("id", "status")) == {bad.id: "failed", good.id: "done"}
    assert "ZeroDivisionError" in Job.objects.get(status="failed").error


def test_a_job_is_claimed_once_until_its_lease_runs_out():
    queue.enqueue("any")
    [job] = queue.to_send()
    assert queue.to_send() == []
    assert queue.claim(job).attempts == 1
    assert queue.claim(job) is None
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    assert queue.to_send() == [job]
    assert queue.claim(job).attempts == 2


def test_a_lost_message_is_sent_again():
    queue.enqueue("any")
    sent = queue.to_send()
    Job.objects.update(sent_at=timezone.now() - 2 * queue.RESEND)
    assert queue.to_send() == sent


def test_of_the_jobs_with_one_key_one_runs_and_one_waits():
    queue.enqueue("any", key="k")
    running = queue.claim(Job.objects.get().id)
    for _ in range(3):
        queue.enqueue("any", key="k")
    waiting = Job.objects.get(status="queued")
    assert queue.claim(waiting.id) is None
    queue.finish(running)
    assert queue.claim(waiting.id) == waiting


def taken_over():
    """A job as the worker that lost its lease knows it, once another has claimed it."""
    lost = queue.claim(Job.objects.get().id)
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    queue.claim(lost.id)
    return lost


@pytest.mark.parametrize(
    "act",
    [
        queue.renew,
        queue.finish,
        queue.set_aside,
        lambda job: queue.retry(job, ValueError()),
        lambda job: queue.note_progress(job, done=3),
        lambda job: queue.postpone(job, timezone.now()),
    ],
)
def test_a_worker_that_lost_its_lease_cannot_touch_the_job(act):
    queue.enqueue("any")
    lost = taken_over()
    before = list(Job.objects.values())
    with pytest.raises(queue.LeaseLost):
        act(lost)
    assert list(Job.objects.values()) == before


def test_a_worker_that_lost_its_lease_leaves_the_upload_to_the_holder(storage, monkeypatch):
    def overtaken(job):
        Job.objects.update(due_at=timezone.now() - timedelta(seconds=1))
        queue.claim(job.id)

    upload({"a.jsonl": log("a")})
    monkeypatch.setitem(tasks.HANDLERS, uploads.UNPACK, overtaken)
    tasks.perform(Job.objects.get().id)
    assert list(Job.objects.values_list("status", "attempts")) == [("running", 2)]
    assert len(list(storage.iterdir())) == 1


def test_health_fails_while_analysis_is_given_up_and_a_later_success_concludes_its_uploads(
    client, monkeypatch
):
    arrival = upload({"a.jsonl": log("a")})
    with monkeypatch.context() as broken:
        broken.setattr(pipeline, "settle", lambda *_: 1 / 0)
        work_through_pauses()
    assert (client.get("/healthz").status_code, Import.objects.get(id=arrival.id).status) == (503, "failed")
    pipeline.settle_soon()
    assert work() == []
    assert (client.get("/healthz").status_code, Import.objects.get(id=arrival.id).status) == (200, "done")
