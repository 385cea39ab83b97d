import pytest

from ingest.trace import Outcome
from insights.detectors.error_loop import DETECTOR
from insights.live.guard.replay import replay
from tests.builder import RunBuilder, detect
from tests.insights.live.guard.test_replay import overlooked

CALLS = [
    ("Read", {"file_path": "Gemfile"}),
    ("Glob", {"pattern": "*.rb"}),
    ("Bash", {"command": "uname -a"}),
    ("Write", {"file_path": "/srv/notes.md", "content": "hello"}),
    ("Read", {"file_path": "lib/cart.rb"}),
    ("mcp__wiki__lookup", {"title": "release notes"}),
    ("Read", {"file_path": "Rakefile"}),
]
GONE = "The workspace volume was detached"


def failing(error, calls=CALLS, outcome=Outcome.ERROR, between=lambda run: run):
    run = RunBuilder().prompt("Tidy up.")
    for n, (tool, arguments) in enumerate(calls):
        text = error[n] if isinstance(error, list) else error
        between(run.tool(tool, arguments, text.format(tool=tool, on=next(iter(arguments.values()))), outcome))
    return run


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (GONE, GONE),
        ("Error running {tool}: the broker hung up", "the broker hung up"),
        ("{tool} failed on '{on}': disk quota exceeded", "disk quota exceeded"),
        ("EROFS: read-only file system, open '{on}'", "read-only file system"),
        ('{{"tool": "{tool}", "error": "lease expired"}}', "lease expired"),
        ("Tool {tool} could not run:\nthe licence server is down", "the licence server is down"),
        ("No such container: box-7", "No such container"),
        ("spawn /bin/dash ENOENT", "/bin/dash"),
        ("Connection aborted by the proxy", "Connection aborted"),
        ("Unknown tool: {tool}", "Unknown tool"),
    ],
)
def test_one_cause_behind_many_tools_is_one_insight_that_names_it(error, cause):
    run = failing(error)
    [(wording, [finding])] = detect(DETECTOR, run)
    assert cause in wording.title
    assert finding.claim.steps == tuple(range(1, 8))
    assert [(trip.step, trip.kind) for trip in replay(run.run)] == [(5, "error-loop")]


@pytest.mark.parametrize("error", [f"Error: {GONE}", '{{"ok": false, "reason": "the lease expired"}}'])
@pytest.mark.parametrize("outcome", [Outcome.OK, Outcome.UNKNOWN])
def test_it_is_found_where_the_source_does_not_mark_failures(outcome, error):
    run = failing(error, [call for call in CALLS if call[0] != "Bash"], outcome)
    assert len(detect(DETECTOR, run)) == len(replay(run.run)) == 1
    assert overlooked(run.run) == []


def test_in_a_shell_each_program_is_a_tool():
    calls = [("bash", {"command": text}) for text in ("ls", "cat a.txt", "git log", "id", "ls /", "df -h")]
    [(wording, _)] = detect(DETECTOR, failing("fork: resource temporarily unavailable", calls))
    assert "`ls`, `cat`, `git`" in wording.body


def test_tries_at_one_thing_among_them_and_after_them_are_the_same_problem():
    run = failing(GONE, CALLS + [CALLS[2]] * 3).tool("WebSearch", {"query": "volume"}, "Some pages")
    for _ in range(3):
        run.bash("uname -a", GONE, 1)
    [(_, [finding])] = detect(DETECTOR, run)
    assert finding.facts.failed == 13


def test_the_same_cause_behind_other_tools_in_another_run_is_one_insight():
    error = "Error running {tool}: the broker hung up"
    [(_, findings)] = detect(DETECTOR, failing(error), failing(error, CALLS[:0:-1]))
    assert len(findings) == 2


REASONS = ["too large", "bad pattern", "timed out", "locked", "is binary", "rate limited", "not text"]


