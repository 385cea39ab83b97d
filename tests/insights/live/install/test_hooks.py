import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from insights.live.install import hooks
from insights.live.install.changes import Refused
from insights.live.install.program import Program
from tests.insights.fixes.test_settings import save
from tests.insights.live.guard.agents import InstalledAgent, payloads, told
from tests.insights.live.install.settings import PROGRAM, apply

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
}
THEIRS = {
    "model": "opus é",
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]},
}


@pytest.mark.parametrize("name", FILES)
def test_the_installed_command_hears_parallel_calls_nudges_and_then_blocks(wheelspin, name):
    shown = wheelspin("guard", "install", "--agent", name, "--on-trip", "block", "--yes").stdout
    assert '+  "hooks": {' in shown
    agent = InstalledAgent(name, wheelspin.home / FILES[name], wheelspin.env)
    batch = [payloads(name, f"cat part{n}.py", f"part {n}") for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        for events in zip(*batch, strict=True):
            assert not any(list(pool.map(agent.send, events)))
    assert len(list(wheelspin.data.rglob("*.call"))) == 4

    first, second, nudge, refusal = (agent.run("make deploy", "error: no such target", 2) for _ in range(4))
    assert (first, second) == (None, None)
    assert "`make deploy`" in told(nudge)
    assert '"deny"' in json.dumps(refusal)


def test_it_finds_the_agents_and_a_dry_run_or_an_uninstall_leaves_their_settings_as_they_were(wheelspin):
    assert "give --agent" in wheelspin("guard", "install", status=2).stderr
    path = wheelspin.home / FILES["claude-code"]
    path.parent.mkdir()
    path.write_text(original := json.dumps(THEIRS, indent=2, ensure_ascii=False), "utf-8")
    assert "guard hook" in wheelspin("guard", "install", "--dry-run").stdout
    assert path.read_text("utf-8") == original
    wheelspin("guard", "install", "--yes")
    assert "guard hook" in path.read_text("utf-8")
    wheelspin("guard", "uninstall", "--yes")
    assert path.read_text("utf-8") == original
    assert not (wheelspin.home / ".codex").exists()


@pytest.mark.parametrize("text", ['{"a": 1, // why\n}', "[]", '{"hooks": {"BeforeTool": 1}}'])
def test_settings_that_are_not_understood_are_left_alone(wheelspin, tmp_path, text):
    path = tmp_path / FILES["gemini-cli"]
    path.parent.mkdir()
    path.write_text(text)
    done = wheelspin("guard", "install", "--agent", "gemini-cli", "--dir", tmp_path, "--yes", status=2)
    assert str(path) in done.stderr
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ([], ""),
        (["--on-cold-start", "warn", "--cold-start-above", "0.50"], ""),
        (
            ["--cold-start-above", "2", "--on-cold-start", "block"],
            "--on-cold-start block --cold-start-above 2 ",
        ),
    ],
)
def test_only_the_options_for_a_cold_start_that_were_changed_are_written(wheelspin, given, written):
    wheelspin("guard", "install", "--agent", "codex", *given)
    ending = f'wheelspin guard hook --agent codex --on-trip nudge {written}--home {wheelspin.data} || true"'
    assert ending in (wheelspin.home / FILES["codex"]).read_text()


@pytest.mark.parametrize("amount", ["-1", "nan", "inf", "$1"])
def test_what_is_no_amount_is_refused(wheelspin, amount):
    done = wheelspin("guard", "install", "--agent", "codex", f"--cold-start-above={amount}", status=2)
    assert "--cold-start-above" in done.stderr
    assert not (wheelspin.home / ".codex").exists()


def test_installing_again_replaces_ours_and_keeps_the_files_form_link_and_mode(home):
    real, link = home / "dotfile.json", home / FILES["claude-code"]
    text = json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    real.write_bytes(original := f"\ufeff{text}\r\n".encode())
    real.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(real)
    assert apply(hooks.add, "claude-code", None, PROGRAM, []).files()
    assert not apply(hooks.add, "claude-code", None, PROGRAM, []).files()
    apply(hooks.add, "claude-code", None, PROGRAM, ["--on-trip", "stop"])
    settings = json.loads(real.read_bytes())
    assert [group["hooks"][0]["command"] for group in settings["hooks"]["PreToolUse"]] == [
        "lint",
        "/opt/bin/wheelspin guard hook --agent claude-code --on-trip stop --home /data || true",
    ]
    text = json.dumps(settings, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    assert real.read_bytes().decode() == f"\ufeff{text}\r\n"
    apply(hooks.remove, "claude-code", None)
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (original, 0o640, True)


@pytest.mark.parametrize("folder", [r"C:\bin", r"C:\Users\Sean O'Brien", r"C:\Users\a$b&c"])
def test_hooks_that_were_written_on_windows_are_known_and_one_that_shares_their_group_stays(home, folder):
    program = Program(rf"{folder}\wheelspin.EXE", folder, windows=True)
    of_first_release = subprocess.list2cmdline([program.path, "guard", "hook", "--home", folder])
    commands = [of_first_release, program.unfailing_line("guard", "hook"), "say wheelspin"]
    settings = {"hooks": {"Stop": [{"hooks": [{"command": each} for each in commands]}]}}
    path = save(home, FILES["codex"], json.dumps(settings))
    apply(hooks.remove, "codex", None)
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [{"hooks": [{"command": "say wheelspin"}]}]}}


def test_a_comment_that_rewriting_an_event_would_lose_is_refused(home):
    save(home, FILES["gemini-cli"], '{"hooks": {"AfterTool": [ // off for now\n]}}')
    with pytest.raises(Refused, match=r"comment inside `hooks\.AfterTool`"):
        apply(hooks.add, "gemini-cli", None, PROGRAM, [])
