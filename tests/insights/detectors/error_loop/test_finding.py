import pytest

from ingest.trace import Outcome
from insights.detectors.error_loop import DETECTOR
from insights.live.guard.replay import replay
from tests.builder import RunBuilder, detect

REFUSED = "psql: error: connection to server at db failed: password authentication failed"


def logins(*options, between=lambda run, n: run):
    run = RunBuilder()
    for n, option in enumerate(options):
        between(run.bash(f"psql {option} -h db", REFUSED, 2), n)
    return run


def failing(run, tool, arguments, result):
    return run.tool(tool, arguments, result, Outcome.ERROR)


def test_three_spellings_with_one_error_are_a_loop_and_each_is_charged():
    [(wording, [finding])] = detect(DETECTOR, logins("-w", "-W", "-q"))
    assert "`psql`" in wording.title
    assert (finding.claim.steps, finding.facts.error, finding.facts.variants) == ((0, 1, 2), REFUSED, 3)


def test_the_same_loop_with_other_arguments_in_another_run_is_one_insight():
    [(_, findings)] = detect(DETECTOR, logins("-w", "-W", "-q"), logins("-a", "-b", "-e", "-E"))
    assert len(findings) == 2


def test_a_red_test_run_again_after_mere_reading_is_a_loop():
    run = RunBuilder()
    for n in range(3):
        run.bash("go test ./tax", f"--- FAIL: TestRate (0.0{n}s)\nFAIL", 1).read(f"tax/{n}.go", f"func F{n}")
    [(wording, [finding])] = detect(DETECTOR, run)
    assert finding.steps == (0, 2, 4)
    assert "only after a change" in wording.suggestion


def test_a_try_that_fails_otherwise_is_charged_with_the_rest():
    run = logins("-w", "-W").bash("psql -p 1 -h db", "psql: error: could not reach the server at all", 2)
    [(_, [finding])] = detect(DETECTOR, run)
    assert (finding.facts.failed, finding.claim.steps) == (2, (0, 1, 2))


def test_the_call_that_finally_worked_is_the_suggestion_and_is_not_charged():
    run = RunBuilder()
    for _ in range(3):
        run.bash("rspec spec/cart", "bash: rspec: command not found", 127)
    [(wording, [finding])] = detect(DETECTOR, run.bash("bundle exec rspec spec/cart", "4 examples"))
    assert "`bundle exec rspec spec/cart`" in wording.suggestion
    assert (finding.steps, finding.claim.steps) == ((0, 1, 2, 3), (0, 1, 2))


def test_guessing_at_flags_is_one_mistake():
    run = RunBuilder()
    for flag in ("--json", "--format", "--plain"):
        run.bash(f"helm list {flag}", f"Error: unknown flag: {flag}", 1)
    [(_, [finding])] = detect(DETECTOR, run)
    assert finding.facts.failed == 3


def test_edits_that_are_refused_change_nothing_and_are_a_loop():
    run = RunBuilder()
    for old in ("a", "b", "c"):
        arguments = {"file_path": "Main.java", "old_string": old, "new_string": "z"}
        failing(run, "replace", arguments, "Failed to edit, could not find the string to replace.")
    [(wording, _)] = detect(DETECTOR, run)
    assert "Main.java" in wording.title


def test_garbled_commands_are_one_loop_whichever_word_is_not_found():
    run = RunBuilder().bash(",", ",: command not found", 127).bash("]}", "]}: command not found", 127)
    assert detect(DETECTOR, run.bash(")", "syntax error", 2)) == []
    [(wording, _)] = detect(DETECTOR, run.bash(":ls", ":ls: command not found", 127))
    assert "parser" in wording.suggestion


