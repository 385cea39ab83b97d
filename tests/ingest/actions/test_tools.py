import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.actions import Action, vocabulary
from ingest.formats import VOCABULARY, describe
from ingest.trace import Kind, Step

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch"


def act(tool, arguments, cwd="/shop"):
    return describe(Step("1", Kind.TOOL, tool=tool, arguments=arguments), cwd)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "git status", "description": "Look", "timeout": 5}),
        ("exec_command", {"cmd": "git status", "workdir": "/shop", "yield_time_ms": 1000}),
        ("shell", {"command": ["bash", "-lc", "git status"]}),
        ("shell", {"command": ["powershell.exe", "-NoProfile", "-Command", "git status"]}),
        ("local_shell", {"command": ["git", "status"]}),
        ("run_shell_command", {"command": "git status"}),
        ("execute_bash", {"command": "git status", "security_risk": "LOW"}),
        ("bash_command", {"keystrokes": "git status\n", "duration": 0.1}),
        ("PowerShell", {"command": "git status"}),
        ("exec", 'const r = await tools.exec_command({cmd: "git status"}); text(r)'),
    ],
)
def test_every_shell_tool_makes_the_same_step(tool, arguments):
    assert act(tool, arguments) == act("bash", {"command": "git status"})


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "/shop/a.py", "offset": 10, "limit": 11}),
        ("read", {"filePath": "a.py", "offset": "10", "limit": "11"}),
        ("read_file", {"file_path": "./a.py", "start_line": 10, "end_line": 20}),
        ("view", {"path": "/shop/a.py", "view_range": [10, 20]}),
        ("str_replace_editor", {"command": "view", "path": "/shop/a.py", "view_range": [10, 20]}),
        ("bash", {"command": "str_replace_editor view /shop/a.py --view_range 10 20"}),
    ],
)
def test_every_way_to_read_some_lines_is_one_fetch(tool, arguments):
    found = act(tool, arguments)
    assert (found.action, found.paths, found.lines) == (Action.READ, ("a.py",), (10, 20))
    assert found.base == act("Bash", {"command": "sed -n 10,20p a.py"}).base


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": "/shop/a.py", "old_string": "a", "new_string": "b"}),
        ("write_file", {"file_path": "a.py", "content": "b"}),
        ("apply_patch", PATCH),
        ("apply_patch", {"patchText": PATCH}),
        ("file_editor", {"command": "create", "path": "/shop/a.py", "file_text": "b"}),
        ("bash", {"command": "str_replace_editor str_replace /shop/a.py --old_str 'a' --new_str 'b'"}),
        ("our_own_rewriter", {"path": "a.py", "start": 1, "content": "b"}),
        ("mcp__files__write_file", {"path": "a.py", "content": "b"}),
    ],
)
def test_every_editor_makes_an_edit(tool, arguments):
    found = act(tool, arguments)
    assert (found.action, found.paths, found.changes) == (Action.EDIT, ("a.py",), True)


@pytest.mark.parametrize(
    ("tool", "arguments", "action"),
    [
        ("Grep", {"pattern": "total"}, Action.SEARCH),
        ("bash", {"command": 'search_dir "total" src'}, Action.SEARCH),
        ("web_fetch", {"url": "https://example.com"}, Action.FETCH),
        ("spawn_agent", {"message": "Look"}, Action.DELEGATE),
        ("TodoWrite", {"todos": []}, Action.PLAN),
        ("write_stdin", {"session_id": 4, "chars": ""}, Action.POLL),
        ("write_stdin", {"session_id": 4, "chars": "y\n"}, Action.CALL),
        ("ask_user", {"question": "Which?"}, Action.ASK),
        ("execute_code", {"code": "print(1)"}, Action.RUN),
        ("mcp__tracker__create", {"title": "Bug"}, Action.CALL),
    ],
)
def test_named_tools_map_to_one_vocabulary(tool, arguments, action):
    assert act(tool, arguments).action is action


def test_a_tool_of_a_business_is_its_own_shape_and_its_verb_says_if_it_changes_things():
    assert act("get_order", {"id": 1}).shape == "get_order"
    assert not act("get_order", {"id": 1}).changes
    assert act("cancel_order", {"id": 1}).changes


def test_a_signature_holds_every_argument_in_any_order():
    assert act("find_order", {"a": 1, "b": 2}).signature == act("find_order", {"b": 2, "a": 1}).signature
    assert act("find_order", {"a": 1, "b": 2}).signature != act("find_order", {"a": 1, "b": 3}).signature


def test_a_windows_path_is_relative_to_the_run_like_any_other():
    assert act("Read", {"file_path": "D:\\shop\\src\\a.py"}, "D:\\shop").paths == ("src/a.py",)


def test_input_that_was_not_recorded_or_is_too_deep_has_no_signature():
    deep = []
    for _ in range(100_000):
        deep = [deep]
    assert (act("Bash", None).action, act("Bash", None).signature) == (Action.UNKNOWN, None)
    assert act("lookup", {"filter": deep}).signature is None


TOOLS = [*VOCABULARY.actions, "bash", "exec", "python", "file_editor", "write_stdin", "other", ""]
KEYS = [*vocabulary.COMMAND, "path", "query", "offset", "limit", "view_range", "delay", "code", "content"]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "view", "9", "\ud83d", " "]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.sampled_from(TOOLS), st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4) | VALUES)
def test_odd_arguments_give_the_same_answer_each_time(tool, arguments):
    found = act(tool, arguments)
    assert found == act(tool, arguments)
    assert found.pause >= 0
