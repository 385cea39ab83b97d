import json
import re
import shutil
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.detectors.fix import Fix, Form
from insights.detectors.levers import CLAUDE_FILE, CODEX_FILE, GEMINI_FILE, Setting
from insights.fixes.repository.draft import Draft, Refused
from insights.fixes.repository.install import installed_ids, with_fix, without_fix
from insights.text.json_text import JsonText
from insights.text.toml_text import TomlText
from tests.insights.fixes.test_repository import skill, tree, undo, write


def setting(file, name, value):
    return Fix(Form.SETTING, "", settings=(Setting(file, tuple(name.split(".")), value),))


def window(tokens=183_000):
    return setting(CLAUDE_FILE, "autoCompactWindow", tokens)


MCP = setting(CLAUDE_FILE, "env.MAX_MCP_OUTPUT_TOKENS", "4000")
CODEX = setting(CODEX_FILE, "tool_output_token_limit", 4000)
GEMINI = setting(GEMINI_FILE, "model.compressionThreshold", 0.143)


def save(root, file, text):
    path = root / file
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def claude(root):
    return json.loads((root / CLAUDE_FILE).read_text())


@pytest.mark.parametrize(
    ("fix", "before", "after"),
    [
        (window(), None, '{\n  "autoCompactWindow": 183000\n}\n'),
        (window(), "", '{\n  "autoCompactWindow": 183000\n}\n'),
        (window(), "{ }", '{\n  "autoCompactWindow": 183000\n}'),
        (window(), '{"a":"//é"}', '{"a":"//é", "autoCompactWindow": 183000}'),
        (
            MCP,
            '\ufeff{\r\n\t"a": [1,2]\r\n}',
            '\ufeff{\r\n\t"a": [1,2],\r\n\t"env": {\r\n\t\t"MAX_MCP_OUTPUT_TOKENS": "4000"\r\n\t}\r\n}',
        ),
        (MCP, '{"env": {}, "a": 1}', '{"env": {"MAX_MCP_OUTPUT_TOKENS": "4000"}, "a": 1}'),
        (
            GEMINI,
            '// ours\n{\n "model": {\n  "name": "x" // why }\n }\n}\n',
            '// ours\n{\n "model": {\n  "name": "x", // why }\n  "compressionThreshold": 0.143\n }\n}\n',
        ),
        (CODEX, None, "tool_output_token_limit = 4000\n"),
        (CODEX, "a = 1", "a = 1\ntool_output_token_limit = 4000"),
        (
            CODEX,
            "\ufeffa = [\r\n[1],\r\n] # b\r\n\r\n# c\r\n[c]\r\ntool_output_token_limit = 1\r\n",
            "\ufeffa = [\r\n[1],\r\n] # b\r\ntool_output_token_limit = 4000\r\n"
            "\r\n# c\r\n[c]\r\ntool_output_token_limit = 1\r\n",
        ),
        (CODEX, "#:schema x\n# c\n[c]\n", "#:schema x\ntool_output_token_limit = 4000\n# c\n[c]\n"),
    ],
)
def test_a_key_is_written_in_the_files_own_style_and_undone_byte_for_byte(tmp_path, fix, before, after):
    file = fix.settings[0].file
    if before is not None:
        save(tmp_path, file, before).chmod(0o600)
    original = tree(tmp_path)
    write(tmp_path, fix)
    assert (tmp_path / file).read_bytes().decode() == after
    assert not with_fix(Draft(tmp_path), "a1", set(), fix, set(), False).changed()
    undo(tmp_path)
    assert tree(tmp_path) == original


COMMENTS = ["// a, }\n", '/* " \n */', "//c\r\n"]
GAP = st.lists(st.sampled_from([" ", "\t", "\n", "\r\n", *COMMENTS]), max_size=2).map("".join)


@st.composite
def json_objects(draw, values):
    members = [
        f'{draw(GAP)}"{name}"{draw(GAP)}:{draw(GAP)}{draw(values[name])}{draw(GAP)}'
        for name in draw(st.lists(st.sampled_from(sorted(values)), unique=True))
    ]
    return "{" + (",".join(members) or draw(GAP)) + "}"


PLAIN = st.sampled_from(["1.0", "null", r'"\\"', r'"\" }, // /*"', '[{"a": []}, 2]'])
OBJECTS = json_objects({"a": PLAIN, "x": PLAIN, "env": json_objects({"b": PLAIN, "x": PLAIN})})
JSON = st.tuples(st.sampled_from(["", "\ufeff"]), GAP, st.just("") | OBJECTS, GAP).map("".join)
JSON_KEYS = [("a",), ("b",), ("env", "a"), ("env", "b"), ("tools", "a")]
TOML_LINES = [
    *("", "# [a] '", '  "a" = 1 # b', "x.a = 'b\\'", 'y = """\n[t]\\"""\nb = 1""""', "z = '''\n[t]'''''"),
    *('w = [ # "\n  ["]"],\n]', 'v = {a = "#"}', '"=" = 1979-05-27 07:32:00'),
]
TOML = st.builds(
    lambda mark, lines, end, newline: (mark + "\n".join(lines + end)).replace("\n", newline),
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.sampled_from(TOML_LINES), unique=True),
    st.sampled_from([[], [""], ["[t]", "a = 2"], [" [[t]]", ""]]),
    st.sampled_from(["\n", "\r\n"]),
)


