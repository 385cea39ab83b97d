import pytest

from ingest.trace.images import UNKNOWN_IMAGE
from insights.detectors.fix import Form
from tests.builder import RunBuilder
from tests.insights.fixes.samples import fix_of

pytestmark = pytest.mark.django_db


def test_overhead_comes_with_its_saving():
    run = RunBuilder().prompt("go").read("/home/dev/shop/schema.json", "word " * 30_000)
    for number in range(15):
        run.edit(f"file{number}.py")
    fix = fix_of("heavy-output", run)
    assert "`schema.json`" in fix.rule
    assert "would have saved $0." in fix.saving


def test_a_script_that_prints_the_list_of_tools_is_named_in_words():
    script = {"code": "const hits = ALL_TOOLS.filter(x => /pull/.test(x.name)); text(hits)"}
    run = RunBuilder().prompt("go").tool("codemode", script, "word " * 30_000)
    for number in range(15):
        run.edit(f"file{number}.py")
    assert fix_of("heavy-output", run).rule.startswith("When you look for a tool, print only the names")


def carried(run, calls=15):
    for number in range(calls):
        run.edit(f"{run.run.source_id}/{number}.py")
    return run


def printing(*commands, **fields):
    run = RunBuilder(**fields).prompt("go")
    for command in commands:
        run.bash(command, "word " * 20_000)
    return carried(run)


@pytest.mark.parametrize(
    ("agent", "key"), [("claude-code", "bashOutputMaxChars"), ("codex", "tool_output_token_limit")]
)
def test_the_fix_is_the_agents_limit_on_that_output_and_no_other(agent, key):
    run = carried(printing("npm ls", "kubectl logs api", agent=agent), 100)  # long enough for a cut to pay
    fix = fix_of("heavy-output", run)
    assert [setting.key for setting in fix.settings] == [(key,)]


def test_without_a_limit_one_rule_names_the_sources_that_recur():
    runs = printing("npm ls", "kubectl logs api"), printing("npm ls", "kubectl logs db", "pip list")
    assert fix_of("heavy-output", *runs).rule.startswith("Send the output of `npm ls` or `kubectl logs` to")


@pytest.mark.parametrize("path", ["/tmp/dump.json", "tmp/dump.json", "/home/ana/notes.txt", "C:\\out\\a.log"])
def test_there_is_no_rule_for_a_file_that_is_not_the_projects(path):
    fix = fix_of("heavy-output", carried(RunBuilder().prompt("go").read(path, "word " * 30_000)))
    assert fix.form is Form.NONE


def test_images_get_a_rule_since_no_limit_cuts_them():
    run = RunBuilder(agent="codex").prompt("go")
    for number in range(20):
        run.tool("mcp__ui__capture", {"page": number}, UNKNOWN_IMAGE).fresh += 1500
    fix = fix_of("heavy-output", carried(run, 30))
    assert (fix.settings, fix.rule.startswith("Every image")) == ((), True)


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ({"cmd": "gh pr view 7 --json files"}, "Pick the fields"),
        ({"cmd": "gh pr view 7 --json files --jq .files"}, "Send the output of `gh pr view`"),
        ({"cmd": "cat a.md; rg id"}, "Do not print several files"),
        ({"cmd": "make", "max_output_tokens": 30_000}, "Never set `max_output_tokens` above 5000."),
        ({"cmd": "make", "max_output_tokens": 4000}, "Send the output of `make`"),
    ],
)
def test_a_rule_asks_for_what_the_calls_did_not_do(arguments, start):
    run = RunBuilder().prompt("go").tool("exec_command", arguments, "word " * 30_000)
    assert fix_of("heavy-output", carried(run)).rule.startswith(start)
