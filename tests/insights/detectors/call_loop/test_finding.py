import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import Author, Outcome
from insights.detectors.call_loop import DETECTOR
from insights.detectors.call_loop.finding import Thresholds
from insights.timeline.timeline import Timeline
from tests.builder import RunBuilder, detect


def repeated(between=lambda run, n: run, times=3):
    run = RunBuilder().prompt("Why is the crate so large?")
    for n in range(times):
        between(run.bash("cargo tree -d", "serde v1.0.1\nserde v1.0.9"), n)
    return run


def test_the_third_round_makes_a_loop_and_the_first_is_free():
    [(wording, [finding])] = detect(DETECTOR, repeated())
    assert "`cargo tree -d`" in wording.title
    assert (finding.steps, finding.claim.steps) == ((1, 2, 3), (2, 3))


def test_other_calls_between_the_repeats_do_not_hide_them():
    [(_, [finding])] = detect(DETECTOR, repeated(lambda run, n: run.read(f"src/m{n}.rs", f"mod m{n};")))
    assert finding.steps == (1, 3, 5)


def test_ids_and_clocks_do_not_make_an_answer_new():
    run = RunBuilder()
    for n in range(3):
        run.tool("lookup_parcel", {"code": "X1"}, f"[10:0{n}:11] none, trace {uuid.UUID(int=n)}, {n + 4} ms")
    [(wording, _)] = detect(DETECTOR, run)
    assert 'lookup_parcel {"code": "X1"}' in wording.title


@given(st.integers(2, 6), st.integers(3, 6))
def test_a_cycle_is_one_finding_charged_for_all_but_its_first_round(period, rounds):
    run = RunBuilder()
    for n in range(period * rounds):
        run.tool("read_file", {"absolute_path": f"/srv/{n % period}.go"}, f"package p{n % period}")
    [(_, [finding])] = detect(DETECTOR, run)
    assert (len(finding.facts.calls), finding.facts.rounds) == (period, rounds)
    assert finding.claim.steps == tuple(range(period, period * rounds))


def test_a_cycle_of_changes_that_changes_nothing_is_a_loop():
    run = RunBuilder()
    for _ in range(3):
        run.bash("rm -rf vendor").bash("composer install", "Installed").bash("php artisan about", "No key")
    [(_, [finding])] = detect(DETECTOR, run)
    assert finding.facts.calls == ("rm -rf vendor", "composer install", "php artisan about")


def test_making_and_undoing_one_edit_is_a_loop():
    run = RunBuilder()
    for _ in range(3):
        run.edit("App.kt", "val", "var").edit("App.kt", "var", "val")
    [(wording, _)] = detect(DETECTOR, run)
    assert "App.kt" in wording.title


def test_one_loop_in_two_agents_and_checkouts_is_one_insight():
    other = RunBuilder(cwd="/ci/job")
    for _ in range(5):
        other.tool("exec_command", {"cmd": "cd /ci/job && cargo tree -d"}, "nothing to print")
    [(wording, findings)] = detect(DETECTOR, repeated(), other)
    assert len(findings) == 2
    assert "5 times" in wording.body


def test_garbled_commands_are_one_problem_of_the_parser():
    runs = [RunBuilder().bash(text).bash(text).bash(text) for text in (": ls", ": pwd")]
    [(wording, _)] = detect(DETECTOR, *runs)
    assert "parser" in wording.suggestion


@pytest.mark.parametrize(
    "between",
    [
        lambda run, n: run.edit("Cargo.toml", f"v{n}", f"v{n + 1}"),
        lambda run, n: run.bash(f"sed -i 's/a{n}/b/' Cargo.toml"),
        lambda run, n: run.prompt("Look again"),
        lambda run, n: run.compact(),
        lambda run, n: run.bash("sleep 45"),
        lambda run, n: run.bash("queue await-event", "timed out", seconds=60),
        lambda run, n: run.wait(600).prompt("Scheduled check", Author.HARNESS),
        lambda run, n: [run.read(f"src/{n}_{k}.rs") for k in range(40)],
    ],
    ids=["edit", "shell edit", "prompt", "compaction", "sleep", "blocking wait", "timer", "much other work"],
)
def test_a_repeat_with_a_reason_is_no_loop(between):
    assert detect(DETECTOR, repeated(between, times=4)) == []


def test_two_rounds_are_no_loop():
    assert detect(DETECTOR, repeated(times=2)) == []


@pytest.mark.parametrize(
    "call",
    [
        lambda run, n: run.bash("redis-cli llen mail", str(90 - n)),
        lambda run, n: run.tool("lookup_parcel", {"code": "X1"}, None),
        lambda run, n: run.tool("lookup_parcel", None, "none"),
        lambda run, n: run.tool("update_plan", {"plan": []}, "Plan updated"),
        lambda run, n: run.tool("shell", {"command": "make deploy"}, "Rejected", Outcome.DECLINED),
        lambda run, n: run.tool("BashOutput", {"bash_id": "1"}, ""),
        lambda run, n: run.tool("browser_click", {"ref": "next"}, "ok").tool("snapshot", {}, f"Page {n}"),
    ],
    ids=["count moves", "no result", "no input", "plan", "declined", "poll", "paging by clicks"],
)
def test_what_only_looks_like_a_repeat_is_no_loop(call):
    run = RunBuilder()
    for n in range(5):
        call(run, n)
    assert detect(DETECTOR, run) == []


def test_copied_history_is_not_this_runs_loop():
    assert list(DETECTOR.find(Timeline(repeated().run, inherited={0, 1, 2}), Thresholds())) == []


@pytest.mark.parametrize(
    ("call", "loops"),
    [
        (lambda run, n: run.tool("update_plan", {"plan": ["pack"]}, "Noted"), 1),
        (lambda run, n: run.tool("update_plan", {"plan": [f"pack {n}"]}, "Noted"), 0),
        (lambda run, n: run.tool("update_plan", {"plan": ["pack"]}, "Noted").read(f"{n}.c", f"int f{n};"), 0),
    ],
    ids=["unchanged", "changes", "beside work"],
)
def test_a_to_do_list_is_a_loop_only_when_it_is_all_that_the_agent_does(call, loops):
    run = RunBuilder()
    for n in range(12):
        call(run, n)
    assert len(detect(DETECTOR, run)) == loops
