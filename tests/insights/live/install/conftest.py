import pytest


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder for this process, with the data folder beside it."""
    (folder := tmp_path / "me").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("WHEELSPIN_HOME", str(tmp_path / "data"))
    return folder
