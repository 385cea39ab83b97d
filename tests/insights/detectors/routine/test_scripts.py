import os
import shlex
import shutil
import subprocess
from itertools import chain

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from ingest.actions import Action
from insights.detectors.routine.finding import Performed
from insights.detectors.routine.scripts import bash
from insights.detectors.routine.scripts.commands import repeats
from insights.detectors.routine.scripts.lines import read
from insights.detectors.routine.scripts.plan import plan
from insights.detectors.routine.scripts.risks import risks_of
from insights.detectors.routine.scripts.words import NotPlain, lines_of, quote
from tests.needs import need
from tests.stand_ins import Stage, check_pass

FOLDERS = ["/home/dev/shop"]


def step(calls, whole=True):
    first, *more = [calls] if isinstance(calls, str) else calls
    return Performed("", Action.RUN, "Bash", first, True, whole, tuple(more))


def planned(*passes):
    return plan([[step(calls) for calls in each] for each in passes], FOLDERS)


def outline(*passes):
    made = planned(*passes)
    check(bash.script("task.sh", made, []))
    return [bash.outline(command) for command in made.commands]


def check(script):
    shellcheck = need(shutil.which("shellcheck"), "shellcheck is not installed")
    done = subprocess.run([shellcheck, "-"], input=script, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout


def run(script, folder, *arguments):
    """The program `one` prints its arguments, and `broken` fails."""
    (folder / "bin").mkdir(exist_ok=True)
    for name, body in {
        "one": 'printf "[%s]" "$@"; echo',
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
    assert bash.usage(planned(*passes)) == "[--dry-run] MESSAGE BRANCH FILES..."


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


@pytest.mark.parametrize(
    ("commands", "usage", "outlined"),
    [
        (["git push", "git push -u origin a"], "[--branch BRANCH]", "git push [-u origin <branch>]"),
        (["git push origin a", "git push -u origin b"], "[-u] BRANCH", "git push [-u] origin <branch>"),
        (["git add -A", "git add 'a b.py' c.py"], "FILES...", "git add <files>"),
        (["git add a.py b.py", "git add a.py"], "FILES...", "git add <files>"),
        (["git add a.py", "git add b.py"], "FILES...", "git add <files>"),
        (["git commit -m 'a b'", "git commit -m 'c d' -m e"], "[--body BODY] MESSAGE", None),
        (["git commit -F - <<'E'\na $b\nE", "git commit -F - <<'E'\nc\n\nd\nE"], "MESSAGE", None),
        (["gh pr view 12 --json url", "gh pr view 13 --json url"], "PR_NUMBER", None),
        (["gh pr comment 1 --body $'a\\nb'", "gh pr comment 1 --body c"], "BODY", None),
        (["go test ./a -run TestA", "go test ./b"], "[--test TEST] PACKAGE", None),
        (["pytest -q a.py b.py", "pytest -q"], "[TESTS...]", "pytest -q [<tests>]"),
        (["npm install left-pad", "npm install react"], "PACKAGE", None),
        (["cp a.txt b.txt", "cp c.txt d.txt"], "DESTINATION FILES...", "cp <files> <destination>"),
        (["docker push shop:blue", "docker push shop:green"], "TAG", "docker push shop:<tag>"),
        (["curl box/?page=1 -o a.json", "curl box/?page=1 -o b.json"], "OUTPUT", None),
        (["./ship.sh staging", "./ship.sh prod"], "ENVIRONMENT", None),
        (["cd web && make", "cd api && make"], "FOLDER", "make"),
    ],
)
def test_parameters_are_named_for_what_they_hold_and_give_the_commands_back(
    tmp_path, commands, usage, outlined
):
    made = planned(*([command] for command in commands))
    assert bash.usage(made) == f"[--dry-run] {usage}"
    assert outlined in (None, bash.outline(made.commands[0]))
    script = bash.script("task.sh", made, [])
    for number, command in enumerate(commands):
        check_pass(script, made, number, [step(command)], FOLDERS, tmp_path / str(number))


def test_every_form_of_parameter_passes_shellcheck_and_shows_in_a_dry_run_as_it_is_passed(tmp_path):
    passes = (
        ["git add a.py b.py", "git commit -m 'a b'", "cd web && pytest a b | tee log", "git push"],
        ["git add c.py", "git commit -s -m c", "cd web && pytest c | tee log", "git push -u origin tax"],
    )
    script = bash.script("task.sh", planned(*passes), [])
    check(script)
    stage = Stage(tmp_path, passes[0])
    message = 'It\'s "$5"\n\n`id` & \\ *'
    given = ["--tests", "x y", "--tests", "z", "--branch", "b", "-s", message, "my notes.md", "*"]
    issued = [list(each.words) for each in stage.script(script, *given)]
    assert issued[:2] == [["git", "add", "my notes.md", "*"], ["git", "commit", "-s", "-m", message]]
    assert stage.script(script, "--dry-run", *given) == []
    shown = [word for word in shlex.split(stage.printed) if word != "|"]
    assert [word for word in shown if word != "cd" and not word.startswith("/home")] == list(chain(*issued))
    assert "git add 'my notes.md' '*'\n" in stage.printed


@pytest.mark.parametrize(
    "commands",
    [
        ["git checkout -b tax", "git checkout -- a.py"],
        ["git commit -m tax", "git commit --amend --no-edit"],
        ["one '[a]'", "one '%'"],
        ["sudo make site", "nice make site"],
        ["make site", "CI=1 make site"],
        ["git commit -m ''", "git commit -m a"],
        ["git push", "git push --dry-run"],
    ],
)
def test_no_script_where_parameters_would_not_give_the_commands_back_or_have_no_name(commands):
    with pytest.raises(NotPlain):
        planned(*([command] for command in commands))


def test_a_script_is_for_the_usual_passes_and_needs_half_of_them():
    usual, odd = (
        ["make lint", "make docs"],
        [["make lint", f"make docs | one {n}{' | one' * n}"] for n in range(3)],
    )
    assert planned(usual, odd[0], usual).passes == [0, 2]
    with pytest.raises(NotPlain):
        planned(usual, *odd, usual)


def test_scripts_do_the_same_work_if_only_their_frame_differs():
    one, other = (bash.script("task.sh", planned([each], [each]), []) for each in ("make", "make docs"))
    assert bash.same_work(one, one.replace("# With --dry-run", "# Given --dry-run"))
    assert not bash.same_work(one, other)
    assert not bash.same_work(one, one.replace("[--dry-run]", "[--dry-run] NAME"))


def test_one_pass_in_many_adds_no_parameter():
    made = planned(*[["make docs"]] * 15, ["make docs -j"])
    assert (made.parameters, len(made.passes)) == ([], 15)


def test_looks_that_differ_are_left_out_and_named():
    made = planned(["git status -s && make docs"], ["make docs; git log -3 | cat"], ["make docs"])
    assert ([each.words for each in made.commands], made.left_out) == (
        [("make", "docs")],
        ["git status", "git log"],
    )


def test_the_check_sees_a_script_that_would_split_or_move_a_command(tmp_path):
    commands = ["cd web && git commit -m 'a b'", "cd web && git commit -m 'c d'"]
    made = planned(*([command] for command in commands))
    script = bash.script("task.sh", made, [])
    for wrong in (script.replace('"${message}"', "${message}"), script.replace("/web", "")):
        with pytest.raises(AssertionError):
            check_pass(wrong, made, 0, [step(commands[0])], FOLDERS, tmp_path)
    assert repeats(made, 0, read([step(commands[0])], FOLDERS))
    assert not repeats(made, 0, read([step(commands[1])], FOLDERS))


_PIECES = ["-v", "--tag x", "--tag 'y z'", "a.py", "b.py", "'$c \"d.py'", "--level=1", "--level=2", "--", "7"]


@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from(_PIECES), max_size=4).map(" ".join), min_size=2, max_size=3))
def test_any_script_that_is_offered_issues_the_commands_of_its_passes(tmp_path_factory, arguments):
    commands = [f"pytest {each}" for each in arguments]
    try:
        made = planned(*([command] for command in commands))
    except NotPlain:
        reject()
    for number in made.passes:
        script = bash.script("task.sh", made, [])
        check_pass(script, made, number, [step(commands[number])], FOLDERS, tmp_path_factory.mktemp("pass"))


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
    assert run(script, tmp_path, "--dry-run").stdout == 'one a\none --token "${SECRET_1A2B}"\n'