@pytest.mark.parametrize(
    "between",
    [
        lambda run, n: run.edit("pg_hba.conf", f"a{n}", f"b{n}"),
        lambda run, n: run.bash(f"docker restart db{n}"),
        lambda run, n: run.prompt("Try now"),
        lambda run, n: run.bash("sleep 60"),
    ],
    ids=["edit", "restart", "prompt", "pause"],
)
def test_a_try_after_a_reason_to_hope_is_no_loop(between):
    assert detect(DETECTOR, logins("-w", "-w", "-w", "-w", between=between)) == []


@pytest.mark.parametrize(
    "call",
    [
        lambda run, n: run.bash(f"mix test t{n}.exs", f"test {'abcd'[n]} failed\n1 failure", 1),
        lambda run, n: run.bash(f"rg old_name dir{n}", "", 1),
        lambda run, n: failing(run, "read_file", {"path": f"try{n}.toml"}, "File not found."),
        lambda run, n: failing(run, "get_invoice", {"id": n}, "Error: invoice not found"),
        lambda run, n: run.bash(f"curl -f localhost/p{n}", "curl: (22) The URL returned error: 404", 22),
        lambda run, n: run.tool("shell", {"command": "make deploy"}, "Rejected", Outcome.DECLINED),
        lambda run, n: failing(run, "get_invoice", {"id": 1}, None),
        lambda run, n: failing(run, "get_invoice", {"id": n}, "busy").tool("get_invoice", {"id": n}, "paid"),
    ],
    ids=[
        "other tests",
        "no match",
        "other files",
        "other ids",
        "other pages",
        "declined",
        "unknown",
        "flaky",
    ],
)
def test_failures_that_are_not_one_thing_failing_are_no_loop(call):
    run = RunBuilder()
    for n in range(4):
        call(run, n)
    assert detect(DETECTOR, run) == []


def test_two_failures_that_pass_by_themselves_are_no_loop():
    assert detect(DETECTOR, logins("-w", "-w").bash("psql -w -h db", "ok")) == []


@pytest.mark.parametrize(("failures", "loops"), [(3, 0), (5, 1)])
def test_an_outage_that_passes_is_a_loop_only_after_many_retries(failures, loops):
    run = RunBuilder()
    for _ in range(failures):
        failing(run, "track_parcel", {"id": 7}, "502 Bad Gateway")
    assert len(detect(DETECTOR, run.tool("track_parcel", {"id": 7}, "In transit"))) == loops


def test_calls_sent_together_are_one_try():
    run = logins("-w", "-W", "-q")
    for step in run.run.steps:
        step.call = run.run.calls[0].key
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize("plan", [lambda n: {}, lambda n: {"plan": f"step {n}"}], ids=["same", "reworded"])
def test_a_to_do_call_that_keeps_being_rejected_is_a_loop(plan):
    run = RunBuilder()
    for n in range(4):
        failing(run, "update_plan", plan(n), "Invalid arguments: `plan` must be a list")
    [(wording, [finding])] = detect(DETECTOR, run)
    assert wording.title.startswith("`update_plan` keeps failing")
    assert "valid call" in wording.suggestion
    assert finding.claim.steps == (0, 1, 2, 3)
    assert [(trip.step, trip.kind) for trip in replay(run.run)] == [(2, "error-loop")]


def test_a_to_do_call_that_is_put_right_is_no_loop():
    run = RunBuilder()
    for n in range(4):
        failing(run, "update_plan", {"plan": f"step {n}"}, "Invalid arguments: `plan` must be a list")
        run.tool("update_plan", {"plan": [f"step {n}"]}, "Noted").edit("a.py", f"v{n}", f"v{n + 1}")
    assert detect(DETECTOR, run) == []


def test_an_update_of_a_task_that_is_gone_gets_advice_of_its_own():
    run = RunBuilder()
    for _ in range(4):
        run.tool("TaskUpdate", {"taskId": "12", "status": "done"}, "No such task", Outcome.ERROR)
    [(wording, _)] = detect(DETECTOR, run)
    assert "not on its list" in wording.suggestion
