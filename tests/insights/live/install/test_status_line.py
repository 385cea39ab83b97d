import json

import pytest

from insights.live.install import status_line
from insights.live.install.program import Program
from tests.insights.fixes.test_repository import tree
from tests.insights.fixes.test_settings import save
from tests.insights.live.install.settings import PROGRAM, apply

OURS = "/opt/bin/wheelspin statusline --home /data"


def with_line(folder, file, command):
    folder.mkdir(exist_ok=True)
    return save(
        folder, f".claude/{file}", json.dumps({"statusLine": {"type": "command", "command": command}})
    )


@pytest.mark.parametrize("windows", [False, True])
def test_ours_follows_wheelspin_keeps_what_was_tuned_and_can_be_undone(home, windows):
    path = home / ".claude/settings.json"
    apply(status_line.add, None, Program(r"C:\Sean O'Brien\a$b\wheelspin.EXE", r"C:\a b", windows))
    path.write_text(path.read_text().replace('"refreshInterval": 30', '"refreshInterval": 5'))
    apply(status_line.add, None, PROGRAM)
    assert json.loads(path.read_text())["statusLine"] == {
        "type": "command",
        "command": OURS,
        "refreshInterval": 5,
    }
    apply(status_line.remove, None)
    assert not tree(home)


@pytest.mark.parametrize(
    ("folder", "file"), [("", "settings.json"), ("shop", "settings.json"), ("shop", "settings.local.json")]
)
def test_someones_own_is_neither_replaced_nor_hidden_and_they_are_told_what_to_add(home, folder, file):
    path = with_line(home / folder, file, "echo it's mine")
    original = tree(home)
    (note,) = apply(status_line.add, home / "shop", PROGRAM).notes
    assert str(path) in note and OURS in note
    assert tree(home) == original


@pytest.mark.parametrize("command", [f"{OURS}; git branch", f"{OURS} | cut -c-40", "wheelspin statusline"])
def test_one_that_runs_ours_in_its_own_way_stays_and_needs_no_advice(home, command):
    with_line(home, "settings.json", command)
    original = tree(home)
    assert not apply(status_line.add, None, PROGRAM).notes
    apply(status_line.remove, None)
    assert tree(home) == original


def test_ours_makes_way_for_one_that_it_has_come_to_hide(home):
    apply(status_line.add, home / "shop", PROGRAM)
    with_line(home, "settings.json", "date")
    apply(status_line.add, home / "shop", PROGRAM)
    assert not (home / "shop/.claude").exists()
