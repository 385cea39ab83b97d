import pytest

from insights.detectors.fix import Form
from insights.models import Insight
from insights.pipeline.offers import Offer
from insights.pipeline.planning import _as_change
from insights.replay.changes import Saving
from tests.insights.detectors.routine.test_finding import call, edit, performing
from tests.insights.fixes.samples import fix_of

pytestmark = pytest.mark.django_db


def commit(run, n):
    run.bash(f"git add a{n}.py && git commit -m '{['Add tax', 'Mend cart', 'Tidy up'][n]}'")


def test_a_script_comes_with_a_rule_that_names_its_chain_and_the_plan_lists_both():
    fix = fix_of("routine", *performing(commit, "git push"))
    insight, script = Insight.objects.get(kind="routine"), fix.files[0]
    assert script.name == f"commit-push-{insight.id[:4]}.sh"
    assert "`git add <files> && git commit -m <message> && git push`" in fix.rule
    assert script.path in fix.rule
    change = _as_change(Offer(insight, Saving(1, 2), fix=fix))
    assert change.files == ("AGENTS.md", *(file.path for file in fix.files))


def test_steps_that_cannot_be_a_script_get_a_chain_with_each_command_once():
    def tests(run, n):
        for name in "abc"[: n + 1]:
            run.bash(f"cargo test {name}{n}" + " | grep ok" * (name == "b"))

    fix = fix_of("routine", *performing("cargo fmt", tests, "cargo doc"))
    assert (fix.form, fix.prevents_waste) == (Form.SKILL, True)
    assert "`cargo fmt && cargo test <test> && cargo doc`" in fix.rule


@pytest.mark.parametrize(
    "step",
    ["make dist V=$(date)", "cd web && make dist", "make dist | grep ok", "make dist OUT=/tmp/out"],
    ids=["computed", "elsewhere", "piped", "temporary"],
)
def test_a_rule_only_names_the_commands_where_a_chain_would_be_wrong(step):
    fix = fix_of("routine", *performing("npm ci", step, "git push"))
    assert "several of `npm ci`, `make dist` and `git push`" in fix.rule


def test_the_rule_says_how_to_trim_output_only_where_agents_did():
    steps = ["npm ci", "make dist", "git push"]
    assert "`tail`" not in fix_of("routine", *performing(*steps)).rule
    assert "`tail`" in fix_of("routine", *performing(*steps[:2], "git push | tail -1")).rule


def test_no_chain_reaches_across_an_edit():
    fix = fix_of("routine", *performing("npm ci", edit("NEWS.md"), "gem build", "git push"))
    assert "`gem build && git push`" in fix.rule


def test_a_skill_that_only_lists_named_tools_prevents_no_waste():
    fix = fix_of("routine", *performing(*map(call, ["get_member", "get_loans", "renew_loan"])))
    assert (fix.installable, fix.rule, fix.prevents_waste) == (True, "", False)


def test_a_rule_and_its_suggestion_name_the_interpreter_that_runs_typed():
    fix = fix_of("routine", *performing("python3 stamp.py $(date)", "make dist", "make upload"))
    for said in (fix.rule, Insight.objects.get(kind="routine").suggestion):
        assert "`python3 stamp.py`, `make dist`" in said
