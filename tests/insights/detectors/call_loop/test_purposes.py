"""Calls that are rightly made again with the same result, and the loops that look like them."""

import json

import pytest

from ingest.trace import Author
from insights.detectors import busy_poll, error_loop, forced_turns, refetch_loop, stall
from insights.detectors.call_loop import DETECTOR
from insights.live.guard.replay import replay
from tests.builder import RunBuilder, detect
from tests.insights.live.guard.test_replay import overlooked

STUCK = [DETECTOR, *(each.DETECTOR for each in (busy_poll, error_loop, forced_turns, refetch_loop, stall))]
WORDS = ["fern", "moss", "reed", "sage", "vine", "iris", "lily", "palm", "rush"]


def rounds(each, times=7, prompt="Go ahead."):
    run = RunBuilder().prompt(prompt)
    for n in range(times):
        each(run, n)
    return run


def found(run):
    return [each.kind for each in STUCK if detect(each, run)] + [trip.kind for trip in replay(run.run)]


def image(n):
    return f"[image {'abcdefghi'[n] * 12}, 640x480, 9000 bytes]"


def flick(run, n):
    return run.bash("idb ui swipe 300 400 20 400").read("/tmp/view.png", image(n))


def render(run, n):
    return run.bash("node advance-and-shoot.js", "Saved.").tool("screenshot", {}, image(n))


def download(run, n):
    run.bash("adb shell input keyevent 93").bash("adb shell screencap /sdcard/v.png")
    return run.bash("adb pull /sdcard/v.png /tmp/v.png", "1 file pulled.").read("/tmp/v.png", image(n))


def page_down(run, n):
    return run.bash("tmux send-keys -t pager Space", "(no output)").bash("tmux capture-pane -p", WORDS[n])


def dump(run, n):
    run.bash("adb shell input tap 9 9").bash("adb shell uiautomator dump", "Dumped to /sdcard/ui.xml")
    return run.bash("adb shell cat /sdcard/ui.xml", f"<node text='{WORDS[n]}'/>")


@pytest.mark.parametrize("each", [flick, render, download, page_down, dump])
def test_a_command_is_progress_while_the_look_after_it_shows_something_new(each):
    assert found(rounds(each)) == []
    stuck = rounds(lambda run, n: each(run, 0))
    [(_, [finding])] = detect(DETECTOR, stuck)
    assert finding.facts.rounds == 7
    assert [trip.kind for trip in replay(stuck.run)] == ["call-loop"]


def test_only_the_swipes_past_the_last_screen_are_a_loop():
    [(_, [finding])] = detect(DETECTOR, rounds(lambda run, n: flick(run, min(n, 4)), times=9))
    assert (finding.steps[0], finding.facts.rounds) == (9, 5)


def test_reading_other_files_does_not_excuse_a_silent_command():
    assert detect(DETECTOR, rounds(lambda run, n: run.bash("./repro").read(f"{WORDS[n]}.c", WORDS[n])))


def test_an_image_is_called_one():
    [(wording, _)] = detect(DETECTOR, rounds(lambda run, n: run.read("logo.png", image(0))))
    assert "got the same image each time" in wording.body


def continued(look, work):
    def turn(run, n):
        work(look(run), n).reply(f"That covers {WORDS[n]}.").prompt("Continue the goal.", Author.HARNESS)

    return rounds(turn)


@pytest.mark.parametrize(
    "look",
    [
        lambda run: run.read("GOAL.md", "Survey each package."),
        lambda run: run.tool("get_goal", {}, '{"objective": "Survey each package."}'),
        lambda run: run.bash("cat GOAL.md", "Survey.").bash("git status -s").bash("ls pkg", "fern moss"),
    ],
    ids=["file", "tool", "several"],
)
def test_each_forced_turn_may_look_at_the_plan_before_new_work(look):
    assert found(continued(look, lambda run, n: run.read(f"pkg/{WORDS[n]}.go", f"package {WORDS[n]}"))) == []
    idle = continued(look, lambda run, n: run.read("pkg/fern.go", "package fern"))
    assert detect(DETECTOR, idle)
    assert replay(idle.run)


def post(run, n):
    return run.tool("create_user", {"role": "guest"}, json.dumps({"user_id": 70 + n}))


def check(run, n):
    return run.bash("go test ./lock", "ok")


@pytest.mark.parametrize(
    ("prompt", "each", "is_loop"),
    [
        ("Make seven guest accounts.", post, False),
        ("I need 7 users to test with.", post, False),
        ("Run the lock test 7 times.", check, False),
        ("Make four guest accounts.", post, True),
        ("Make a guest for ticket #7, as it says.", post, True),
        ("Seven tests were flaky. Are they now?", check, True),
    ],
)
def test_repeats_are_no_loop_if_the_prompt_asks_for_just_so_many(prompt, each, is_loop):
    assert bool(detect(DETECTOR, rounds(each, prompt=prompt))) is is_loop


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("git stash drop", "Dropped refs/stash@{{0}} ({}e1c09b7d4a2f)"),
        ("redis-cli lpop jobs", "{}c0ffee0-1111-4222-8333-444455556666"),
    ],
)
def test_each_item_that_is_used_up_is_another_one(command, result):
    assert found(rounds(lambda run, n: run.bash(command, result.format(n)))) == []


def test_popping_an_empty_queue_is_a_loop_whatever_the_request_is_called():
    run = rounds(lambda run, n: run.bash("mq pop jobs", f"Queue is empty. Request id: {n}e1c09b7d4a2f"))
    assert detect(DETECTOR, run)


@pytest.mark.parametrize(
    ("tool", "answer", "is_loop"),
    [
        ("queue_export", lambda n: {"job_id": 800 + n}, True),
        ("place_order", lambda n: {"order_id": 800 + n, "open_orders": n + 1}, True),
        ("send_fax", lambda n: {"fax_id": 800 + n, "position": 3 * n}, True),
        ("drain_queue", lambda n: {"job_id": 800 + n}, False),
        ("queue_depth", lambda n: {"job_id": 800 + n, "depth": n}, False),
        ("send_batch", lambda n: {"job_id": 800 + n, "page": n}, False),
    ],
)
def test_a_receipt_may_also_count_what_has_piled_up(tool, answer, is_loop):
    run = rounds(lambda run, n: run.tool(tool, {"name": "ledger"}, json.dumps(answer(n))))
    assert bool(detect(DETECTOR, run)) is bool(replay(run.run)) is is_loop
    assert overlooked(run.run) == []


def test_a_round_counts_though_its_number_is_also_a_figure_in_the_answer():
    run = rounds(lambda run, n: run.bash(f"echo try {n}; ./gate", f"try {n}\nheld by 4 readers"))
    [(_, [finding])] = detect(DETECTOR, run)
    assert finding.facts.rounds == 7


def test_a_cycle_is_named_for_the_call_that_fails_in_it():
    def remedy(run, n):
        run.bash("rm -rf .cache").bash("yarn install", "Done.").bash("yarn dev", "Error: no free port", 1)

    [(wording, _)] = detect(DETECTOR, rounds(remedy))
    assert "`yarn dev` keeps failing" in wording.title
    assert "no free port" in wording.body
    assert "no free port" in wording.suggestion
