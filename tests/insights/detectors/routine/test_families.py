import pytest

from insights.detectors.fix import Form
from insights.detectors.routine import DETECTOR
from tests.builder import detect
from tests.insights.detectors.routine.test_finding import PUBLISH, performing, routines
from tests.insights.fixes import samples
from tests.insights.fixes.samples import fix_of

FORMAT, LINT, TEST = "just fmt", "just lint", "just test"
SHIP = ["git add .", "git commit -m 'Mend {n}'", "git push"]


def checking():
    return [
        *performing(TEST, LINT, FORMAT, runs=1),
        *performing(FORMAT, LINT, TEST, runs=6),
        *performing(f"{FORMAT} && {LINT}", "just test:ci", runs=2),
        *performing(LINT, TEST, runs=1),
    ]


def test_reorderings_parts_and_stand_ins_are_one_insight_with_one_usual_order():
    [(wording, findings)] = detect(DETECTOR, *checking())
    assert wording.title.startswith("Format, lint and test are run one by one")
    assert wording.extra["steps"] == [FORMAT, LINT, TEST]
    assert "`just test:ci`" in wording.body
    assert [each.facts.usual for each in findings] == [False, *[True] * 6, False, False, False]
    assert [len(each.claim.shares) for each in findings] == [*[2] * 7, 1, 1, 1]


def test_the_script_follows_the_usual_order(db):
    script = fix_of("routine", *checking()).files[0].text
    assert script.rindex(FORMAT) < script.rindex(LINT) < script.rindex(TEST)
    assert "test:ci" not in script


def test_the_fix_follows_the_check_that_the_latest_runs_use_and_counts_the_others(db):
    apart = "python -c pass"
    old = [FORMAT, LINT, TEST, apart] * 2
    new = [f"{FORMAT} && {LINT}", "just test:ci | tail -9", apart, FORMAT, LINT, "just test:ci"]
    steps = [*[old] * 11, *[new] * 10, *[[LINT, TEST]] * 2]
    fix = fix_of("routine", *(samples.performing(*each, number=n) for n, each in enumerate(steps)))
    assert f"`{FORMAT} && {LINT} && just test:ci`" in fix.rule
    assert (fix.form, fix.files[0].text.splitlines()[-1]) == (Form.SCRIPT, "just test:ci")
    assert "20 of the latest 30 times" in fix.summary
    assert "20 had `just test:ci`, 10 had `just test`" in fix.cautions[-1]


NO_PARTS = {
    "one job": [TEST, "just test:ci"],
    "a check that comes round again": [LINT, f"{FORMAT} && {LINT}"],
    "a check that is gone over": [f"{LINT} | tail -3", f"{LINT} | tail -30", FORMAT],
    "a step that waited for a diff": [FORMAT, "git diff", LINT],
}


@pytest.mark.parametrize("steps", NO_PARTS.values(), ids=NO_PARTS)
def test_the_same_programs_are_no_part_of_a_routine_in(steps):
    [(_, findings)] = detect(DETECTOR, *performing(FORMAT, LINT, TEST, runs=9), *performing(*steps, runs=1))
    assert len(findings) == 9


def test_the_body_counts_parts_apart_and_takes_no_trimming_for_an_argument():
    runs = performing(FORMAT, LINT, TEST + " 2>&1 | tail -1{n}", runs=6)
    [(wording, _)] = detect(DETECTOR, *runs, *performing(LINT, TEST, runs=1))
    assert "7 times in 7 runs" in wording.body
    assert wording.body.endswith("6 of those were just these, in this order.")


def test_the_subject_stays_when_another_order_becomes_the_usual_one():
    early = performing(TEST, LINT, FORMAT)
    [(_, before)] = detect(DETECTOR, *early)
    [(wording, after)] = detect(DETECTOR, *early, *performing(FORMAT, LINT, TEST, runs=5))
    assert wording.extra["steps"] == [FORMAT, LINT, TEST]
    assert after[0].subject == before[0].subject


def test_two_things_to_script_stay_apart_though_one_often_follows_the_other():
    checks = [FORMAT, LINT, TEST]
    runs = [*performing(*checks, *SHIP, runs=4), *performing(*checks, runs=9), *performing(*SHIP, runs=8)]
    assert sorted(routines(*runs)) == [["git add", "git commit", "git push"], checks]


def test_the_checks_of_two_toolchains_stay_apart():
    rust, web = ["cargo fmt", "cargo clippy", "cargo test"], ["yarn format", "yarn lint", "yarn test"]
    assert len(routines(*performing(*rust), *performing(*web))) == 2


def test_fetching_the_same_thing_is_a_routine_and_looking_around_is_not():
    asking = ["gh repo view --json name", "gh pr view --json {n}"]
    [(wording, _)] = detect(DETECTOR, *performing(*asking, "gh api repos/a/b/pulls/{n}/comments | jq .{n}"))
    assert "to fetch `pulls/…/comments`" in wording.title
    places = ["issues", "tags", "forks"]
    assert not routines(*performing(*asking, lambda run, n: run.bash(f"gh api repos/a/b/{places[n]}")))
    assert not routines(*performing("git branch -a", "git remote -v", "git tag --list 'v*'"))


def answering(command, result, exit_code=0):
    return lambda run, n: run.bash(command, result, exit_code)


# What comes between `cargo set-version` (step 1) and `cargo publish`, and the steps that are then spared.
SPARED = {
    "a plain step": (["cargo package"], (2, 3)),
    "a glance": (["cargo package", "git status"], (2, 3, 4)),
    "a diff that is read": (["cargo package", "git diff"], (2,)),
    "a second try": ([answering("cargo package", "error", 1), "cargo package"], (4,)),
    "more of the output": (["cargo package | tail -3", "cargo package | tail -30"], (2, 4)),
    "a value from a result": (
        [answering("cargo package", "made out/a7.crate"), "cosign sign out/a7.crate"],
        (2, 4),
    ),
    "a value known before": ([answering("cargo package a/7", "made a/7"), "cosign sign a/7"], (2, 3, 4)),
}


@pytest.mark.parametrize(("steps", "spared"), SPARED.values(), ids=SPARED)
def test_only_what_a_script_would_spare_is_claimed(steps, spared):
    [(_, findings)] = detect(DETECTOR, *performing(PUBLISH[0], *steps, PUBLISH[2]))
    assert findings[0].claim.shares == spared


def test_a_red_test_is_no_step_though_its_pipe_hid_the_status():
    red = answering(f"{TEST} | tail", "--- FAIL: TestTax (0.00s)\nFAIL\tshop/tax\t0.01s")
    assert not routines(*performing(FORMAT, LINT, red))
