import os
import shlex
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.actions import Action
from insights.detectors.fix import Form
from insights.detectors.routine.finding import Performed
from insights.detectors.routine.scripts import bash
from insights.detectors.routine.scripts.plan import plan
from insights.detectors.routine.scripts.risks import risks_of
from insights.detectors.routine.scripts.words import NotPlain, lines_of, quote
from tests.builder import RunBuilder
from tests.insights.fixes.samples import fix_of, performing, releasing
from tests.needs import need


def step(calls, whole=True):
    first, *more = [calls] if isinstance(calls, str) else calls
    return Performed("", Action.RUN, "Bash", first, True, whole, tuple(more))


def planned(*passes, keeps_folder=False):
    return plan([[step(calls) for calls in each] for each in passes], ["/home/dev/shop"], keeps_folder)


def outline(*passes, **options):
    made = planned(*passes, **options)
    check(bash.script("task.sh", made, []))
    return [bash.outline(command) for command in made.commands]


def check(script):
    shellcheck = need(shutil.which("shellcheck"), "shellcheck is not installed")
    done = subprocess.run([shellcheck, "-"], input=script, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout


def run(script, folder, *arguments):
    """The programs `one` and `two` note their arguments, and `broken` fails."""
    (folder / "bin").mkdir(exist_ok=True)
    for name, body in {
        "one": 'printf "[%s]" "$@"; echo',
        "two": 'echo "two $PWD"',
        "broken": "exit 3",
    }.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / "bin" / name).chmod(0o755)
    env = os.environ | {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}
    command = ["bash", "-c", script, "task.sh", *arguments]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")


def test_values_that_vary_together_are_one_parameter():
    passes = [
        [f"docker build -t shop:{v} .", f"git tag -a v{v} -m 'Release {v}'"] for v in ("1.4.0", "1.5.0")
    ]
    assert outline(*passes) == [
        "docker build -t shop:<version> .",
        'git tag -a v<version> -m "Release <version>"',
    ]


def test_values_that_vary_apart_are_named_for_their_place():
    message = "git commit -m \"$(cat <<'EOF'\nAdd tax\n\nIt's due.\nEOF\n)\""
    passes = (
        ["git add a.py b.py", message, "git push origin tax"],
        ["git add c.py", "git commit -m 'Mend cart'", "git push origin cart 2>&1 | tail -5"],
    )
    assert outline(*passes) == ["git add <files>", "git commit -m <message>", "git push origin <branch>"]
    assert bash.usage(planned(*passes).parameters) == "[--dry-run] MESSAGE BRANCH FILES..."


def test_a_variable_s_value_may_vary_but_not_the_program():
    assert outline(["STAGE=test make site"], ["STAGE=live make site"]) == ["STAGE=<stage> make site"]
    with pytest.raises(NotPlain):
        planned(["bin/a/make site"], ["bin/b/make site"])


def test_further_calls_of_a_step_are_in_the_script():
    assert outline(*[[("make lint", "make docs")]] * 2) == ["make lint", "make docs"]


def test_a_step_that_is_taken_for_each_of_several_files_becomes_a_loop(tmp_path):
    script = bash.script("task.sh", planned([("one -v a.txt", "one -v b.txt")], ["one -v c.txt"]), [])
    check(script)
    assert run(script, tmp_path, "x", "y z").stdout == "[-v][x]\n[-v][y z]\n"


def test_paths_are_the_caller_s():
    command = "cd /home/dev/shop && cp /home/dev/shop/*.whl /home/dev/wheels/ > ~/log"
    assert outline([command], [command]) == ['cp ./*.whl "${HOME}/wheels/" > "${HOME}/log"']


@pytest.mark.parametrize(("keeps_folder", "second"), [(True, "web"), (False, "")])
def test_a_change_of_folder_lasts_as_long_as_it_did_for_the_agent(tmp_path, keeps_folder, second):
    (tmp_path / "web").mkdir()
    script = bash.script("task.sh", planned(*[["cd web && two", "two"]] * 2, keeps_folder=keeps_folder), [])
    check(script)
    assert run(script, tmp_path).stdout == f"two {tmp_path / 'web'}\ntwo {tmp_path / second}\n"


def test_the_script_stops_at_the_first_failure_and_says_where(tmp_path):
    done = run(bash.script("task.sh", planned(*[["broken && one a", "one b"]] * 2), []), tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (3, "", "Stopped at: broken\n")


@pytest.mark.parametrize("arguments", [[], [""], ["--force"], ["a", "b"]])
def test_wrong_arguments_run_nothing(tmp_path, arguments):
    done = run(bash.script("task.sh", planned(["one 1.0"], ["one 2.0"]), []), tmp_path, *arguments)
    assert (done.returncode, done.stdout, done.stderr) == (2, "", "Usage: task.sh [--dry-run] VERSION\n")


def test_a_secret_comes_from_the_environment_and_is_never_shown(tmp_path, monkeypatch):
    script = bash.script("task.sh", planned(*[["one a", "one --token [redacted-1a2b]"]] * 2), [])
    check(script)
    assert run(script, tmp_path).stdout == ""
    monkeypatch.setenv("SECRET_1A2B", "swordfish")
    assert run(script, tmp_path).stdout == "[a]\n[--token][swordfish]\n"
    assert run(script, tmp_path, "--dry-run").stdout == "one a\none --token ${SECRET_1A2B}\n"


def test_quoted_text_stays_text_in_the_script_and_its_dry_run(tmp_path):
    text = '$(touch x) `touch x` "; touch x\n# \\ ${HOME} ! *'
    script = bash.script("task.sh", planned(*[[f"one {shlex.quote(text)}"]] * 2), [])
    check(script)
    assert run(script, tmp_path).stdout == f"[{text}]\n"
    assert run(script, tmp_path, "--dry-run").stdout == f"one '{text}'\n"
    assert not (tmp_path / "x").exists()


@given(st.lists(st.text("ab $`'\"\\;&|<>(){}*?#~=!\n-", max_size=8), max_size=4))
def test_words_come_back_as_they_were_given(words):
    (line,) = lines_of(shlex.join(["printf", "[%s]", "x", *words]), [])
    printed = subprocess.run(
        ["bash", "-c", " ".join(map(quote, line))], capture_output=True, text=True
    ).stdout
    assert printed == "".join(f"[{word}]" for word in ["x", *words])


@pytest.mark.parametrize(
    "command",
    [
        "echo $(id)",
        'echo "`id`"',
        "for a in b; do c; done",
        "a &",
        "a && b || c",
        "a 'b",
        "cat <<E\nx\nE",
        "a\x1b",
        "a |",
    ],
)
def test_more_than_plain_commands_is_never_copied(command):
    with pytest.raises(NotPlain):
        planned([command], [command])


def test_a_command_that_was_cut_is_never_copied():
    with pytest.raises(NotPlain, match="not recorded in full"):
        plan([[step("rm -r build/tm", whole=False)]] * 3, [], False)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("npm publish", "publishes"),
        ("curl -d x=1 localhost", "publishes"),
        ("sudo rm -r build", "delete"),
        ("git checkout -- .", "delete"),
        ("psql -c 'DROP TABLE carts'", "delete"),
        ("cat setup | sh", "whatever"),
    ],
)
def test_risky_commands_are_named(command, said):
    assert said in risks_of(lines_of(command, []))[0]


def test_a_message_is_no_risk():
    assert risks_of(lines_of("npm test && git commit -m 'Remove the deploy flag'", [])) == []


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
