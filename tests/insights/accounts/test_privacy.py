"""Ada's transcripts hold markers. Others follow every route and every link, and look for them."""

import html
import re
import time
from io import BytesIO
from itertools import combinations_with_replacement
from urllib.parse import urljoin, urlsplit
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from ingest.models import Import, Run
from insights.models import Insight
from tests.builder import RunBuilder
from tests.insights.accounts.routes import routes
from tests.logs import claude_code_log
from tests.people import bearer, browser_of, person
from tests.stored import put, work

pytestmark = pytest.mark.django_db(transaction=True)

PLACES = ("prompt", "reply", "command", "result", "title", "file", "junk", "subagent", "error")
EXCERPT = "make build"  # what the insight rests on
# A search for the start of a marker finds it, and echoing that search does not look like a leak.
QUERIES = ("q=marke", "format=csv", "format=md", "format=html", "by=person", "period=all")
TASKS = ("Rename the invoice column", "Why does signup hang on Safari?", "Bump the linter, then tidy up")
_LINK = re.compile(r'(?:href|hx-get|src)="([^"#]*)')


def adas_run(number, task):
    run = RunBuilder(f"run-{number}", at=time.time() - 3600, title=f"marker-title {number}")
    run.prompt(f"{task} marker-prompt").bash(f"echo marker-command {task}", f"marker-result {task}")
    for _ in range(8):
        # An insight quotes the line that names the fault, and not the log above it.
        run.bash(
            EXCERPT, "marker-error\n" + "compiling\n" * 60 + "Error: no rule to make target", exit_code=2
        )
    return run.reply(f"marker-reply {task}")


def upload(user, name, text):
    file = SimpleUploadedFile(name, text.encode())
    response = Client().post("/api/v1/imports/", {"file": file}, headers=bearer(user, "send"))
    work()
    return response["Location"]


@pytest.fixture
def ada():
    ada = person("ada.lovelace")
    for number, task in enumerate(TASKS):
        upload(ada, f"marker-file-{number}.jsonl", claude_code_log(adas_run(number, task)))
    child = (
        RunBuilder("helper", parent_id="run-0", at=time.time() - 3000).prompt("marker-subagent").reply("Done")
    )
    upload(ada, "helper.jsonl", claude_code_log(child))
    upload(ada, "marker-junk.txt", "not a trace")
    return ada


def text_of(response):
    body = response.getvalue()
    if response.get("Content-Type") == "application/zip":
        with ZipFile(BytesIO(body)) as archive:
            body = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    return f"{response.headers}{body.decode()}"


def everything(client):
    """Each address that this client can read, with its text."""
    ids = [each for model in (Run, Insight, Import) for each in model.objects.values_list("id", flat=True)]
    waiting = {route.path(each, step) for route in routes() for each in ids for step in (0, 1)}
    waiting |= {
        f"{route.pattern}?{query}" for route in routes() if "<" not in route.pattern for query in QUERIES
    }
    waiting |= {f"/api/v1/patterns/export/?run={run.id}" for run in Run.objects.all()}
    read, linked = {}, set()
    while waiting:
        address = waiting.pop()
        if address.startswith("/api/v1/schema/"):  # slow to make, and made from code alone
            continue
        response = client.get(address)
        assert response.status_code < 500, address
        read[address] = text_of(response)
        for link in _LINK.findall(read[address]):
            url = urlsplit(urljoin(address, html.unescape(link)))
            # One link for each path and pair of parameter names, or filters would multiply without end.
            names = sorted(["", *re.findall(r"(\w+)=", url.query)])
            pairs = {(url.path, *pair) for pair in combinations_with_replacement(names, 2)}
            if not url.netloc and not url.path.startswith(("/static/", "/help/")) and pairs - linked:
                linked |= pairs
                waiting |= {url.geturl()} - read.keys()
    return read


def markers_in(read):
    return {
        (place, address) for address, text in read.items() for place in PLACES if f"marker-{place}" in text
    }


def test_a_colleague_sees_the_insight_and_nothing_else_of_a_transcript(ada):
    bob = person("bob", admin=True)  # who may read all that a member may
    # The same run id and the same fault, so that his own pages stand as close to hers as they can.
    his = RunBuilder("run-0", at=time.time() - 1800).prompt("Build it")
    for _ in range(8):
        his.bash(EXCERPT, "Error: no rule to make target", exit_code=2)
    upload(bob, "his.jsonl", claude_code_log(his))

    read = everything(browser_of(bob))
    assert markers_in(read) == set()
    assert EXCERPT in read["/"] and EXCERPT in read["/api/v1/insights/"]
    assert [
        address for address, text in read.items() if "lovelace" in text and "/people/" not in address
    ] == []
    for run in ada.runs.all():
        assert str(run.id) not in read["/runs/?q=marke"] + read["/api/v1/runs/?q=marke"]


def test_the_same_walk_finds_every_marker_for_someone_with_the_permission(ada):
    read = everything(browser_of(person("carol", sees_people=True)))
    assert {place for place, _ in markers_in(read)} == set(PLACES)
    assert "marker-title" in read["/runs/?q=marke"]
    assert "lovelace" in read["/api/v1/report/team/?by=person"]


def test_a_token_reads_what_its_owner_may_and_a_send_token_only_how_an_upload_went(ada):
    bob = person("bob", admin=True)
    run, arrival = f"/api/v1/runs/{ada.runs.first().id}/", f"/api/v1/imports/{ada.imports.earliest('id').id}/"

    def get(path, user, scope):
        return Client().get(path, headers=bearer(user, scope))

    assert [get(run, user, "read").status_code for user in (ada, bob)] == [200, 404]
    assert [get(arrival, user, "send").status_code for user in (ada, bob)] == [200, 404]
    assert "marker" not in get(arrival, ada, "send").text
    assert get(run, ada, "send").status_code == 403


def test_runs_of_no_person_open_for_admins_and_not_for_members():
    (run,) = put(RunBuilder().prompt("From before accounts").reply("Yes"))
    people = (person("admin", admin=True), person("cleared", sees_people=True), person("member"))
    for path, refusal in ((f"/runs/{run.id}/", 403), (f"/api/v1/runs/{run.id}/", 404)):
        assert [browser_of(each).get(path).status_code for each in people] == [200, 200, refusal]
