import pytest

from ingest.models import Project
from insights.models import Insight, Status
from insights.pipeline.tuning import tune
from tests.builder import RunBuilder
from tests.stored import put

NO_RSPEC = "zsh:1: command not found: rspec"


def runs(failed="rspec spec/a.rb", error=NO_RSPEC, worked="bundle exec rspec spec/a.rb", count=3, **run):
    run = {"cwd": "/home/dev/shop"} | run
    return [
        RunBuilder(**run).prompt("Go").bash(failed, error, exit_code=1).bash(worked) for _ in range(count)
    ]


def ask(client, error=NO_RSPEC, project="shop"):
    return client.get("/api/v1/known-fix/", {"error": error, "project": project}).json()["fix"]


def test_it_names_the_call_that_worked_and_where(api):
    stored = put(*runs())
    fix = ask(api)
    assert fix.pop("run") in [run.id for run in stored]
    assert fix == {
        "project": "shop",
        "runs": 3,
        "error": NO_RSPEC,
        "failed": "rspec spec/a.rb",
        "first": [],
        "worked": "bundle exec rspec spec/a.rb",
        "advice": "Use `bundle exec rspec`, not `rspec`: `rspec` is not on the path.",
        "risks": [],
        "insight": Insight.objects.get(kind="recurring-error").id,
        "step": 2,
    }


@pytest.mark.parametrize(
    "error",
    [
        "bash: rspec: command not found",
        "rspec: command not found",
        "Exit code 127\r\n\x1b[31m/bin/sh: 1: rspec: not found\x1b[0m\r\n",
        "'rspec' is not recognized as an internal or external command,",
    ],
)
def test_another_shells_words_for_the_error_find_it_too(api, error):
    put(*runs())
    assert ask(api, error)["worked"] == "bundle exec rspec spec/a.rb"


@pytest.mark.parametrize(
    ("error", "project"),
    [
        ("bash: rails: command not found", "shop"),
        ("2 tests failed", "shop"),
        (NO_RSPEC, "blog"),
        (NO_RSPEC, "x"),
    ],
)
def test_another_error_or_project_has_none(api, error, project):
    put(*runs(), RunBuilder(cwd="/home/dev/blog").prompt("Go"))
    assert ask(api, error, project) is None


def test_with_no_project_it_answers_from_the_one_that_met_it_most(api):
    put(*runs(count=1), *runs(worked="bin/rspec spec/a.rb", count=2, cwd="/home/dev/store"))
    assert ask(api, project="")["project"] == "store"


def test_one_run_is_enough_only_for_those_who_may_open_it(member):
    ann, bob = member("ann"), member("bob")
    put(*runs(count=1), person=ann.person)
    assert ask(ann)["insight"] is None
    assert ask(bob) is None


def test_a_colleague_learns_what_the_insight_shows_and_of_no_run(member):
    ann, bob = member("ann"), member("bob")
    put(*runs(worked="/home/ann/bin/rspec spec/a.rb"), person=ann.person)
    fix = ask(bob)
    assert (fix["worked"], fix["run"], fix["step"]) == ("~/bin/rspec spec/a.rb", None, None)
    assert "ann" not in str(fix)


def test_what_merely_came_next_in_one_run_is_no_fix(api):
    error = "fatal: the remote refused the update"
    put(*runs("git push", error, "git push --tags", count=1))
    assert ask(api, error) is None
    put(*runs("git push", error, "git push --tags", count=1))
    assert ask(api, error)["worked"] == "git push --tags"


def test_another_program_that_refuses_the_same_option_is_another_problem(api):
    put(*runs("ls --all-x", "ls: unrecognized option '--all-x'", "ls -a"))
    assert ask(api, "ls: unrecognized option '--all-x'\nTry 'ls --help'")["worked"] == "ls -a"
    assert ask(api, "du: unrecognized option '--all-x'") is None


def test_a_path_is_known_in_another_persons_checkout(api):
    put(*runs("cat ci.yml", "cat: ci.yml: No such file or directory", "cat ci.yaml"))
    assert ask(api, "cat: /Users/bob/code/shop/ci.yml: No such file or directory")["worked"] == "cat ci.yaml"
    assert ask(api, "cat: /Users/bob/code/shop/web/ci.yml: No such file or directory") is None


@pytest.mark.parametrize(
    "error",
    [
        "Read docs/ci.yml: File does not exist.",
        "<tool_use_error>File does not exist. Did you mean ci.yaml?</tool_use_error> (./docs/ci.yml)",
        "File does not exist. Note: your current working directory is /srv/shop.\n/srv/shop/docs/ci.yml",
        "I opened `docs\\ci.yml`. File not found.",
    ],
)
def test_a_file_that_the_tool_does_not_name_may_be_named_anywhere(api, error):
    put(*runs("cat docs/ci.yml", "cat: docs/ci.yml: No such file or directory", "cat docs/ci.yaml"))
    assert ask(api, error)["worked"] == "cat docs/ci.yaml"
    assert ask(api, "File does not exist. Did you mean docs/ci.yml?") is None


def test_a_false_alarm_and_an_ignored_error_have_none_but_a_muted_one_has(api):
    put(*runs())
    Insight.objects.update(status=Status.MUTED)
    assert ask(api)
    Insight.objects.update(status=Status.FALSE_ALARM)
    assert ask(api) is None
    Insight.objects.update(status=Status.OPEN)
    tune(Project.objects.get(), {}, [{"kind": "", "text": "RSpec"}])
    assert ask(api) is None


@pytest.mark.parametrize("query", [{}, {"error": " "}, {"error": "x" * 20_001}, {"error": "a\0b"}])
def test_a_missing_or_overlong_error_is_refused(api, query):
    answer = api.get("/api/v1/known-fix/", query)
    assert (answer.status_code, list(answer.json())) == (400, ["error"])