def test_quoted_text_stays_text_in_the_script_and_its_dry_run(tmp_path):
    text = '$(touch x) `touch x` "; touch x\n# \\ ${HOME} ! *'
    script = bash.script("task.sh", planned(*[[f"one {shlex.quote(text)}"]] * 2), [])
    check(script)
    assert run(script, tmp_path).stdout == f"[{text}]\n"
    assert run(script, tmp_path, "--dry-run").stdout == f"one '{text}'\n"
    assert not (tmp_path / "x").exists()


@given(st.lists(st.text("ab $`'\"\\;&|<>(){}*?#~=!\n-", max_size=8), max_size=4))
def test_words_come_back_as_they_were_given(words):
    (line,) = lines_of(shlex.join(["printf", "[%s]", "x", *words]))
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
        'one "$(cat <<E\n$(id)\nE\n)"',
        "one \"$(cat <<'E'\na\nE\nid\nE\n)\"",
        "pushd web",
        "rm a?.o",
        "rm a[0-9].o",
        "cd - && make",
        "a\x1b",
        "a |",
    ],
)
def test_more_than_plain_commands_is_never_copied(command):
    with pytest.raises(NotPlain):
        planned([command], [command])


def test_a_command_that_was_cut_is_never_copied():
    with pytest.raises(NotPlain, match="not recorded in full"):
        plan([[step("rm -r build/tm", whole=False)]] * 3, [])


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("npm publish", "publishes"),
        ("curl -d x=1 localhost", "publishes"),
        ("git diff main | ssh box patch", "publishes"),
        ("sudo rm -r build", "delete"),
        ("git checkout -- .", "delete"),
        ("psql -c 'DROP TABLE carts'", "delete"),
        ("cat setup | sh", "whatever"),
    ],
)
def test_risky_commands_are_named(command, said):
    assert said in risks_of(lines_of(command))[0]


def test_a_risk_names_the_command_and_not_a_variable_set_for_it():
    assert risks_of(lines_of("STAGE=live rm -r build")) == ["It can delete or overwrite: `rm`."]


@pytest.mark.parametrize(
    "command",
    [
        "npm test && git commit -m 'Remove the deploy flag'",
        "git commit -am 'Release it, and drop the flag'",
        "git add deploy.sh && git tag release-2 && git stash push",
    ],
)
def test_a_message_or_a_name_is_no_risk(command):
    assert risks_of(lines_of(command)) == []
