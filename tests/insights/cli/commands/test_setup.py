import json
import tomllib

import click
import pytest

from insights.cli.commands.setup import command
from tests.insights.fixes.test_repository import tree
from tests.insights.fixes.test_settings import save

ALL = ["--agent", "claude-code", "--agent", "codex", "--agent", "gemini-cli"]


def test_a_repository_gets_the_server_and_the_status_line_but_no_token(wheelspin, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    wheelspin.env["WHEELSPIN_TOKEN"] = "letmein"
    setup = ["setup", *ALL, "--dir", shop, "--server", "https://jo:letmein@team.example/?token=letmein"]
    assert "+[mcp_servers.wheelspin]" in wheelspin(*setup, "--dry-run").stdout
    assert not tree(shop)

    assert "wheelspin guard install" in wheelspin(*setup).stdout
    claude = json.loads((shop / ".mcp.json").read_text())["mcpServers"]["wheelspin"]
    codex = tomllib.loads((shop / ".codex/config.toml").read_text())["mcp_servers"]["wheelspin"]
    gemini = json.loads((shop / ".gemini/settings.json").read_text())["mcpServers"]["wheelspin"]
    arguments = ["mcp", "--server", "https://team.example", "--home", str(wheelspin.data)]
    assert claude["args"] == codex["args"] == gemini["args"] == arguments
    assert "WHEELSPIN_TOKEN" in codex["env_vars"]
    assert gemini["env"] == {"WHEELSPIN_TOKEN": "$WHEELSPIN_TOKEN"}
    assert "wheelspin statusline" in (shop / ".claude/settings.local.json").read_text()
    assert "letmein" not in str(tree(shop))

    wheelspin("guard", "install", *ALL)
    assert wheelspin(*setup).stdout.endswith("Nothing to change.\n")
    wheelspin("setup", "--undo", "--dir", shop)
    assert not tree(shop)


def test_if_one_file_or_the_address_is_not_understood_nothing_is_written(wheelspin):
    assert "give --agent" in wheelspin("setup", status=2).stderr
    assert "https://" in wheelspin("setup", *ALL, "--server", "team.example", status=2).stderr
    path = save(wheelspin.home, ".gemini/settings.json", "{,}")
    original = tree(wheelspin.home)
    assert str(path) in wheelspin("setup", *ALL, status=2).stderr
    assert tree(wheelspin.home) == original


@pytest.mark.parametrize("indent", [None, 2])
def test_the_diff_shows_nothing_else_of_claude_codes_state_and_no_secret(wheelspin, indent):
    state = {"userID": "private", "mcpServers": {"private": {"command": "private"}}}
    save(wheelspin.home, ".claude.json", json.dumps(state, indent=indent))
    key = "sk-ant-api03-" + "Zq7Lm2Xc9Vb4" * 7
    save(
        wheelspin.home,
        ".claude/settings.json",
        json.dumps({"env": {"ANTHROPIC_API_KEY": key}}, indent=indent),
    )
    for shown in (wheelspin("setup").stdout, wheelspin("setup", "--undo").stdout):
        assert '"args"' in shown and "statusLine" in shown
        assert "private" not in shown and key not in shown


@pytest.mark.parametrize("answer", [True, False])
def test_what_the_agent_wrote_while_the_question_waited_is_kept(tmp_path, monkeypatch, answer):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("WHEELSPIN_HOME", str(tmp_path / "data"))
    path = save(tmp_path, ".claude.json", '{"numStartups": 1}')

    def confirm(_):
        path.write_text('{"numStartups": 2}')
        return answer

    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr(click, "confirm", confirm)
    command.main(["--agent", "claude-code"], standalone_mode=False)
    state = json.loads(path.read_text())
    assert (state["numStartups"], "mcpServers" in state) == (2, answer)
