import pytest

from ingest.sources.folders import Folder, usual_folders
from insights.cli import watching
from tests.people import browser_of, person


@pytest.mark.parametrize(
    ("host", "shared", "usual", "watched"),
    [
        ("127.0.0.1", False, True, True),
        ("localhost", False, False, False),
        ("127.0.0.1", True, True, False),
        ("0.0.0.0", False, True, False),
    ],
)
def test_only_a_server_for_this_machine_watches_the_usual_folders(
    settings, tmp_path, host, shared, usual, watched
):
    settings.SHARED = shared
    assert watching.choose([], host, usual) == (usual_folders() if watched else [])
    assert watching.choose([tmp_path, tmp_path], host, usual) == [Folder(tmp_path.resolve())]


def test_it_says_who_can_read_the_runs_once_there_is_an_account(db, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(watching.time, "sleep", lambda _: person("ada"))
    monkeypatch.setattr(watching.connection, "close", lambda: None)
    watching.announce([Folder(tmp_path), Folder(tmp_path / "absent")], named=False)
    before, after = capsys.readouterr().out.split("There is now an account.")
    assert before == f"Following {tmp_path}\n"
    assert all(words in after for words in (before, "other usual folders", "every admin", "--no-watch"))
    watching.announce([], named=False)
    assert capsys.readouterr().out.startswith("Following no folder")


def test_the_imports_page_names_the_folders_to_those_who_may_open_their_runs(db, settings, tmp_path):
    admin, member = browser_of(person("ada", admin=True)), browser_of(person("bob"))
    assert "watches no folder" in admin.get("/imports/").text
    settings.WATCHED = [tmp_path]
    pages = [browser.get("/imports/").text for browser in (admin, member)]
    assert [(str(tmp_path) in page, "can open them" in page) for page in pages] == [
        (True, True),
        (False, True),
    ]
