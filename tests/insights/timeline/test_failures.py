import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.timeline.failures import LINE_LENGTH, failure_of


@pytest.mark.parametrize(
    ("result", "fingerprint"),
    [
        ("Exit code 127\n/bin/bash: line 1: rspec: command not found", "command:rspec"),
        ("zsh:1: command not found: mvn", "command:mvn"),
        ("/bin/sh: 1: tsc: not found", "command:tsc"),
        ("'grep' is not recognized as an internal or external command,\r\n", "command:grep"),
        ("jq : The term 'jq' is not recognized as the name of a cmdlet", "command:jq"),
        ("env: ‘node’: No such file or directory", "command:node"),
        ("\x1b[31mError: Cannot find module 'lodash'\x1b[0m", "module:lodash"),
        ("ModuleNotFoundError: No module named 'yaml.loader'\n1 failed", "module:yaml.loader"),
        ("cannot load such file -- sinatra (LoadError)", "module:sinatra"),
        ("Error in library(sf) : there is no package called ‘sf’", "module:sf"),
        ('npm error Missing script: "test:e2e"', "task:test:e2e"),
        ("make: *** No rule to make target 'lint'.  Stop.", "task:lint"),
        ("error: no such command: `nextest`", "task:nextest"),
        ("grep: invalid option -- P", "flag:P"),
        ("error: unexpected argument '--nocapture' found", "flag:--nocapture"),
        ("flag provided but not defined: -short", "flag:-short"),
        ("pytest: error: unrecognized arguments: --cov", "flag:--cov"),
        ("cat: /srv/app/docs/api.md: No such file or directory", "path:docs/api.md"),
        ("(eval):cd:1: no such file or directory: web/app", "path:web/app"),
        ("zsh: no such file or directory: ./bin/check", "path:bin/check"),
        ("Error: ENOENT: no such file or directory, open './web/.env'", "path:web/.env"),
        ("✖ 2 problems\nhusky - pre-commit script failed (code 1)", "hook:pre-commit"),
    ],
)
def test_names_what_was_missing_or_refused(result, fingerprint):
    assert failure_of(result, cwd="/srv/app").fingerprint == fingerprint


@pytest.mark.parametrize(
    "result",
    [
        "",
        "Exit code 1",
        "Traceback (most recent call last):",
        "error Command failed with exit code 2.",
        "An error occurred.",
        "Error: 503 Service Unavailable",
        "--- FAIL: TestOpen\n    open a.txt: no such file or directory",
        "12 examples, 1 failure",
        "error[E0425]: cannot find value `x` in this scope",
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
        "Tests run: 4, Failures: 1, Errors: 0",
    ],
)
def test_a_red_test_or_generic_line_is_nothing_specific(result):
    assert failure_of(result) is None


def test_a_tool_that_does_not_repeat_the_path_is_told_it():
    failure = failure_of("File does not exist. Note: try another.", "C:\\app\\src\\A.cs", "C:\\app")
    assert failure.fingerprint == "path:src/A.cs"


def test_other_errors_are_equal_whatever_their_paths_and_numbers():
    one, other, third = map(
        failure_of,
        ["error: port 80 not free on /a/b", "error: port 8080 not free on /c", "error: disk 80 not mounted"],
    )
    assert one.fingerprint == other.fingerprint != third.fingerprint


@given(st.text(), st.sampled_from(["", ": command not found", ": No such file", " error: it is bad"]))
def test_any_text_gives_one_short_line_or_nothing(text, ending):
    failure = failure_of(text * 50 + ending)
    assert failure is None or (failure.name and len(failure.line) <= LINE_LENGTH and "\n" not in failure.line)


def test_it_imports_no_library():
    code = "import sys, insights.timeline.failures; sys.exit('msgspec' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
