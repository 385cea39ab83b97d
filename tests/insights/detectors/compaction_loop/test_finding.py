import pytest

from ingest.trace import Author
from insights.detectors.compaction_loop import DETECTOR
from tests.builder import RunBuilder, detect
from tests.insights.detectors.forced_turns.test_finding import TIPS

TASK = "Move the three services to the new logger."
SIZES = {"gateway.go": 90, "ledger.go": 300, "mailer.go": 40}


def source(name, first=1, last=None):
    return "\n".join(f"{n:6}\tline {n} of {name}" for n in range(first, (last or SIZES.get(name, 20)) + 1))


def reads_all(run):
    for name in SIZES:
        run.read(name, source(name))
    return run


def rounds(count, also=lambda run, n: run):
    run = RunBuilder(agent="codex").prompt(TASK)
    for n in range(count):
        also(reads_all(run), n).compact()
    return run


def only(run):
    ((wording, (finding,)),) = detect(DETECTOR, run)
    return wording, finding


def test_the_same_reading_after_each_compaction_is_charged_from_its_second_time():
    wording, finding = only(reads_all(rounds(3)).reply("Here is my plan."))
    assert finding.steps == tuple(range(4, 16))
    assert finding.claim.steps == tuple(range(8, 16))
    assert "reads `ledger.go` and 2 more" in wording.title
    assert "`model_auto_compact_token_limit`" in wording.suggestion


NO_PROGRESS = {
    "a to-do list": lambda run, n: run.tool("TodoWrite", {"todos": [f"Step {n}"]}, "Noted."),
    "a remark": lambda run, n: run.reply(f"Let me look again, for time number {n}."),
    "a search in new words": lambda run, n: run.tool(
        "Grep", {"pattern": "log" * (n + 1)}, f"hit{'s' * n}.go"
    ),
    "the same edit": lambda run, n: run.tool(
        "Write", {"file_path": "notes.md", "content": "To do"}, "Saved."
    ),
    "another range": lambda run, n: run.read("ledger.go", source("ledger.go", n + 2, 50), offset=n + 2),
    "the shell": lambda run, n: run.bash(f"head -{n + 1} mailer.go", "line 1 of mailer.go"),
    "a reminder": lambda run, n: run.prompt("Keep your list up to date.", Author.HARNESS),
}


@pytest.mark.parametrize("noise", NO_PROGRESS)
def test_it_is_a_loop_whatever_else_brings_nothing(noise):
    assert only(rounds(4, NO_PROGRESS[noise]))[1].facts.compactions == 4


def test_the_task_that_a_harness_sends_again_after_compacting_is_no_new_prompt():
    run = RunBuilder().prompt(TASK)
    for _ in range(4):
        reads_all(run).compact().prompt(TASK)
    assert only(run)[1].facts.compactions == 4


@pytest.mark.parametrize(("seconds", "is_found"), [(90, True), (3600, False)])
def test_a_slow_summary_is_no_pause_but_a_schedule_is(seconds, is_found):
    run = RunBuilder().prompt(TASK)
    for _ in range(4):
        reads_all(run).compact().wait(seconds).prompt("Carry on.", Author.HARNESS)
    assert bool(detect(DETECTOR, run)) == is_found


PROGRESS = {
    "an edit": lambda run, n: run.edit("ledger.go", f"old {n}", f"new {n}"),
    "an edit by the shell": lambda run, n: run.bash(f"sed -i s/old{n}/new/ ledger.go"),
    "one small new file": lambda run, n: run.read(f"part{n}.go", f"part {n}"),
    "the next page": lambda run, n: run.read(
        "big.log", source("big.log", 9 * n + 1, 9 * n + 9), offset=9 * n
    ),
    "a search with many hits": lambda run, n: run.tool("Grep", {"pattern": f"p{n}"}, source(f"{n}", 1, 99)),
    "a batch job": lambda run, n: run.bash(f"./migrate {n}", "ok"),
    "a subagent": lambda run, n: run.tool("Agent", {"prompt": f"Do part {n}"}, "Started."),
    "a chapter": lambda run, n: run.reply(" ".join(f"Point {k} of chapter {n} is this." for k in range(20))),
    "a prompt": lambda run, n: run.prompt("Go on."),
    "a person's command": lambda run, n: run.prompt("/compact", Author.HARNESS),
    "a long wait": lambda run, n: run.bash("sleep 600", seconds=600),
    "an unrecorded result": lambda run, n: run.read("ledger.go", None),
}


@pytest.mark.parametrize("work", PROGRESS)
def test_a_long_task_that_compacts_often_while_it_gets_on_is_healthy(work):
    assert detect(DETECTOR, rounds(7, PROGRESS[work])) == []


def test_reading_again_once_is_healthy_though_each_compaction_is_logged_twice():
    assert (
        detect(DETECTOR, reads_all(rounds(2)), reads_all(reads_all(rounds(1).compact()).compact().compact()))
        == []
    )


def test_a_repeated_call_that_fills_the_context_is_not_the_compactions_fault():
    run = RunBuilder().prompt(TASK)
    for _ in range(4):
        run.repeat(9, "ls", "a b c").compact()
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize("between", [lambda run: run, lambda run: run.reply("Where was I?")])
def test_trims_in_a_row_need_a_setting_and_name_no_file(between):
    run = reads_all(RunBuilder().prompt(TASK))
    for _ in range(5):
        between(run.compact())
    wording, finding = only(run.edit("ledger.go"))
    assert (finding.facts.compactions, finding.facts.fetched) == (5, ())
    assert "no work between" in wording.title


def test_copied_history_is_left_to_the_run_that_it_came_from():
    timeline = rounds(4).timeline()
    timeline.inherited = set(range(9))
    assert list(DETECTOR.find(timeline, DETECTOR.thresholds())) == []


def test_a_short_new_piece_of_writing_after_each_compaction_is_work():
    writing, idle = RunBuilder().prompt("Write garden tips."), RunBuilder().prompt("Write garden tips.")
    for tip in TIPS:
        writing.compact().reply(tip)
        idle.compact().reply("I will get back to the tips.")
    assert detect(DETECTOR, writing) == []
    assert detect(DETECTOR, idle)
