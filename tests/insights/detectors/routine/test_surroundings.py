import random
import re

import pytest

from insights.detectors.fix import Form
from insights.detectors.routine import DETECTOR
from insights.detectors.routine.finding import full_passes
from tests.builder import detect
from tests.insights.detectors.routine.test_finding import PUBLISH, edit, performing
from tests.insights.fixes.samples import fix_of

DEPLOY = [
    "git pull",
    "npm ci",
    "npm run build",
    "npm test",
    "make pack",
    "scp site.tgz box:/srv/",
    "ssh box ./reload",
    "curl -sf https://box.example/up",
]


def targets(count, seed=0):
    return [f"make {letter}x" for letter in random.Random(seed).sample("abcdefghijklmnopqrstuvwxyz", count)]


def in_full(*runs):
    """The wording of the only insight, and the last pass that its fix is made from."""
    [(wording, findings)] = detect(DETECTOR, *runs)
    return wording, full_passes([[each] for each in findings])[-1]


def texts(facts):
    return [step.text for step in facts.in_full]


@pytest.mark.django_db
def test_script_rule_and_skill_hold_every_step_of_a_long_routine():
    fix = fix_of("routine", *performing(*DEPLOY))
    script, skill = fix.files
    for text in (script.text, skill.text):
        assert re.search(".*".join(map(re.escape, DEPLOY)), text, re.DOTALL)
    assert re.search(".*".join(step.split()[0] for step in DEPLOY), fix.rule)
    assert "all the latest 3 times" in fix.summary
    assert "leaves out" not in fix.summary


@pytest.mark.django_db
def test_a_pass_without_the_opening_step_is_not_counted_as_given():
    fix = fix_of("routine", *performing(*DEPLOY, runs=4), *performing(*DEPLOY[1:], runs=1))
    assert "git pull" in fix.files[0].text
    assert "4 of the latest 5 times" in fix.summary


@pytest.mark.django_db
@pytest.mark.parametrize(("option", "form"), [("", Form.SCRIPT), (" V=$(date)", Form.SKILL)])
def test_past_the_limit_every_part_of_the_fix_names_what_is_left(option, form):
    steps = sorted(targets(22))
    fix = fix_of("routine", *performing(steps[0] + option, *steps[1:]))
    assert fix.form is form
    for text in (fix.rule, fix.summary, *(file.text for file in fix.files)):
        assert f"also do `{steps[20]}` and `{steps[21]}` afterwards" in text


@pytest.mark.parametrize("count", [7, 12, 13, 20, 21, 26])
@pytest.mark.parametrize("seed", range(3))
def test_a_long_routine_is_one_insight_that_accounts_for_every_step(count, seed):
    steps = targets(count, seed)
    wording, facts = in_full(*performing(*steps))
    assert [*facts.left_out_before, *texts(facts), *facts.left_out_after] == steps
    assert (len(wording.extra["steps"]), len(facts.in_full)) == (6, min(count, 20))
    assert f"and {count - 6} more step" in wording.title
    assert all(step in wording.body for step in steps)


@pytest.mark.parametrize("opening", [["npm ci", "git pull"], ["git pull && npm ci"]], ids=["order", "group"])
def test_the_steps_around_may_vary_in(opening):
    _, facts = in_full(*performing(*opening, *DEPLOY[2:], runs=2), *performing(*DEPLOY, runs=3))
    assert texts(facts) == DEPLOY


NOT_AROUND = {
    "a step of only some passes": lambda: performing("git pull", *PUBLISH) + performing(*PUBLISH, runs=2),
    "another step each time": lambda: performing(lambda run, n: run.bash(targets(3)[n]), *PUBLISH),
    "a step before a prompt": lambda: performing("git pull", lambda run, n: run.prompt("Go on"), *PUBLISH),
    "a step before an edit of code": lambda: performing("git pull", edit("lib.rs"), *PUBLISH),
    "a look": lambda: performing(*PUBLISH, "git log"),
    "the next pass": lambda: performing(*PUBLISH * 6),
}


@pytest.mark.parametrize("runs", NOT_AROUND.values(), ids=NOT_AROUND)
def test_the_fix_does_not_take_in(runs):
    wording, facts = in_full(*runs())
    assert facts.in_full == facts.steps
    assert "more step" not in wording.title
