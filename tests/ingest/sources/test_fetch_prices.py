import gzip

import pytest

from ingest.sources import price_list
from ingest.sources.price_list import fetch
from ingest.trace.pricing.published import NoPriceList
from tests.services import file_server, free_port


def test_a_list_comes_from_an_address_or_a_file(tmp_path):
    (tmp_path / "list").write_bytes(b"[1]")
    with file_server(gzip.compress(b"[2]"), headers={"Content-Encoding": "gzip"}) as server:
        assert (fetch(str(tmp_path / "list")), fetch(server.url)) == (b"[1]", b"[2]")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"status": 503}, "answered 503"),
        ({"headers": {"Content-Length": "50"}}, "download failed"),
        ({"headers": {"Content-Encoding": "gzip"}}, "download failed"),
        ({"status": 302, "headers": {"Location": "/again"}}, "download failed"),
        ({"body": b" " * 101}, "is over"),
        ({"body": gzip.compress(b" " * 5000), "headers": {"Content-Encoding": "gzip"}}, "is over"),
    ],
)
def test_a_bad_answer_is_refused_without_quoting_the_login(monkeypatch, answer, reason):
    monkeypatch.setattr(price_list, "MOST_BYTES", 100)
    with (
        file_server(**{"body": b"[]"} | answer) as server,
        pytest.raises(NoPriceList, match=reason) as raised,
    ):
        fetch(server.url.replace("//", "//ann:hunter2@"))
    assert "hunter2" not in str(raised.value)


def test_a_download_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(price_list, "MOST_SECONDS", 0)
    with file_server(b"[]") as server, pytest.raises(NoPriceList, match="did not arrive"):
        fetch(server.url)


def test_what_cannot_be_reached_is_refused(tmp_path):
    for source, reason in (
        (f"http://127.0.0.1:{free_port()}/", "download failed"),
        ("ftp://127.0.0.1/", "not an http"),
        (str(tmp_path / "absent"), "cannot be read"),
    ):
        with pytest.raises(NoPriceList, match=reason):
            fetch(source)
