import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest.jobs import queue
from ingest.models import Assembly, Import, Job, Run
from ingest.trace import limits
from insights.worker import tasks
from tests.insights.web.long_runs import reading
from tests.logs import claude_code_log, json_lines
from tests.people import person
from tests.stored import put, work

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


def test_no_file_or_one_past_the_limit_is_refused(client, monkeypatch):
    assert "Choose at least one file" in upload(client)
    monkeypatch.setattr(limits, "FILE_BYTES", 3)
    assert "Split it" in upload(client, big="1234")
    assert not Import.objects.exists()


def test_what_a_source_lacks_is_summed(client):
    chats = [
        {"messages": [{"role": "user", "content": ask}, {"role": "assistant", "content": "No"}]}
        for ask in "ab"
    ]
    upload(client, chats=json_lines(chats))
    work()
    assert "Runs without token usage: <strong>2" in client.get(f"/imports/{Import.objects.get().id}/").text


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