def there_and_back(text, keys, order):
    original, expected = text.text, text.values()
    old = {key: text.literal(key) for key in keys}
    for key in keys:
        text.put(key, "7")
        (expected.setdefault(key[0], {}) if key[1:] else expected)[key[-1]] = 7
    assert text.values() == expected
    for key in order:
        assert text.literal(key) == "7"
        text.put(key, old[key]) if old[key] else text.remove(key)
    assert text.text == original


@given(JSON, st.permutations(JSON_KEYS), st.permutations(JSON_KEYS))
def test_keys_come_out_of_any_json_in_any_order(text, keys, order):
    there_and_back(JsonText(text, {}, comments=True), keys, order)


@given(JSON, st.sampled_from([("a",), ("env", "b")]))
def test_taking_a_key_from_anywhere_keeps_the_other_keys_and_the_comments(original, key):
    text = JsonText(original, {}, comments=True)
    expected = text.values()
    (expected.get(key[0], {}) if key[1:] else expected).pop(key[-1], None)
    text.remove(key)
    assert text.values() == expected
    if not re.search(rf'"{key[-1]}"\s*(/|:\s*/)', original):  # a comment within the member goes with it
        for comment in map(str.strip, COMMENTS):
            assert text.text.count(comment) == original.count(comment)


@given(TOML, st.permutations([("a",), ("b",), ("c",)]))
def test_keys_come_out_of_any_toml_in_any_order(text, order):
    there_and_back(TomlText(text), sorted(order), order)


@pytest.mark.parametrize(
    ("fix", "text", "cause"),
    [
        (window(), '{\n"a": 1,\n}', "line [23]"),
        (window(), "{} // a", "no comments"),
        (window(), "[]", "does not hold an object"),
        (window(), '{"a": 1, "a": 2}', '"a" is there twice'),
        (window(), '{"a": NaN}', "NaN"),
        pytest.param(window(), "[" * 100_000, "recursion", id="deep"),
        (MCP, '{"env": []}', "`env` is not an object"),
        (GEMINI, '{"model": "x"}', "`model` is not an object"),
        (GEMINI, "{} /*/", "Extra data"),
        (CODEX, "a = 1\na = 2", "overwrite"),
        (CODEX, "[tool_output_token_limit]", "is a table"),
    ],
)
def test_a_file_that_is_not_understood_is_refused_even_by_force(tmp_path, fix, text, cause):
    save(tmp_path, fix.settings[0].file, text)
    before = tree(tmp_path)
    with pytest.raises(Refused, match=f"{fix.settings[0].file} cannot be parsed.*{cause}"):
        write(tmp_path, fix, force=True)
    assert tree(tmp_path) == before


def test_someones_value_is_replaced_only_by_force_and_comes_back(tmp_path):
    save(tmp_path, CODEX_FILE, "tool_output_token_limit = 20_000 # logs\n")
    before = tree(tmp_path)
    with pytest.raises(Refused, match=r"20_000.*--force makes it 4000"):
        write(tmp_path, CODEX)
    write(tmp_path, CODEX, force=True)
    write(tmp_path, setting(CODEX_FILE, "tool_output_token_limit", 2000))
    assert (tmp_path / CODEX_FILE).read_text() == "tool_output_token_limit = 2000 # logs\n"
    undo(tmp_path)
    assert tree(tmp_path) == before


def test_an_equal_value_that_was_there_is_not_ours(tmp_path):
    save(tmp_path, CLAUDE_FILE, '{"autoCompactWindow": 183000}')
    before = tree(tmp_path)
    write(tmp_path, window())
    assert tree(tmp_path) == before
    undo(tmp_path, force=True)
    assert tree(tmp_path) == before


def test_our_value_is_left_once_it_was_edited(tmp_path):
    write(tmp_path, window())
    save(tmp_path, CLAUDE_FILE, '{"autoCompactWindow": 200000}')
    with pytest.raises(Refused, match="200000"):
        write(tmp_path, window())
    with pytest.raises(Refused, match="edited by hand"):
        undo(tmp_path)
    undo(tmp_path, force=True)
    assert not tree(tmp_path)


@pytest.mark.parametrize("now", ['{"autoCompactWindow": 5}', '{"a": 1}', None])
def test_undoing_what_was_undone_by_hand_only_drops_the_record(tmp_path, now):
    path = save(tmp_path, CLAUDE_FILE, '{"autoCompactWindow": 5}')
    write(tmp_path, window(), force=True)
    path.write_text(now) if now else path.unlink()
    undo(tmp_path)
    assert [each.read_text() for each in path.parent.iterdir()] == ([now] if now else [])


