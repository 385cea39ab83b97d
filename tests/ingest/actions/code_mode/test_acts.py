import pytest

from ingest.actions import Action
from ingest.formats import describe
from ingest.trace import Kind, Step


def act(tool, arguments):
    return describe(Step("k", Kind.TOOL, tool=tool, arguments=arguments), "/work/shop")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("exec", 'text(await tools.exec_command({cmd: "cat a.py", workdir: "/work/shop/src"}))'),
        ("codemode", {"code": 'return await tools.bash({command: "cat src/a.py"})'}),
        ("execute", {"code": 'const file = await tools.read({path: "/work/shop/src/a.py"}); return file'}),
    ],
)
def test_a_script_with_one_call_is_that_call(tool, arguments):
    found = act(tool, arguments)
    assert (found.action, found.paths, found.lines) == (Action.READ, ("src/a.py",), (1, None))


def test_a_script_is_named_for_its_work_and_is_equal_however_it_is_written():
    one = act(
        "codemode",
        {"code": 'tools.todo_write({}); tools.write({path: "a"}); tools.bash({command: "cargo test -q"})'},
    )
    code = 'let path = "a"; tools.todo_write({}); tools.write({path}); tools.bash({command: `cargo test -q`})'
    assert (one.action, one.shape, one.paths, one.changes) == (Action.RUN, "cargo test", ("a",), True)
    assert one == act("codemode", {"code": code})


def test_a_servers_tool_keeps_its_namespace():
    found = act("execute", {"code": 'return tools["shop-db"].orders({id: 7})'})
    assert (found.action, found.shape, found.command) == (Action.RUN, "shop-db.orders", "")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("exec", 'const hits = load("k").filter(x => x.ok && x.name); text(hits)'),
        ("exec", 'load("rows").forEach(row => text(row))'),
        ("exec", "const broken = ("),
        ("exec", 'await tools[load("name")]({})'),
        ("exec", 'await tools.exec("const a = 1")'),
        ("exec", {"input": "rows - 1", "inner_calls": []}),
        ("codemode", {"code": "return 6 * 7"}),
        ("execute", {"code": "rm -rf"}),
    ],
)
def test_a_script_with_no_known_call_is_not_taken_for_shell(tool, arguments):
    found = act(tool, arguments)
    assert (found.action, found.target, found.shape, found.command) == (Action.RUN, tool, tool, "")


@pytest.mark.parametrize("command", ["ls -la", "let n=1", "echo $(date)", "node -e 'await tools.a({})'"])
@pytest.mark.parametrize("tool", ["exec", "execute"])
def test_another_agents_shell_of_the_same_name_is_still_a_shell(tool, command):
    assert act(tool, {"command": command}) == act("bash", {"command": command})


@pytest.mark.parametrize(
    ("argument", "shape"),
    [
        ("{cmd: `cat ${load('f')}`}", "read"),
        ("{cmd: `${load('program')} -v`}", "exec_command"),
        ("load('call')", "exec_command"),
    ],
)
def test_no_name_is_made_of_what_only_running_would_tell(argument, shape):
    found = act("exec", f"await tools.exec_command({argument})")
    assert (found.shape, found.paths) == (shape, ())
    assert (
        found.signature
        != act("exec", f"await tools.exec_command({argument.replace('d(', 'd(1+')})").signature
    )


def test_the_log_fills_in_what_the_text_leaves_open():
    code = 'await tools.bash({command: "make"}); await tools.bash({command: load("next")})'
    logged = [{"tool": "bash", "arguments": {"command": command}} for command in ("make", "go vet")]
    assert act("codemode", {"code": code, "inner_calls": [*logged, "odd"]}).parts == ("make", "go vet")
