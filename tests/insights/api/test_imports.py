import io
import zipfile

import httpx
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ingest.models import Import
from ingest.trace import limits
from tests.command import wait_for
from tests.insights.api.samples import listed, looping
from tests.logs import claude_code_log
from tests.stored import work

LOG = claude_code_log(looping()).encode()


def upload(client, content=LOG, name="log.jsonl"):
    return client.post("/api/v1/imports/", {"file": SimpleUploadedFile(name, content)})


def test_an_archive_is_queued_and_then_accounts_for_each_file(api):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("log.jsonl", LOG)
        members.writestr("notes.txt", "Buy milk")
    answer = upload(api, archive.getvalue(), "logs.zip")
    assert (answer.status_code, answer.json()["status"]) == (202, "queued")
    work()
    done = api.get(answer["Location"]).json()
    assert (done["id"], done["status"], done["runs"]) == (answer.json()["id"], "done", 1)
    assert done["files"] == {"expected": 2, "done": 2, "read": 1, "known": 0, "skipped": 1}
    (skipped,) = listed(api, f"imports/{done['id']}/files", result="skipped")
    assert skipped["name"].endswith("notes.txt") and skipped["reason"]
    assert [insight["kind"] for insight in listed(api, "insights")] == ["error-loop"]


def test_an_empty_file_fails_with_its_reason(api):
    upload(api, b"")
    work()
    (failed,) = listed(api, "imports", status="failed")
    assert "empty" in failed["error"]


@pytest.mark.parametrize("count", [0, 2])
def test_anything_but_one_file_is_refused(api, count):
    files = [SimpleUploadedFile(f"{n}.jsonl", LOG) for n in range(count)]
    answer = api.post("/api/v1/imports/", {"file": files, "note": "hello"})
    assert (answer.status_code, list(answer.json())) == (400, ["file"])
    assert not Import.objects.exists()


def test_an_upload_past_the_limit_is_refused(api, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", len(LOG) // 2)
    assert upload(api).status_code == 413
    assert not Import.objects.exists()


def test_an_import_belongs_to_its_sender(member):
    place = upload(member("ann", "send"))["Location"]
    assert member("ann").get(place).status_code == 200
    bob = member("bob")
    assert (bob.get(place).status_code, bob.get(f"{place}files/").status_code) == (404, 404)
    assert listed(bob, "imports") == []


def test_a_chunked_upload_gives_the_report_that_the_command_gives(wheelspin):
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="log.jsonl"\r\n\r\n'
    with wheelspin.serving() as server, httpx.Client(base_url=server.url, timeout=60) as client:
        answer = client.post(
            "/api/v1/imports/",
            content=iter([head, LOG, b"\r\n--cut--\r\n"]),
            headers={"Content-Type": "multipart/form-data; boundary=cut"},
        )
        assert (answer.request.headers["Transfer-Encoding"], answer.status_code) == ("chunked", 202)
        wait_for(lambda: client.get(answer.headers["Location"]).json()["status"] == "done")
        report = client.get("/api/v1/report/").json()
    assert report["insights"]
    assert report == wheelspin.json("report")
