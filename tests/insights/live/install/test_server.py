import json
import shutil
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.live.install import hooks, server
from insights.live.install.changes import Changes, Refused
from insights.live.install.program import Program
from insights.text.json_text import JsonText
from insights.text.toml_text import TomlText
from tests.insights.fixes.test_repository import tree
from tests.insights.fixes.test_settings import JSON, TOML, save
from tests.insights.live.install.settings import PROGRAM, apply

FILES = {"claude-code": ".claude.json", "codex": ".codex/config.toml", "gemini-cli": ".gemini/settings.json"}
START = {"command": "/opt/bin/wheelspin", "args": ["mcp", "--home", "/data"]}
ENTRY = {"command": 'C:\\Zoë "😀"', "args": ["a", "b"], "env": {"A": "$A"}}


def servers(path):
    if path.suffix == ".toml":
        return TomlText(path.read_text()).values()["mcp_servers"]
    return JsonText(path.read_text(), {}, comments=True).values()["mcpServers"]


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        *((agent, text) for agent in FILES for text in (None, "", "\ufeff\r\n")),
        ("claude-code", '{"mcpServers":{},"projects":{"/a":{"mcpServers":{}}}}'),
        ("claude-code", '{\n  "a": 1.0,\n  "mcpServers": {\n  }\n}'),
        ("gemini-cli", '\ufeff{\r\n\t// mine\r\n\t"mcpServers": {"a": {"args": [1]}} /* b */\r\n}\r\n'),
        ("codex", '# mine\r\n[mcp_servers.a]  # b\r\ncommand = "a"\r\n\r\n[tui]\r\n# c'),
        ("codex", 'mcp_servers.a.command = "a"\n'),
    ],
)
def test_it_is_added_once_and_undone_byte_for_byte(home, agent, text):
    if text is not None:
        save(home, FILES[agent], text).chmod(0o640)
    original = tree(home)
    apply(server.add, agent, None, PROGRAM, "https://team.example")
    apply(server.add, agent, None, PROGRAM, None)
    assert servers(home / FILES[agent])["wheelspin"].items() >= START.items()
    assert not apply(server.add, agent, None, PROGRAM, None).files()
    apply(server.remove, agent, None)
    assert tree(home) == original


@given(JSON.map(lambda text: JsonText(text, {}, comments=True)) | TOML.map(TomlText), st.sampled_from("st"))
def test_a_table_comes_out_of_any_text(text, name):
    original, values = text.text, text.values()
    if isinstance(values.get(name), list):
        return
    text.set((name, "ours"), ENTRY)
    assert text.values() == values | {name: values.get(name, {}) | {"ours": ENTRY}}
    text.remove((name, "ours"))
    assert text.text == original


@pytest.mark.parametrize(
    ("agent", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_the_agents_variable_moves_its_file(home, monkeypatch, agent, variable, file):
    monkeypatch.setenv(variable, str(home / "elsewhere"))
    apply(server.add, agent, None, PROGRAM, None)
    assert [path for path in home.rglob("*") if path.is_file()] == [home / "elsewhere" / file]


def test_claude_codes_former_file_is_used_where_it_is_left(home):
    former = save(home, ".claude/.config.json", "{}")
    apply(server.add, "claude-code", None, PROGRAM, None)
    assert servers(former) == {"wheelspin": START}


def test_what_was_added_to_ours_stays_when_wheelspin_moves_and_goes_with_it(home):
    path = save(home, FILES["codex"], "a = 1\n")
    apply(server.add, "codex", None, PROGRAM, None)
    theirs = '\n# later\n[projects."/a"]\ntrust_level = "trusted"\n'
    added = f'enabled = false\n{theirs}\n[mcp_servers.wheelspin.tools.plan]\napproval_mode = "approve"\n'
    path.write_text(path.read_text() + added)
    before = servers(path)["wheelspin"]
    apply(server.add, "codex", None, Program(r"C:\a b\wheelspin.EXE", "/data", windows=True), None)
    assert servers(path)["wheelspin"] == before | {"command": r"C:\a b\wheelspin.EXE"}
    apply(server.remove, "codex", None)
    assert path.read_text() == f"a = 1\n{theirs}"


@pytest.mark.parametrize("in_repository", [False, True])
@pytest.mark.parametrize(
    "entry", [{"url": "https://a.example"}, {"command": "wheelspin", "args": ["mcp"]}, {}]
)
def test_someones_own_server_of_that_name_is_neither_replaced_nor_hidden(home, entry, in_repository):
    save(home, FILES["claude-code"], json.dumps({"mcpServers": {"wheelspin": entry}}))
    repository, original = home / "shop" if in_repository else None, tree(home)
    (note,) = apply(server.add, "claude-code", repository, PROGRAM, None).notes
    assert "a server of your own" in note
    apply(server.remove, "claude-code", repository)
    assert tree(home) == original


@pytest.mark.parametrize(
    ("agent", "text", "cause"),
    [
        ("claude-code", '{"a": 1', "line 1"),
        ("claude-code", '{"mcpServers": []}', "`mcpServers` is not an object"),
        ("claude-code", "{} // a", "no comments"),
        ("codex", "mcp_servers = {}", "`mcp_servers` is not a table with a header"),
        ("codex", "[[mcp_servers]]", "`mcp_servers` is not an object"),
    ],
)
def test_a_file_that_is_not_understood_is_refused(home, agent, text, cause):
    save(home, FILES[agent], text)
    with pytest.raises(Refused, match=cause):
        server.add(Changes(), agent, None, PROGRAM, None)


def test_the_guard_and_the_server_leave_a_file_that_they_share_in_either_order(home):
    for removals in ((hooks.remove, server.remove), (server.remove, hooks.remove)):
        for agent in FILES:
            apply(server.add, agent, None, PROGRAM, None)
            apply(hooks.add, agent, None, PROGRAM, [])
            for remove in removals:
                apply(remove, agent, None)
        assert not tree(home)


def test_it_can_be_undone_without_the_data_folder(home, tmp_path):
    path = save(home, FILES["claude-code"], original := '{\n  "a": 1\n}')
    apply(server.add, "claude-code", None, PROGRAM, None)
    shutil.rmtree(tmp_path / "data")
    apply(server.remove, "claude-code", None)
    assert path.read_text() == original


def test_a_new_table_is_laid_out_as_codex_would(home):
    path = save(home, FILES["codex"], "[tui]\r\n")
    apply(server.add, "codex", None, PROGRAM, None)
    assert path.read_bytes().startswith(
        b'[tui]\r\n\r\n[mcp_servers.wheelspin]\r\ncommand = "/opt/bin/wheelspin"\r\n'
    )
    assert "WHEELSPIN_DATABASE_URL" in tomllib.loads(path.read_text())["mcp_servers"]["wheelspin"]["env_vars"]


def test_gemini_cli_gets_the_token_only_for_a_team_and_a_value_that_it_wrote_is_taken_out(home):
    path = home / FILES["gemini-cli"]
    apply(server.add, "gemini-cli", None, PROGRAM, None)
    assert servers(path) == {"wheelspin": START}
    apply(server.add, "gemini-cli", None, PROGRAM, "https://team.example")
    path.write_text(path.read_text().replace("$WHEELSPIN_TOKEN", "letmein"))
    apply(server.add, "gemini-cli", None, PROGRAM, "https://team.example")
    assert servers(path)["wheelspin"]["env"] == {"WHEELSPIN_TOKEN": "$WHEELSPIN_TOKEN"}