@pytest.mark.parametrize(
    "run",
    [
        failing([f"Error while running the tool {{tool}}: {reason}" for reason in REASONS]),
        failing([f"The tool call failed:\n{reason}" for reason in REASONS]),
        failing("{on}: No such file or directory"),
        failing("Error: not found"),
        failing("2 failed, 9 passed"),
        failing(""),
        failing("The command exited with a non-zero status"),
        failing("Not now", outcome=Outcome.DECLINED),
        failing("The operation was cancelled"),
        failing(GONE, CALLS[:4]),
        failing(GONE, between=lambda run: run.tool("WebSearch", {"query": str(run.now)}, str(run.now))),
        failing(GONE, between=lambda run: run.prompt("Try another way")),
        failing(GONE, between=lambda run: run.bash("sleep 60")),
        failing("bash: {on}: command not found", [("bash", {"command": f"py{x}"}) for x in "abcdef"]),
    ],
    ids=[
        *("other reasons", "other reasons below", "missing files", "nothing there", "red tests", "no output"),
        *("only a status", "declined", "cancelled", "few", "not in a row", "asked", "patient", "probing"),
    ],
)
def test_failures_with_no_one_cause_or_with_a_reason_to_go_on_are_no_cascade(run):
    assert detect(DETECTOR, run) == []


def test_calls_sent_together_are_no_cascade():
    run = failing(GONE)
    for step in run.run.steps[1:]:
        step.call = run.run.calls[0].key
    assert detect(DETECTOR, run) == []


FRAMEWORKS = [
    "Error executing {tool}: ",
    "Error executing tool {tool}: ",
    "Error calling tool '{tool}': ",
    "Error invoking tool '{tool}' with error: ",
    "An error occurred while running the tool. Please try again. Error: ",
    "Tool {tool} failed: ",
    "Tool execution failed: ",
    "Failed to execute tool {tool}: ",
    "MCP error -32603: ",
]
SERVICES = [(f"get_{name}", {"of": "kim"}) for name in ("rota", "leave", "desk", "badge", "payslip", "team")]


@pytest.mark.parametrize("outcome", [Outcome.UNKNOWN, Outcome.OK])
@pytest.mark.parametrize("opening", FRAMEWORKS)
def test_a_frameworks_report_is_a_failure_though_nothing_marks_it(opening, outcome):
    run = failing(f"{opening}the licence has lapsed", SERVICES, outcome)
    [(wording, [finding])] = detect(DETECTOR, run)
    assert len(finding.steps) == len(SERVICES)
    assert "the licence has lapsed" in wording.body
    assert "get_" not in wording.title
    assert [trip.kind for trip in replay(run.run)] == ["error-loop"]
    causes = ["bad date", "locked", "quota spent", "too long", "archived", "wrong region"]
    assert detect(DETECTOR, failing([opening + cause for cause in causes], SERVICES, outcome)) == []


def test_a_text_about_errors_is_no_failure():
    assert detect(DETECTOR, failing("Error handling in Go: a short guide", SERVICES, Outcome.UNKNOWN)) == []


def test_the_program_that_an_error_names_fails_with_the_rest():
    commands = ["redis ping", "rake jobs", "redis info", "foreman check", "rspec", "redis dbsize"]
    calls = [("Bash", {"command": command}) for command in commands]
    [(_, [finding])] = detect(DETECTOR, failing("Cannot reach the Redis server", calls))
    assert len(finding.steps) == len(commands)


@pytest.mark.parametrize(
    ("prompt", "error", "calls", "found"),
    [
        ("Confirm that a guest is denied by each of these tools.", "Access denied for guest", CALLS, 0),
        ("Test that every endpoint rejects the revoked key", "401 Unauthorized: key revoked", CALLS, 0),
        ("Make sure they all return 403 for viewers", "403 Forbidden: viewer role", CALLS, 0),
        ("Check why a guest is denied.", "Access denied for guest", CALLS, 1),
        ("Make sure that no guest is denied.", "Access denied for guest", CALLS, 1),
        ("Check the logs. Every guest is denied.", "Access denied for guest", CALLS, 1),
        ("Confirm that a guest is denied by each of these tools.", GONE, CALLS, 1),
        ("Confirm that a guest is denied by each of these tools.", "Access denied for guest", CALLS * 2, 1),
    ],
)
def test_refusals_are_no_cascade_only_where_they_were_the_thing_to_check(prompt, error, calls, found):
    run = failing(error, calls)
    run.run.steps[0].text = prompt
    assert len(detect(DETECTOR, run)) == found
