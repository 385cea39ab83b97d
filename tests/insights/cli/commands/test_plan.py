import json

from tests.insights.fixes.test_repository import tree
from tests.logs import claude_code_log
from tests.plan_samples import costly_loop, long


def test_a_plan_is_replayed_shown_installed_and_taken_back(wheelspin, tmp_path):
    logs, repository = tmp_path / "logs", tmp_path / "shop"
    logs.mkdir()
    for number, run in enumerate([long(), costly_loop(), costly_loop(1)]):
        (logs / f"{number}.jsonl").write_text(claude_code_log(run))
    settings = repository / ".claude/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"model": "opus",')
    wheelspin("import", logs)
    assert "150,000 tokens  $" in wheelspin("what-if", "--compact-at", "150k").stdout

    refused = wheelspin("plan", "--dir", repository, "--write", status=2)
    assert "1. Compact at" in refused.stdout
    assert "1 of 2 changes cannot be installed: .claude/settings.json" in refused.stderr
    assert settings.read_text() == '{"model": "opus",'

    settings.write_text('{"model": "opus"}')
    before = {path: content for path, content in tree(repository).items() if path.name != "CLAUDE.md"}
    plan = wheelspin.json("plan", "--dir", repository, "--write", "--mark-fixed")
    written = {path.relative_to(repository).as_posix() for path in repository.rglob("*") if path.is_file()}
    assert written == {file for change in plan["changes"] for file in change["files"]}
    assert list(json.loads(settings.read_text())) == ["model", "autoCompactWindow"]
    wheelspin("fix", "--undo", "--dir", repository)
    assert tree(repository) == before
    assert wheelspin.json("plan") == plan


def test_what_if_names_a_wrong_change_in_one_line(wheelspin):
    [line] = wheelspin("what-if", "--cache-ttl", "2h", status=2).stderr.splitlines()
    assert line == "Error: --cache-ttl: Give 5m or 1h."
