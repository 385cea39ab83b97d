import gzip
import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest.formats.pushed.records import UPLOAD_NAME
from ingest.imports import uploads
from ingest.imports.local import import_files
from ingest.imports.running import running
from ingest.jobs import queue
from ingest.models import Assembly, Import, ImportedFile, Job, Run
from ingest.sources.walk import walk
from ingest.trace import limits
from insights.accounts.access import LOCAL
from insights.queries.imports import accounts_of, incomplete, skipped
from insights.upkeep.erase import erase_project, erase_run
from insights.worker import tasks
from tests.ingest.sources.test_unpack import tarred
from tests.insights.web.long_runs import reading
from tests.logs import claude_code_log, json_lines
from tests.people import person
from tests.stored import put, work
from tests.team_history import tables_that_hold

pytestmark = pytest.mark.django_db


def upload(client, **files):
    sent = [
        SimpleUploadedFile(name, text if isinstance(text, bytes) else text.encode())
        for name, text in files.items()
    ]
    return client.post("/imports/", {"file": sent}, follow=True).text


def test_several_files_are_uploaded_and_each_is_accounted_for(client):
    log = claude_code_log(reading(2).run)
    waiting = upload(client, log=log, notes="Buy milk", again=log)
    assert waiting.count("Waiting for a worker") == 3
    assert "every 1s" in waiting
    work()
    response = client.get("/imports/")
    counts = {
        each.arrival.name: (each.read, each.known, each.skipped) for each in response.context["accounts"]
    }
    assert counts == {"log": (1, 0, 0), "notes": (0, 0, 1), "again": (0, 1, 0)}
    assert "hx-trigger" not in response.text
    assert (
        f"/runs/{Run.objects.get().id}/" in client.get(f"/imports/{Import.objects.get(name='log').id}/").text
    )
    notes = Import.objects.get(name="notes")
    assert notes.files.get().reason[1:] in client.get(f"/imports/{notes.id}/?result=skipped").text
    assert "No file had this result" in client.get(f"/imports/{notes.id}/?result=read").text
    assert client.get(f"/imports/{notes.id}/?result=%00&page=x").status_code == 200


def log_of(name, steps=2):
    return claude_code_log(reading(steps, source_id=name).run).encode()


def chats(*asks):
    return json_lines(
        {"messages": [{"role": "user", "content": ask}, {"role": "assistant", "content": "No"}]}
        for ask in asks
    )


def newest(client):
    """The API's record of the newest import, and those of its files."""
    address = f"/api/v1/imports/{Import.objects.latest('id').id}/"
    return client.get(address).json(), client.get(f"{address}files/").json()["results"]


def test_many_files_are_one_import_and_hold_no_handle_each(client, settings, monkeypatch):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    handles, receive = [len(os.listdir("/dev/fd"))], uploads.receive_together  # noqa: PTH208

    def counting(*arguments):
        handles.append(len(os.listdir("/dev/fd")))  # noqa: PTH208
        return receive(*arguments)

    monkeypatch.setattr(uploads, "receive_together", counting)
    sent = [
        ("log", log_of("a")),
        ("log", log_of("b")),
        ("c.tar", tarred({"log": log_of("c")})),
        ("none", b""),
    ]
    sent += [(f"{number}.txt", b"Buy milk") for number in range(40)]
    client.post("/imports/", {"file": [SimpleUploadedFile(*each) for each in sent]})
    work()
    assert handles[1] - handles[0] < 5
    assert dict(Run.objects.values_list("source_id", "file")) == {"a": "log", "b": "2/log", "c": "c.tar/log"}
    record, _ = newest(client)
    assert (record["name"], record["status"], record["files"]["skipped"]) == ("44 files", "done", 41)


@pytest.mark.parametrize("route", ["/imports/", "/api/v1/imports/"])
def test_too_much_at_once_is_told_what_to_do(client, settings, route):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 2
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    answers = {
        "one zip or tar": client.post(route, {"file": [SimpleUploadedFile(name, b"x") for name in "abc"]}),
        "Choose fewer": client.get(f"{route}?a&b&c"),
        "Send less": client.post(route, {"note": "x" * 2000}),
    }
    for advice, answer in answers.items():
        assert answer.status_code == 413 and advice in answer.text
        assert answer.json()["detail"] if "api" in route else "wheelspin.css" in answer.text
    assert not Import.objects.exists()


