import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.actions import Action
from ingest.formats import describe
from ingest.trace import Kind, Step


def act(command, cwd="/home/ann/shop"):
    return describe(Step("1", Kind.TOOL, tool="Bash", arguments={"command": command}), cwd)


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("cat src/a.py", (1, None)),
        ("cd src && cat -n a.py", (1, None)),
        ("sed -n '10,20p' /home/ann/shop/src/a.py", (10, 20)),
        ("nl -ba src/a.py | sed -n '10,20p'", (10, 20)),
        ("head -n 20 src/a.py | tail -n 11", (10, 20)),
        ("tail -n +5 src/a.py", (5, None)),
        ("tail -5 src/a.py", None),
        ("bash -lc 'head -30 src/a.py'", (1, 30)),
        ("cat src/a.py 2>/dev/null || echo missing", (1, None)),
        ("Get-Content -Raw -LiteralPath 'src\\a.py'", (1, None)),
        ("get-content .\\src\\a.py -TotalCount 30", (1, 30)),
        ("Set-Location src; Get-Content a.py | Select-Object -Skip 9 -First 11", (10, 20)),
        ("$all = Get-Content src\\a.py; $all[9..19]", None),
        ("(Get-Content src\\a.py)[9..19]", None),
        ('powershell.exe -NoProfile -Command "Get-Content src/a.py"', (1, None)),
    ],
)
def test_showing_a_file_is_a_read(command, lines):
    found = act(command)
    assert (found.action, found.paths, found.lines) == (Action.READ, ("src/a.py",), lines)
    assert not found.changes


@pytest.mark.parametrize(
    "command",
    [
        "sed -i 's/a/b/' src/a.py",
        "sed -i '' -e 's/a/b/' src/a.py",
        "perl -pi -e 's/a/b/' src/a.py",
        "echo 'x = 1' >> src/a.py",
        "cat > src/a.py <<'EOF'\nrm -rf build; Get-Content x\nEOF",
        "cat <<EOF | tee src/a.py\nx = 1\nEOF",
        "python - <<'EOF'\nopen('src/a.py', 'w').write('x')\nEOF",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: src/a.py\n*** End Patch\nEOF",
        "if [ -f src/a.py ]; then sed -i s/a/b/ src/a.py; fi",
        "Set-Content -Path src\\a.py -Value 'x = 1'",
        "@'\nrm x; (\n'@ | Out-File -Encoding utf8 src\\a.py",
        "(Get-Content src\\a.py) -replace 'a','b' | Set-Content src\\a.py",
    ],
)
def test_writing_a_file_is_an_edit(command):
    found = act(command)
    assert (found.action, found.paths, found.changes) == (Action.EDIT, ("src/a.py",), True)


@pytest.mark.parametrize(
    "command",
    [
        "rg -n 'a > b' src | head",
        "cat a.py | grep def",
        "find . -name '*.py'",
        "git grep total",
        "command -v go",
        "Get-ChildItem -Recurse | Where-Object { $_.Length -gt 9 } | Select-Object Name",
    ],
)
def test_looking_for_something_is_a_search(command):
    assert (act(command).action, act(command).changes) == (Action.SEARCH, False)


@pytest.mark.parametrize(
    ("command", "shape", "changes"),
    [
        ("git tag v1.2.3", "git tag", True),
        ("git tag --list", "git tag", False),
        ("git -C web status --short", "git status", False),
        ("git add . && git commit -m \"$(cat <<'EOF'\nFix; cat it\nEOF\n)\"", "git add && git commit", True),
        ("CI=1 timeout 60 uv run pytest tests -x 2>&1 | tail -20", "uv run pytest", False),
        ("python3.11 -m pip install httpx", "python -m pip install", True),
        ("npm run build > /tmp/build.log", "npm run build", False),
        ("ruff format --check .", "ruff format", False),
        ("find . -name '*.pyc' | xargs rm", "rm", True),
        ("grep -rl old . | xargs sed -i s/old/new/ && make", "make", True),
        ("Set-Location D:\\web; $env:CI = '1'; npm test 2>&1 | Select-Object -Last 3", "npm test", False),
        ("if (Test-Path build) { Remove-Item build -Recurse }", "rm", True),
    ],
)
def test_a_command_keeps_only_its_stable_part_as_its_shape(command, shape, changes):
    found = act(command)
    assert (found.action, found.shape, found.changes) == (Action.RUN, shape, changes)


@pytest.mark.parametrize("command", ["sleep 90", "sleep 1m 30s", "Start-Sleep -Milliseconds 90000"])
def test_a_sleep_is_a_wait_of_its_length(command):
    assert (act(command).action, act(command).pause) == (Action.WAIT, 90)


@pytest.mark.parametrize(
    ("first", "second", "variants"),
    [
        ("pytest | tail -5", "pytest 2>&1 | grep FAIL | head -40", True),
        ("git log -5", "git log --max-count=50", True),
        ("npm test | Select-Object -Last 3", "npm test | Select-String fail", True),
        ("psql -c 'select 1 limit 5'", "psql -c 'select 1 limit 50'", True),
        ("pytest | sed -n 1,50p", "pytest | sed -n 51,100p", False),
        ("pytest a | tail", "pytest b | tail", False),
    ],
)
def test_only_limits_and_filters_make_variants_of_one_fetch(first, second, variants):
    assert act(first).signature != act(second).signature
    assert (act(first).base == act(second).base) is variants


def test_moving_to_the_folder_that_a_run_is_in_changes_nothing():
    assert act("cd /home/ann/shop && make").signature == act("make").signature
    assert act("cd web && make").signature != act("make").signature


@pytest.mark.parametrize(
    "unit", ["a", "a | ", "$(", "'", "cat <<A\nA\n", "cd a; ", "sudo ", "Get-Item (", "<<a ", "\\"]
)
def test_huge_commands_are_told_apart_by_their_last_letter(unit):
    text = unit * (1_000_000 // len(unit))
    assert act(text + "x").signature != act(text + "y").signature


WORDS = """
    cat sed -n -i 1,2p cd bash -c git tag python -m uv run tee head | && ; > < <<A A ' '' " ` $( ) ( { }
    \\ # for do if Get-Content Select-Object -Skip $a = & é \ud83d \0
"""


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*WORDS.split(), "\n"]), min_size=1, max_size=12), st.sampled_from([" ", ""]))
def test_any_nonsense_gets_a_shape_and_a_target_of_one_line(words, glue):
    found = act(glue.join(words))
    assert found.signature
    assert found.shape
    assert "\n" not in found.target
