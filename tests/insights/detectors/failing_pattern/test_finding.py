import pytest

from ingest.trace import Outcome
from insights.detectors.failing_pattern import DETECTOR
from tests.builder import RunBuilder, detect


def apply(error=None, outcome=Outcome.ERROR):
    builder = RunBuilder().read("main.tf").bash("terraform init").bash("terraform plan")
    return builder.tool(
        "shell", {"command": "terraform apply"}, error or "ok", outcome if error else Outcome.OK
    )


def test_names_the_sequence_and_charges_its_failed_calls():
    builders = [apply(f"Error: quota {n} is not enough") for n in range(6)] + [apply(), apply()]
    [(wording, findings)] = detect(DETECTOR, *builders)
    assert "`terraform init`, `terraform plan`, `terraform apply`" in wording.title
    assert "6 of 8 times" in wording.body
    assert [finding.claim.steps for finding in findings] == [(3,)] * 6


def test_a_broken_edit_tool_is_named_though_other_edits_work():
    builders = [
        RunBuilder()
        .edit("a.c")
        .edit("b.c")
        .read("c.c")
        .tool("write_file", {"path": "c.c"}, "Bad mode", Outcome.ERROR)
        for _ in range(5)
    ]
    [(wording, _)] = detect(DETECTOR, *builders)
    assert wording.title.startswith("`write_file`")


@pytest.mark.parametrize(("failed", "passed"), [(4, 0), (6, 20)])
def test_stays_silent_for_few_or_rare_failures(failed, passed):
    builders = [apply("Error: no quota") for _ in range(failed)] + [apply() for _ in range(passed)]
    assert detect(DETECTOR, *builders) == []


@pytest.mark.parametrize(
    ("error", "outcome"), [("3 examples, 1 failure", Outcome.ERROR), ("Not allowed", Outcome.DECLINED)]
)
def test_a_red_test_or_a_declined_call_is_no_failure(error, outcome):
    assert detect(DETECTOR, *(apply(error, outcome) for _ in range(8))) == []


def test_stays_silent_where_everything_fails():
    builders = [RunBuilder() for _ in range(6)]
    for builder in builders:
        for name in ("get_stock", "get_price", "get_tax"):
            builder.tool(name, {}, "Service is down", Outcome.ERROR)
    assert detect(DETECTOR, *builders) == []


def test_a_fallback_does_not_make_the_call_before_it_look_bad():
    def lookup(fails):
        builder = RunBuilder().tool("by_email", {}, "No such user", Outcome.ERROR if fails else Outcome.OK)
        return (builder.tool("by_phone", {}) if fails else builder).tool("get_user", {}).tool("get_bill", {})

    assert detect(DETECTOR, *(lookup(n < 6) for n in range(30))) == []


@pytest.mark.parametrize(
    ("command", "result", "fails"),
    [
        ("gh pr checks 7", "unit\tfail\t2m\thttps://ci.example/1", False),
        ("gh pr checks 7", "Exit code 8\nunit\tpending\t0", False),
        ("terraform plan -detailed-exitcode", "Plan: 1 to add", False),
        ("systemctl is-active web", "inactive", False),
        ("gh pr checks 7", "unknown flag: --all", True),
        ("gh pr checks 7", "Exit code 1\nerror: the token has expired", True),
        ("make ship && git status", "cannot reach the registry", True),
    ],
)
def test_an_exit_status_that_answers_a_question_is_no_failure(command, result, fails):
    runs = [RunBuilder().bash("git fetch").bash("make docs").bash(command, result, 1) for _ in range(6)]
    assert bool(detect(DETECTOR, *runs)) is fails
