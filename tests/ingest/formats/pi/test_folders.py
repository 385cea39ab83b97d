import json

import pytest

from ingest.formats.pi import SOURCE


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".pi/agent").mkdir(parents=True)
    return tmp_path


def roots():
    return [folder.root for folder in SOURCE.folders()]


@pytest.mark.parametrize("name", ["{home}/my logs", "~/my logs", "my logs", "file://{home}/my%20logs"])
def test_a_named_folder_of_sessions_is_followed_beside_the_default(name, home, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", name.format(home=home))
    assert roots() == [home / ".pi/agent/sessions", home / "my logs"]


def test_the_folder_in_its_settings_is_followed(home):
    (home / ".pi/agent/settings.json").write_text(json.dumps({"sessionDir": "~/kept"}), "utf-8-sig")
    assert roots()[1:] == [home / "kept"]


@pytest.mark.parametrize("text", ["{", "[]", "{}", '{"sessionDir": 3}', '{"sessionDir": ".pi/sessions"}'])
def test_settings_that_name_no_one_folder_add_none(text, home):
    (home / ".pi/agent/settings.json").write_text(text)
    assert roots() == [home / ".pi/agent/sessions"]
