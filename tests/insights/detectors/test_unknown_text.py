"""What every kind of insight makes of a publisher's marks, and of images."""

import pytest

from ingest.trace.images import UNKNOWN_IMAGE, image_mark
from insights.detectors import (
    call_loop,
    failing_pattern,
    heavy_output,
    recurring_error,
    repeated_ask,
    routine,
)
from insights.detectors.fix import Evidence, Form, Work
from insights.detectors.registry import DETECTORS, fix_maker
from tests.builder import RunBuilder, detect

KEY = "ssh: handshake was refused for key REDACTED, try the agent"


def runs(*calls, count=3):
    """A call is a command, or a command and its error."""
    builders = [RunBuilder().prompt("Go on") for _ in range(count)]
    for builder in builders:
        for call in calls:
            builder.bash(call, "done") if isinstance(call, str) else builder.bash(*call, exit_code=1)
    return builders


def asking(*requests):
    return [RunBuilder().prompt(request).bash("ls") for request in requests]


def only(detector, *builders):
    """The one insight's wording and fix, neither of which may quote a mark."""
    [(wording, findings)] = detect(detector, *builders)
    evidence = Evidence(
        insight_id="1",
        suggestion=wording.suggestion,
        runs=[[finding] for finding in findings],
        agents=frozenset(["claude-code"]),
        folders=(),
        waste_usd=None,
        waste_tokens=0,
        latest_work=lambda _: Work(0, [], []),
        linked_routines=list,
    )
    fix = fix_maker(detector.kind)(evidence)
    shown = repr([wording, fix, [(finding.subject, finding.detail) for finding in findings]])
    assert "redacted" not in shown.lower()
    assert "[image" not in shown
    return wording, fix


def test_reads_of_unknown_files_are_no_loop():
    builder = RunBuilder().prompt("Go on")
    for _ in range(12):
        builder.read("pkg/REDACTED.go", "package pkg")
    assert [kind for kind, detector in DETECTORS.items() if detect(detector, builder)] == []


@pytest.mark.parametrize("result", ["REDACTED", "from: [REDACTED_EMAIL]", UNKNOWN_IMAGE])
def test_a_result_that_holds_a_mark_may_be_new_each_time(result):
    timeline = RunBuilder().repeat(3, "queue pop", result).timeline()
    assert timeline.answer(2) is None
    assert timeline.brought_new(2)


