import json

import pytest

from insights.detectors.fix import Form
from insights.models import Insight
from insights.pipeline.evidence import evidence_of
from insights.pipeline.importing import import_paths
from tests.builder import RunBuilder
from tests.insights.fixes.samples import fix_of, performing, releasing
from tests.stand_ins import Stage, check_script


@pytest.mark.django_db
def test_a_script_that_publishes_says_so_everywhere():
    fix = fix_of("routine", *(releasing(f"1.{n}.0") for n in range(3)))
    script, skill = fix.files
    assert script.path in skill.text
    assert all("`git push`" in text for text in (fix.cautions[0], script.text.partition("set -e")[0]))
    assert fix.cautions[0] in skill.text


@pytest.mark.django_db
def test_steps_with_an_edit_become_a_skill_that_lists_them():
    runs = [
        RunBuilder()
        .bash(f"npm version 1.{n}.0")
        .edit("NEWS.md", new=str(n))
        .bash(f"git tag v1.{n}.0")
        .bash("git push")
        for n in range(3)
    ]
    fix = fix_of("routine", *runs)
    assert fix.form is Form.SKILL
    assert "2. Edit `NEWS.md` as the task requires.\n3. Run `git tag v<version>`." in fix.files[0].text


@pytest.mark.django_db
def test_steps_that_cannot_be_quoted_become_a_skill_that_says_why():
    fix = fix_of("routine", *(performing("make dist", "git tag b$(date +%s)", "git push") for _ in range(3)))
    assert (fix.form, len(fix.files)) == (Form.SKILL, 1)
    assert "works out some of its own text" in fix.summary


def _told_where(run, command, folder):
    return run.tool("exec_command", {"cmd": command, "workdir": folder})


def _in_code_mode(run, *calls):
    made = (f"text(await tools.exec_command({json.dumps({'cmd': c, 'workdir': f})}));" for c, f in calls)
    return run.tool("exec", {"input": "\n".join(made)})


WEB, API = "/home/dev/shop/web", "/home/dev/shop/api"
IN_FOLDERS = {
    "workdir": lambda: _told_where(
        _told_where(_told_where(RunBuilder(agent="codex"), "npm publish", WEB), "cargo publish", "api"),
        "git push",
        "/home/dev/shop",
    ),
    "code mode": lambda: _in_code_mode(
        _in_code_mode(RunBuilder(agent="codex"), ("npm publish", WEB), ("cargo publish", API)),
        ("git push", "/home/dev/shop"),
    ),
    "a cd that lasts": lambda: performing(
        "cd web && ls", "npm publish", "cd ../api && cargo publish", "cd .. && git push", agent="claude-code"
    ),
    "a cd that does not": lambda: performing("cd web && npm publish", "cd api && cargo publish", "git push"),
}


@pytest.mark.django_db
@pytest.mark.parametrize("run", IN_FOLDERS.values(), ids=IN_FOLDERS)
def test_each_command_runs_in_the_folder_where_the_agent_ran_it(tmp_path, run):
    script = fix_of("routine", run(), run(), run()).files[0].text
    issued = Stage(tmp_path, ["npm; cargo; git; ls"]).script(script)
    assert [(each.words[0], each.folder) for each in issued[-3:]] == [
        ("npm", WEB),
        ("cargo", API),
        ("git", "/home/dev/shop"),
    ]


@pytest.mark.django_db
def test_what_one_run_did_again_and_again_makes_no_script():
    odd = (performing("make dist", f"git tag $(cat {n})", "git push") for n in range(2))
    fix = fix_of("routine", performing(*["make dist", "git tag rc", "git push"] * 3), *odd)
    assert fix.form is Form.SKILL


@pytest.mark.django_db
def test_a_skill_keeps_a_remote_path():
    copy = "scp out/$(date +%F) web@box.example:/home/web/public/"
    assert (
        copy
        in fix_of("routine", *(performing("make dist", copy, "git push") for _ in range(3))).files[0].text
    )


@pytest.mark.django_db(transaction=True)
def test_scripts_from_real_traces_issue_the_commands_of_their_evidence(traces, tmp_path, monkeypatch):
    monkeypatch.setattr("ingest.imports.local.POOL_BYTES", float("inf"))  # a child may not see this database
    import_paths([traces("claude-code") / "marot+spotter"])  # the one project that has a script
    routines = Insight.objects.filter(kind="routine")
    assert sum(len(check_script(evidence_of(each), tmp_path / each.id)) for each in routines) > 0
