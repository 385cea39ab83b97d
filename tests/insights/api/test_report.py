import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.builder import MODEL
from tests.insights.api.samples import JSON, listed, looping
from tests.stored import put, work

FREE = dict.fromkeys(("input", "cache_read", "cache_write_5m", "cache_write_1h", "output"), 0)


def cost(api):
    work()
    return api.get("/api/v1/report/").json()["totals"]["cost_usd"]


@pytest.mark.parametrize(
    ("format", "media_type"), [("md", "text/markdown"), ("csv", "text/csv"), ("html", "text/html")]
)
def test_the_report_downloads_as_a_document(api, format, media_type):
    put(looping())
    answer = api.get(f"/api/v1/report/?format={format}", headers={"Accept": media_type})
    assert answer["Content-Type"].startswith(media_type)
    assert answer["Content-Disposition"].endswith(f'.{format}"')
    assert "make build" in answer.text


def test_skipped_files_are_named_only_to_their_sender(member):
    member("ann", "send").post("/api/v1/imports/", {"file": SimpleUploadedFile("diary.txt", b"Dear diary")})
    work()
    assert [file["path"] for file in member("ann").get("/api/v1/report/").json()["skipped"]] == ["diary.txt"]
    assert member("bob").get("/api/v1/report/").json()["skipped"] == []


def test_an_own_price_reprices_history_until_it_is_taken_back(api):
    put(looping())
    at_list_price = cost(api)
    own = FREE | {"model": MODEL, "output": 1000}
    api.post("/api/v1/prices/", own, JSON)
    assert (listed(api, "prices"), cost(api)) == ([own], pytest.approx(6 * 40 / 1000))
    assert api.delete(f"/api/v1/prices/?model={MODEL.upper()}").status_code == 204
    assert cost(api) == at_list_price


@pytest.mark.parametrize("dollars", [-1, "nan", "inf", 10**400, None], ids=range(5))
def test_a_price_must_be_an_amount(api, dollars):
    answer = api.post("/api/v1/prices/", FREE | {"model": MODEL, "input": dollars}, JSON)
    assert (answer.status_code, list(answer.json())) == (400, ["input"])
