import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import Outcome
from insights.detectors.routine import DETECTOR
from insights.detectors.routine.finding import Signal
from insights.timeline.timeline import Timeline
from tests.builder import RunBuilder, detect

PUBLISH = ["cargo set-version 0.{n}.0", "cargo package", "cargo publish"]


def performing(*steps, runs=3):
    """Runs of these steps: commands with `{n}` for the run's number, or functions of run and number."""
    builders = []
    for n in range(runs):
        run = RunBuilder().prompt("Ship it")
        for step in steps:
            run.bash(step.format(n=n)) if isinstance(step, str) else step(run, n)
        builders.append(run)
    return builders


def routines(*builders, **thresholds):
    return [wording.extra["steps"] for wording, _ in detect(DETECTOR, *builders, **thresholds)]


def call(tool):
    return lambda run, n: run.tool(tool, {"id": "abcdef"[n]})


def edit(path):
    return lambda run, n: run.edit(path.format(n=n))


def test_a_routine_keeps_each_runs_commands_and_claims_all_but_the_first_call():
    [(wording, findings)] = detect(DETECTOR, *performing("cat NOTES.md", *PUBLISH, "git status"))
    assert wording.extra == {
        "steps": ["cargo set-version", "cargo package", "cargo publish"],
        "wall_seconds": 21,
    }
    assert "The arguments of `cargo set-version` differ." in wording.body
    assert [step.text for step in findings[2].facts.steps] == ["cargo set-version 0.2.0", *PUBLISH[1:]]
    assert (findings[0].steps, findings[0].claim.shares) == ((2, 3, 4), (3, 4))


def test_named_tools_make_a_routine_and_keep_their_arguments():
    [(wording, findings)] = detect(
        DETECTOR, *performing(*map(call, ["get_member", "get_loans", "renew_loan"]))
    )
    assert "one tool" in wording.suggestion
    assert findings[1].facts.steps[0].text == '{"id":"b"}'


def test_several_calls_of_one_command_are_one_step_and_none_is_lost():
    longer = performing("dotnet restore", "dotnet test a", "dotnet test b", "dotnet pack", runs=1)
    [(_, findings)] = detect(
        DETECTOR, *longer, *performing("dotnet restore", "dotnet test", "dotnet pack", runs=2)
    )
    assert findings[0].facts.steps[1].more == ("dotnet test b",)
    assert findings[0].claim.shares == (2, 3, 4)


def test_bookkeeping_replies_and_a_retry_do_not_break_a_routine():
    def noise(run, n):
        run.reply("Packaging.").tool("TodoWrite", {"todos": []}).bash("cargo package", exit_code=n % 2)

    assert len(routines(*performing(PUBLISH[0], noise, *PUBLISH[1:]))) == 1


def test_an_edit_of_the_same_changelog_is_a_step_and_is_not_claimed():
    [(wording, findings)] = detect(DETECTOR, *performing(edit("CHANGES.md"), "gem build", "gem push a.gem"))
    assert wording.extra["steps"][0] == "edit CHANGES.md"
    assert findings[0].claim.shares == (3,)


def test_all_purpose_commands_count_when_their_arguments_recur():
    steps = ["mkdir out-{n}", "cp -r site out-{n}", "tar czf site.tgz out-{n}"]
    assert routines(*performing(*steps)) == [["mkdir", "cp", "tar"]]


def test_a_long_sequence_is_one_routine_of_six_steps():
    [steps] = routines(*performing(*(f"make {target}" for target in "abcdefgh")))
    assert len(steps) == 6


def test_the_sequence_in_more_runs_wins_over_a_longer_one():
    runs = [*performing(*PUBLISH, "git push"), *performing(*PUBLISH, runs=1)]
    assert routines(*runs) == [["cargo set-version", "cargo package", "cargo publish"]]


def test_a_command_that_was_cut_is_marked():
    [(_, findings)] = detect(DETECTOR, *performing("git add .", f"git commit -m {'x' * 5000}", "git push"))
    assert [step.whole for step in findings[0].facts.steps] == [True, False, True]


def test_the_number_of_runs_can_be_set():
    runs = performing(*PUBLISH, runs=2)
    assert not routines(*runs)
    assert routines(*runs, min_runs=2)


def between(step):
    return [*PUBLISH[:2], step, PUBLISH[2]]


SILENT = {
    "searching and reading": ["rg todo", "cat a.rs", "ls src", "sed -n 1,9p b.rs"],
    "editing and testing": [edit("src/{n}.go"), "go build", "go test", edit("src/{n}.go"), "go test"],
    "editing one source file": [edit("main.go"), "go build", "go test"],
    "looking at git": ["git status", "git diff", "git log", "git show"],
    "one shape": ["make a{n}", "make a{n}", "make a{n}"],
    "two things in turn": ["rspec", "bundle install", "rspec"],
    "one compound command": ["git add . && git commit -m x && git push"],
    "added coding tools": [*map(call, ["mcp__ide__find_symbol", "edit_lines", "replaceContent"])],
    "browsing": [*map(call, ["browser_navigate", "browser_click", "browser_snapshot"])],
    "inline code": between("python -c 'print({n})'"),
    "a script written in the run": [edit("try.py"), "pip install x", "python try.py", "git stash"],
    "a prompt": between(lambda run, n: run.prompt("Now publish it")),
    "a failure": between(lambda run, n: run.bash("cargo audit", exit_code=1)),
    "a refusal": between(lambda run, n: run.tool("Bash", {"command": "cargo audit"}, "", Outcome.DECLINED)),
    "an unrecorded step": between(lambda run, n: run.tool("Bash", None)),
}


@pytest.mark.parametrize("steps", SILENT.values(), ids=SILENT)
def test_it_stays_silent_on(steps):
    assert not routines(*performing(*steps))


def test_repeats_within_one_run_are_no_routine():
    assert not routines(*performing(*PUBLISH * 5, runs=1))


def test_steps_issued_in_one_model_call_leave_nothing_to_save():
    runs = performing(*PUBLISH)
    for builder in runs:
        for step in builder.run.steps[1:]:
            step.call = builder.run.calls[0].key
    assert not routines(*runs)


def test_copied_history_gives_no_signal():
    [builder] = performing(*PUBLISH, runs=1)
    assert (
        DETECTOR.across.extract(Timeline(builder.run, inherited={0, 1, 2, 3}), DETECTOR.thresholds()) is None
    )


def test_a_signal_survives_storage():
    signal = DETECTOR.across.extract(performing(*PUBLISH)[0].timeline(), DETECTOR.thresholds())
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(signal), type=Signal) == signal


@given(st.lists(st.lists(st.sampled_from(["abc", "bcd", "abcd", "e", "cde"]), max_size=4), max_size=7))
def test_routines_ignore_the_order_of_runs_and_share_no_step(plans):
    runs = [performing(*(f"make {target}" for target in "".join(plan)), runs=1)[0] for plan in plans]
    assert sorted(routines(*runs)) == sorted(routines(*reversed(runs)))
    settings = DETECTOR.thresholds()
    signals = {i: s for i, run in enumerate(runs) if (s := DETECTOR.across.extract(run.timeline(), settings))}
    cited = [(run, step) for run, found in DETECTOR.across.compare(signals, settings) for step in found.steps]
    assert len(cited) == len(set(cited))
