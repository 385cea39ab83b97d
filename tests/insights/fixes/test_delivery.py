"""A fix's ways out of Wheelspin: the command, the page and the API."""

import io
import json
import os
import subprocess
import zipfile

import msgspec
import pytest

from insights.cli import fixing
from insights.cli.group import Failure
from insights.detectors.levers import compaction, output_limits
from insights.fixes.repository.draft import Draft
from insights.models import Status
from insights.pipeline import lifecycle
from tests.insights.fixes.samples import calling_rspec, insight_of, releasing
from tests.stored import put


def offer(folder, insight_id=None, project=None, **options):
    folder.mkdir(exist_ok=True)
    fixing.offer(
        Draft(folder), insight_id, project, **{"write": True, "mark_fixed": False, "force": False} | options
    )
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def insight(db):
    return insight_of("recurring-error", *map(calling_rspec, range(3)))


def test_the_public_cases_give_a_rule_and_a_script_that_makes_a_release(wheelspin, shared, tmp_path):
    repo, remote, programs = tmp_path / "shop", tmp_path / "shop.git", tmp_path / "bin"
    programs.mkdir()
    (programs / "npm").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/npm.log\n')
    (programs / "npm").chmod(0o755)
    env = wheelspin.env | {"PATH": f"{programs}:{os.environ['PATH']}"}

    def call(*command, cwd=repo):
        return subprocess.run(command, cwd=cwd, env=env, check=True, capture_output=True, text=True).stdout

    call("git", "init", "--bare", remote, cwd=tmp_path)
    call("git", "clone", remote, repo, cwd=tmp_path)
    call("git", "-c", "user.name=a", "-c", "user.email=a@a.example", "commit", "--allow-empty", "-m", "Start")
    wheelspin("import", shared / "cases" / "routine-release", shared / "cases" / "recurring-error")
    wheelspin("fix", "--write", cwd=repo)

    assert "`uv run python`" in (repo / "CLAUDE.md").read_text()
    (script,) = repo.glob(".claude/skills/*/scripts/*")
    assert call(script, "--help").endswith("[--dry-run] VERSION\n")
    assert "git push origin v2.0.0" in call(script, "2.0.0", "--dry-run")
    assert call("git", "tag") == ""
    call(script, "2.0.0")
    assert call("git", "tag", cwd=remote) == "v2.0.0\n"
    assert (tmp_path / "npm.log").read_text() == "version 2.0.0 --no-git-tag-version\nrun build\n"

    wheelspin("fix", "--undo", "--dir", repo)
    assert [path.name for path in repo.iterdir()] == [".git"]


def test_without_write_it_only_shows_the_diff(insight, tmp_path, capsys):
    assert offer(tmp_path, insight.id, write=False) == []
    assert "+- Use `bundle exec rspec`" in capsys.readouterr().out


def test_the_diff_hides_a_secret_in_the_lines_around_a_change(insight, tmp_path, capsys):
    (tmp_path / "AGENTS.md").write_text("Run it with DB_PASSWORD=Zq7xK2mVw9LpT4bR\n")
    offer(tmp_path, insight.id, write=True)
    assert " Run it with DB_PASSWORD=[redacted-" in capsys.readouterr().out
    assert (tmp_path / "AGENTS.md").read_text().startswith("Run it with DB_PASSWORD=Zq7xK2mVw9LpT4bR\n")


def test_a_folder_with_another_name_gets_the_only_project_s_fixes(insight, tmp_path, capsys):
    assert offer(tmp_path / "clone") == ["AGENTS.md"]
    assert "No project is named clone" in capsys.readouterr().out


def test_among_several_projects_it_does_not_guess(insight, tmp_path):
    put(calling_rspec(cwd="/srv/blog"))
    with pytest.raises(Failure, match="blog, shop"):
        offer(tmp_path / "clone")
    assert offer(tmp_path / "blog") == []
    assert offer(tmp_path / "clone", project="Shop") == ["AGENTS.md"]


def test_a_muted_insight_is_fixed_only_by_its_id(insight, tmp_path):
    lifecycle.set_status(insight, Status.MUTED)
    assert offer(tmp_path / "shop") == []
    assert offer(tmp_path / "shop", insight.id, mark_fixed=True) == ["AGENTS.md"]
    insight.refresh_from_db()
    assert insight.status == Status.FIXED


def test_the_api_gives_the_fix_as_a_prompt_and_a_ticket_too(insight, client):
    fix = client.get(f"/api/v1/insights/{insight.id}/fix/").json()
    assert (fix["form"], fix["rule_files"]) == ("rule", ["AGENTS.md"])
    assert fix["rule"] in fix["prompt"]
    assert fix["rule"] in fix["ticket"]
    assert f"/insights/{insight.id}/>" in fix["ticket"]
    assert client.get("/api/v1/insights/0000/fix/").status_code == 404


def with_levers(insight, *levers):
    insight.levers = msgspec.to_builtins(levers)
    insight.save()


def test_settings_are_shown_as_they_stand_in_their_files(insight, client):
    with_levers(insight, *output_limits("claude-code", 2000)[:2], compaction("codex", 150_000))
    claude = {"bashOutputMaxChars": 8000, "env": {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": "2000"}}
    fix = client.get(f"/api/v1/insights/{insight.id}/fix/").json()
    assert fix["settings"][0] == {
        "file": ".claude/settings.json",
        "key": ["bashOutputMaxChars"],
        "value": 8000,
    }
    for text in (
        fix["prompt"],
        fix["ticket"],
        client.get(f"/api/v1/insights/{insight.id}/fix/download/").text,
    ):
        assert f"```json\n{json.dumps(claude, indent=2)}\n```" in text
        assert "above its first table:\n\n```toml\nmodel_auto_compact_token_limit = 150000\n```" in text
    assert "<pre>model_auto_compact_token_limit = 150000" in client.get(insight.get_absolute_url()).text


def test_the_command_writes_a_setting_warns_of_an_override_and_undoes_it(insight, tmp_path, capsys):
    with_levers(insight, compaction("claude-code", 150_000))
    (folder := tmp_path / ".claude").mkdir()
    (folder / "settings.local.json").write_text('{"autoCompactWindow": 500000}')
    offer(tmp_path, insight.id)
    assert json.loads((folder / "settings.json").read_text()) == {"autoCompactWindow": 183_000}
    assert "settings.local.json overrides `autoCompactWindow`" in capsys.readouterr().out
    fixing.undo(Draft(tmp_path), None, force=False)
    assert [path.name for path in folder.iterdir()] == ["settings.local.json"]


def test_a_downloaded_script_unpacks_as_a_program(db, client):
    routine = insight_of("routine", *(releasing(f"1.{n}.0") for n in range(3)))
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"/api/v1/insights/{routine.id}/fix/download/").content))
    assert [(entry.external_attr >> 16) & 0o777 for entry in archive.infolist()] == [0o755, 0o644]


def test_the_page_and_the_api_show_the_proof_once_it_is_fixed(insight, client):
    address = f"/api/v1/insights/{insight.id}/proof/"
    assert client.get(address).json() == {"proof": None}
    lifecycle.set_status(insight, Status.FIXED)
    proof = client.get(address).json()["proof"]
    assert (proof["verdict"], proof["before"]["affected"], proof["after"]["rate"]) == ("too-early", 3, None)
    page = client.get(insight.get_absolute_url()).text
    assert all(words in page for words in ("Too early to tell", "Copy as a ticket", "3 of 3 runs"))