@pytest.mark.parametrize("result", ["REDACTED", "Error: [REDACTED]", UNKNOWN_IMAGE])
@pytest.mark.parametrize("exit_code", [0, 1])
@pytest.mark.parametrize(
    "commands", [["queue pop"], ["make a", "make b"], [f"ls {c}" for c in "abcdefghijkl"]]
)
def test_calls_whose_results_are_unknown_are_no_loop(result, exit_code, commands):
    builder = RunBuilder().prompt("Go on")
    for command in commands * (12 // len(commands)):
        builder.bash(command, result, exit_code)
    assert [kind for kind, detector in DETECTORS.items() if detect(detector, builder)] == []


def test_only_the_same_image_is_the_same_result():
    same, different = RunBuilder(), RunBuilder()
    for letter in "ABCDEF":
        same.tool("screenshot", {}, image_mark("A" * 64))
        different.tool("screenshot", {}, image_mark(letter * 64))
    assert only(call_loop.DETECTOR, same)
    assert detect(call_loop.DETECTOR, different) == []


@pytest.mark.parametrize(
    "calls",
    [
        [("cat REDACTED.yml", "cat: REDACTED.yml: No such file or directory"), "cat conf/REDACTED.yml"],
        [("REDACTED lint", "bash: REDACTED: command not found"), "npx REDACTED lint"],
        [("python a.py", "No module named '[REDACTED]'"), "uv run python a.py"],
        [("python a.py", "No module named 'yaml'"), "pip install REDACTED", "python a.py"],
        [("rspec", "bash: rspec: command not found"), "REDACTED/rspec"],
        [("cargo doc", "error: could not find a manifest here"), "cd REDACTED && cargo doc"],
        [("fly deploy", "Error: REDACTED REDACTED REDACTED"), "fly deploy --remote-only"],
    ],
    ids=["path", "command", "module", "install", "swap", "folder", "error"],
)
def test_no_recurring_error_rests_on_an_unknown_cause_or_way_out(calls):
    def known(text):
        return text.replace("[REDACTED]", "wren").replace("REDACTED", "wren")

    readable = [known(call) if isinstance(call, str) else tuple(map(known, call)) for call in calls]
    assert detect(recurring_error.DETECTOR, *runs(*readable))
    assert detect(recurring_error.DETECTOR, *runs(*calls)) == []


def test_a_failure_whose_cause_is_readable_still_recurs():
    missing = "rspec REDACTED.rb", "bash: rspec: command not found"
    _, fix = only(recurring_error.DETECTOR, *runs(missing, "bundle exec rspec REDACTED.rb"))
    assert fix.rule.startswith("Use `bundle exec rspec`, not `rspec`")
    wording, _ = only(recurring_error.DETECTOR, *runs(("fly deploy", KEY), "fly deploy --agent"))
    assert "refused for key …" in wording.title


def test_a_routine_of_known_commands_stands_but_no_script_holds_their_unknown_arguments():
    wording, fix = only(routine.DETECTOR, *runs("cargo package", "cargo login REDACTED", "cargo publish"))
    assert "not known" in wording.body
    assert fix.form is Form.SKILL


@pytest.mark.parametrize(
    "commands",
    [
        ["cargo package", "./REDACTED.sh", "cargo publish"],
        ["cargo package", "make REDACTED", "cargo publish"],
        ["mkdir REDACTED", "cp a.txt REDACTED", "chmod 600 REDACTED"],
    ],
)
def test_no_routine_rests_on_unknown_text(commands):
    assert detect(routine.DETECTOR, *runs(*(each.replace("REDACTED", "wren") for each in commands)))
    assert detect(routine.DETECTOR, *runs(*commands)) == []


def test_no_failing_pattern_holds_an_unknown_command():
    failing = "helm upgrade", "Error: the release is locked"
    assert detect(failing_pattern.DETECTOR, *runs("REDACTED a", "REDACTED b", failing, count=6)) == []


@pytest.mark.parametrize(
    "request_",
    [
        "REDACTED REDACTED REDACTED",
        "Summarise the document REDACTED",
        "Compare src/billing/rates/REDACTED.go with [REDACTED] and list what differs",
        "<REDACTED>を要約して",
        f"{UNKNOWN_IMAGE} {UNKNOWN_IMAGE}\nand this one",
        f"See this: {image_mark('A' * 64)}",
    ],
)
def test_requests_that_match_only_through_marks_are_no_repeated_ask(request_):
    assert detect(repeated_ask.DETECTOR, *asking(*[request_] * 4)) == []


def test_a_request_that_says_enough_beside_a_mark_is_repeated_but_not_kept():
    request = "Renew the wildcard certificate with the token REDACTED and reload the edge proxy"
    assert only(repeated_ask.DETECTOR, *asking(*[request] * 3))[1].form is Form.NONE


def test_an_image_is_no_part_of_a_request():
    requests = (f"{image_mark(letter * 64)}\nMatch the mockup's spacing" for letter in "ABC")
    assert only(repeated_ask.DETECTOR, *asking(*requests))[0].title.endswith("“Match the mockup's spacing”")


def reading(path):
    builder = RunBuilder().read(path, "row\n" * 20_000)
    for number in range(20):
        builder.read(f"part{number}.txt")
    return builder


def test_large_files_of_unknown_name_are_one_insight_that_names_none():
    wording, fix = only(heavy_output.DETECTOR, reading("/tmp/REDACTED.txt"), reading("logs/[REDACTED]"))
    assert "`" not in wording.title + wording.body + wording.suggestion
    assert fix.form is Form.NONE


def test_source_code_of_unknown_name_may_still_be_large():
    assert detect(heavy_output.DETECTOR, reading("REDACTED.go")) == []
