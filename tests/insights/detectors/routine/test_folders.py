import pytest

from ingest.actions.shell import folder_after
from insights.detectors.routine.folders import shell_folders
from tests.builder import RunBuilder


@pytest.mark.parametrize(
    ("command", "after"),
    [
        ("cd ui && npm ci", "web/ui"),
        ("cd /shop/api; make", "api"),
        ("cd ui && make && cd ../..", "."),
        ("cd ui && make && cd -", "web"),
        ("(cd ui && make)", "web"),
        ("echo $(cd ui && pwd)", "web"),
        ("ssh box 'cd ui && make'", "web"),
    ],
)
def test_where_a_command_leaves_its_shell(command, after):
    assert folder_after(command, "/shop", "web") == after


@pytest.mark.parametrize(
    ("fields", "command", "exit_code", "folders"),
    [
        ({"agent": "claude-code"}, "cd web && make", 0, {1: "web"}),
        ({"agent": "openhands"}, "cd /srv && make", 1, {1: "/srv"}),
        ({"agent": "claude-code"}, "cd web && make", 1, {}),
        ({"agent": "claude-code"}, "cd /srv && make", 0, {}),
        ({"agent": "claude-code", "parent_id": "p"}, "cd web && make", 0, {}),
        ({"agent": "codex"}, "cd web && make", 0, {}),
    ],
)
def test_a_change_of_folder_lasts_only_where_the_agent_keeps_it(fields, command, exit_code, folders):
    run = RunBuilder(**fields).bash(command, exit_code=exit_code).bash("make docs")
    assert shell_folders(run.timeline()) == folders


def test_a_shell_is_back_in_the_project_after_a_prompt_or_if_the_same_cd_works_again():
    run = RunBuilder(agent="claude-code").bash("cd web && make").bash("cd web && make docs")
    assert shell_folders(run.prompt("and the rest").bash("make").timeline()) == {}
