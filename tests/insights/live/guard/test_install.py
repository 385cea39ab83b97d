import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from insights.live.guard.install import plan
from tests.insights.live.guard.agents import InstalledAgent, payloads, told

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
}
OURS = "/opt/bin/wheelspin guard hook --agent claude-code"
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


def test_installing_again_replaces_ours_and_keeps_the_files_form_link_and_mode(tmp_path):
    real, link = tmp_path / "dotfile.json", tmp_path / "settings.json"
    text = json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    real.write_bytes(original := f"\ufeff{text}\r\n".encode())
    real.chmod(0o640)
    link.symlink_to(real)
    plan("claude-code", link, OURS).write()
    same = plan("claude-code", link, OURS)
    assert same.before == same.after
    plan("claude-code", link, f"{OURS} --on-trip stop").write()
    groups = json.loads(real.read_bytes())["hooks"]["PreToolUse"]
    assert [group["hooks"][0]["command"] for group in groups] == ["lint", f"{OURS} --on-trip stop"]
    plan("claude-code", link, None).write()
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (original, 0o640, True)


def test_a_hook_that_shares_a_group_with_ours_stays(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text(
        json.dumps({"hooks": {"Stop": [{"hooks": [{"command": OURS}, {"command": "say done"}]}]}})
    )
    after = json.loads(plan("claude-code", path, None).after)
    assert after == {"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}}