def test_undo_keeps_what_others_have_added(tmp_path):
    write(tmp_path, MCP)
    write(tmp_path, CODEX)
    save(tmp_path, CLAUDE_FILE, json.dumps({"env": claude(tmp_path)["env"] | {"A": "1"}, "b": 2}, indent=4))
    save(tmp_path, CODEX_FILE, "tool_output_token_limit = 4000  # why?\n[a]\n")
    undo(tmp_path)
    assert (tmp_path / CLAUDE_FILE).read_text() == json.dumps({"env": {"A": "1"}, "b": 2}, indent=4)
    assert (tmp_path / CODEX_FILE).read_text() == "# why?\n[a]\n"
    assert not list(tmp_path.glob("*/wheelspin.json"))


FIXES = {"a1": window(), "b2": window(), "c3": window(133_000), "d4": MCP, "e5": skill("a"), "f6": CODEX}


@pytest.mark.parametrize("had_folder", [False, True])
@pytest.mark.parametrize("first", range(len(FIXES)))
@pytest.mark.parametrize("step", [1, -1])
def test_fixes_that_share_keys_and_folders_come_out_in_any_order(tmp_path, had_folder, first, step):
    if had_folder:
        (tmp_path / ".claude").mkdir()
    before, order = tree(tmp_path), [*FIXES][first:] + [*FIXES][:first]
    for each in order:
        write(tmp_path, FIXES[each], each)
    for each in order[::step]:
        left = installed_ids(Draft(tmp_path))
        assert each in left
        if wanted := [FIXES[other].settings[0].value for other in left & {"a1", "b2", "c3"}]:
            assert claude(tmp_path)["autoCompactWindow"] in wanted
        undo(tmp_path, each)
    assert tree(tmp_path) == before


def test_a_setting_stays_when_its_insight_has_another_fix_or_id(tmp_path):
    write(tmp_path, window())
    write(tmp_path)
    assert claude(tmp_path) == {"autoCompactWindow": 183_000}
    write(tmp_path, window(), "b2", former=["a1"])
    assert installed_ids(Draft(tmp_path)) == {"b2"}


def test_a_clone_with_other_line_ends_has_it_installed_and_can_undo_it(tmp_path):
    ours, clone = tmp_path / "ours", tmp_path / "clone"
    ours.mkdir()
    save(ours, CODEX_FILE, "a = 1\n")
    write(ours, MCP)
    write(ours, CODEX)
    for path in shutil.copytree(ours, clone).glob("*/*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert not with_fix(Draft(clone), "a1", set(), MCP, set(), False).changed()
    undo(clone)
    assert [path.name for path in clone.iterdir()] == [".codex"]
    assert [path.read_bytes() for path in clone.glob("*/*")] == [b"a = 1\r\n"]


def test_a_link_stays_a_link(tmp_path):
    target = save(tmp_path, "shared/codex.toml", "a = 1\n")
    (tmp_path / ".codex").mkdir()
    (tmp_path / CODEX_FILE).symlink_to(target)
    write(tmp_path, CODEX)
    assert (tmp_path / CODEX_FILE).is_symlink()
    assert tomllib.loads(target.read_text()) == {"a": 1, "tool_output_token_limit": 4000}


def test_the_users_own_settings_are_never_written(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(Refused, match="your own settings"):
        write(tmp_path, CODEX, force=True)
    assert not (tmp_path / ".codex").exists()


def test_a_damaged_record_stops_settings_but_no_other_fix(tmp_path):
    save(tmp_path, ".claude/wheelspin.json", "<<<<<<< HEAD\n")
    with pytest.raises(Refused, match=r"wheelspin\.json cannot be read"):
        write(tmp_path, window())
    write(tmp_path)
    draft = without_fix(Draft(tmp_path), "a1", False)
    assert list(draft.changed()) == [tmp_path / "AGENTS.md"]
    assert "wheelspin.json cannot be read" in draft.warnings[0]


@pytest.mark.parametrize(
    ("local", "named"),
    [
        ('{"autoCompactWindow": 500000}', ["autoCompactWindow"]),
        ('{"modelSettings": {"m": {"autoCompactWindow": "auto"}}}', ["modelSettings.m.autoCompactWindow"]),
        ('{"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "1"}}', ["env.CLAUDE_CODE_AUTO_COMPACT_WINDOW"]),
        ('{"autoCompactEnabled": false}', ["autoCompactEnabled"]),
        ('{"autoCompactWindow": 183000}', []),
        ('{"env": [], "bashOutputMaxChars": 5000}', []),
        ('{"autoCompactEnabled": true}', []),
        ("{", []),
    ],
)
def test_what_overrides_a_setting_is_named(tmp_path, local, named):
    save(tmp_path, ".claude/settings.local.json", local)
    draft = with_fix(Draft(tmp_path), "a1", set(), window(), set(), False)
    assert [warning.split("`")[1] for warning in draft.warnings] == named


def test_the_local_file_can_lift_an_override(tmp_path):
    save(tmp_path, ".claude/settings.json", '{"autoCompactEnabled": false}')
    assert with_fix(Draft(tmp_path), "a1", set(), window(), set(), False).overridden == {"a1"}
    save(tmp_path, ".claude/settings.local.json", '{"autoCompactEnabled": true}')
    assert with_fix(Draft(tmp_path), "a1", set(), window(), set(), False).overridden == set()
