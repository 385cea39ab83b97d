import subprocess

import pytest

from insights.live.install.program import Program

NAMES = [
    "jo",
    "Jo Smith",
    "O'Brien''s",
    "R&D (x86)",
    "a$HOME$(b)`c`",
    "%PATH%!",
    "Zoë 李",
    "O’Neil “Jr”",
    "#a;b,c",
]


def bash(line, folder):
    return subprocess.run(["bash", "-c", line], cwd=folder, input="event", capture_output=True, text=True)


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_bash_starts_the_program_with_its_arguments_and_input_and_never_fails(tmp_path, name, windows):
    file = tmp_path / "C:" / name / "wheelspin.exe"
    file.parent.mkdir(parents=True)
    file.write_text('#!/bin/sh\nprintf "%s|" "$@"; cat; exit 2\n')
    file.chmod(0o755)
    slash = "\\" if windows else "/"
    program = Program(slash.join(["C:", name, file.name]), slash.join(["D:", name]), windows)
    line = program.unfailing_line("guard", "hook")
    done = bash(line, tmp_path)
    assert (done.returncode, done.stdout) == (0, f"guard|hook|--home|D:/{name}|event")
    file.unlink()
    done = bash(line, tmp_path)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("folder", "written"),
    [
        (r"C:\Program Files (x86)", 'C:/"Program Files (x86)"'),
        (r"C:\Sean O'Brien\R&D", 'C:/"Sean O\'Brien"/"R&D"'),
        (r"C:\a$b`c", "C:/a'$'b'`'c"),
        (r"C:\O’Neil “Jr”", "C:/\"O’Neil \"'“'Jr'”'"),
        (r"\\files\jo$", "//files/jo'$'"),
    ],
)
def test_a_line_for_windows_has_the_form_that_powershell_runs(folder, written):
    line = Program(rf"{folder}\wheelspin.exe", folder, windows=True).unfailing_line("guard", "hook")
    assert line == f"{written}/wheelspin.exe guard hook --home {written} ; exit 0"