def test_what_was_read_of_a_cut_file_is_counted_and_a_whole_copy_ends_the_warning(client):
    whole = gzip.compress(log_of("long", 60))
    upload(client, **{"a.gz": whole[: len(whole) // 2]})
    work()
    record, [file] = newest(client)
    assert (record["status"], record["error"], record["runs"]) == ("done", None, 1)
    assert "ended early" in record["warning"] and "kept 1 run" in record["warning"]
    assert file["reason"].endswith("ended early, within this file; its beginning was read")
    upload(client, **{"a.gz": whole})
    work()
    assert newest(client)[0]["warning"] is None
    assert skipped(LOCAL) == []


def test_a_watched_archive_that_was_still_being_copied_is_whole_afterwards(tmp_path):
    arrival = Import.objects.create(source="watch", name="logs", status="done")
    whole = tarred({"a": log_of("a")})
    for data, is_cut in ((whole[:1000], True), (whole, False)):
        (tmp_path / "logs.tar").write_bytes(data)
        with running(arrival, shown=False), pytest.MonkeyPatch.context() as patch:
            patch.setattr("ingest.imports.local._is_archive", lambda _: False)  # so no process is started
            import_files(arrival, list(walk(tmp_path / "logs.tar")), lambda _: None)
        assert bool(accounts_of([arrival], LOCAL)[0].warning) == bool(skipped(LOCAL)) == is_cut


@pytest.mark.parametrize("lists_its_runs", [True, False], ids=["now", "0.1.0"])
def test_each_deleted_run_of_a_file_is_counted_and_the_last_takes_its_name(client, lists_its_runs):
    upload(client, secretive=chats("a", "b", "c"))
    work()
    if not lists_its_runs:
        ImportedFile.objects.update(run_keys=None)
    for deleted, run in enumerate(Run.objects.order_by("-id"), 1):
        erase_run(run)
        record, [file] = newest(client)
        assert (record["runs"], record["deleted_runs"]) == (3 - deleted, deleted)
        assert (file["runs"], file["deleted_runs"]) == (3 - deleted, deleted)
        assert (file["name"], file["result"]) == (("secretive", "read") if deleted < 3 else ("", "deleted"))
        assert "deleted" not in str(incomplete(LOCAL))
    assert (record["files"]["read"], record["files"]["deleted"]) == (0, 1)
    assert not tables_that_hold("secretive")


def test_a_deleted_run_counts_for_the_imports_that_held_it_and_no_other_of_that_name(client):
    for name, asks in (("chats", "ab"), ("copy", "ab"), ("chats", "cd")):
        upload(client, **{name: chats(*asks)})
        work()
    erase_run(Run.objects.order_by("id")[1])
    accounts = accounts_of(list(Import.objects.order_by("id")), LOCAL)
    assert [(each.runs, each.deleted_runs) for each in accounts] == [(1, 1), (1, 1), (2, 0)]


def test_a_run_that_went_with_its_project_is_said_to_be_deleted_also_when_it_comes_again(client):
    upload(client, log=log_of("a"))
    work()
    erase_project(Run.objects.get().project)
    upload(client, log=log_of("a"))
    work()
    for arrival in Import.objects.all():
        text = client.get(f"/imports/{arrival.id}/").text
        assert "Its run was deleted" in text and "(deleted)" not in text


def test_no_file_or_one_past_the_limit_is_refused(client, monkeypatch):
    assert "Choose at least one file" in upload(client)
    monkeypatch.setattr(limits, "FILE_BYTES", 3)
    assert "Split it" in upload(client, big="1234")
    assert not Import.objects.exists()


def test_what_a_source_lacks_is_summed(client):
    upload(client, chats=chats("a", "b"))
    work()
    text = client.get(f"/imports/{Import.objects.get().id}/").text
    assert "Runs without token usage: <strong>2" in text
    assert "Without usage" in text and "Without results" not in text


def test_a_model_with_no_price_links_to_the_price_form(client):
    builder = reading(2)
    for call in builder.run.calls:
        call.model = "house/model-1"
    put(builder)
    assert "/settings/prices/?model=house%2Fmodel-1" in client.get("/imports/").text


def test_a_failed_job_is_tried_again_and_the_upload_that_it_held_up_is_done(client):
    upload(client, log=claude_code_log(reading(2).run))
    while job := Job.objects.exclude(kind="settle").first():
        tasks.perform(job.id)
    Job.objects.update(attempts=queue.ATTEMPTS, error="disk full")
    [failed] = work()
    assert Import.objects.get().status == "failed"
    assert "Try again" in client.get("/imports/").text
    client.post(f"/imports/jobs/{failed.id}/", {"retry": ""})
    assert work() == []
    assert Import.objects.get().status == "done"


def test_a_job_whose_upload_is_gone_can_only_be_dismissed(client):
    job = Job.objects.create(kind="read", status="failed", arrival=Import.objects.create(name="a.zip"))
    text = client.get("/imports/").text
    assert "Upload it again" in text
    assert "Try again" not in text
    client.post(f"/imports/jobs/{job.id}/", {"retry": ""})
    assert not Job.objects.exists()


def test_people_see_only_their_own_imports_jobs_and_traces(client):
    ada = person("ada")
    arrival = Import.objects.create(source="watch", name="/her-folder", person=ada, status="done")
    job = Job.objects.create(kind="read", status="failed", error="in her-job", arrival=arrival)
    Assembly.objects.create(person=ada, source_id="her-trace", error="no model call")
    client.force_login(ada)
    assert all(each in client.get("/imports/").text for each in ("her-folder", "her-job", "her-trace"))
    client.force_login(person("bob"))
    assert not any(each in client.get("/imports/").text for each in ("her-folder", "her-job", "her-trace"))
    assert client.get(f"/imports/{arrival.id}/").status_code == 404
    client.post(f"/imports/jobs/{job.id}/")
    assert Job.objects.exists()


def test_more_imports_take_no_more_queries(client):
    counts = []
    for _ in range(2):
        upload(client, a="x", b="y")
        work()
        with CaptureQueriesContext(connection) as made:
            client.get("/imports/")
        counts.append(len(made))
    assert counts[0] == counts[1]


def test_a_push_is_listed_by_its_runs_and_not_as_a_file(client):
    upload(client, **{UPLOAD_NAME: claude_code_log(reading(2).run)})
    work()
    page = client.get("/imports/").text
    assert "Push of 1 run" in page and UPLOAD_NAME not in page


def test_one_who_may_not_see_others_imports_is_not_told_that_there_are_none(client):
    client.force_login(person("bob"))
    upload(client, log=claude_code_log(reading(2).run))
    client.force_login(person("ann", admin=True))
    assert "You have imported nothing yet" in client.get("/imports/").text
