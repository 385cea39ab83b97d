import pytest

from ingest.trace import Author
from insights.detectors import call_loop, error_loop, refetch_loop, stall
from insights.detectors.busy_poll import DETECTOR
from insights.live.guard import rules, suspicion
from insights.live.guard.replay import replay, windows
from tests.builder import RunBuilder, detect
from tests.insights.live.guard.test_replay import overlooked

FILE = "/var/tmp/agent/app/tasks/k7.output"
WINDOWS = r"C:\Users\kim\AppData\Local\Temp\agent\app\tasks\k7.output"
OTHERS = [module.DETECTOR for module in (call_loop, error_loop, refetch_loop, stall)]


def watched(look, times=8, start=lambda run: run.bash("cargo build", "Started.")):
    run = start(RunBuilder())
    for n in range(times):
        look(run, n)
    return run


def read(run, n):
    return run.read(FILE, "linking")


@pytest.mark.parametrize(
    "look",
    [
        read,
        lambda run, n: run.read(WINDOWS, ""),
        lambda run, n: run.bash(f"cat {WINDOWS}", "linking"),
        lambda run, n: run.tool("PowerShell", {"command": f'Get-Content "{WINDOWS}" -Tail 5'}, "linking"),
        lambda run, n: run.bash(f"tail -n {5 + n} {FILE}", "linking"),
        lambda run, n: run.bash(f"cat {FILE}", "linking") if n % 2 else read(run, n),
        lambda run, n: run.read(FILE, "File unchanged since you read it." if n else "linking"),
        lambda run, n: run.read(FILE, f"The file is shorter than the offset {n + 9}.", offset=n + 9),
        lambda run, n: run.bash(f"tail {FILE}; uptime -s", "linking"),
        lambda run, n: run.bash(f"grep -c Finished {FILE}", "0"),
        lambda run, n: run.read("/" + "deep/" * 60 + "tasks/k7.output", "linking"),
    ],
    ids=["read", "Windows", "cat", "pwsh", "tail", "mixed", "same", "offset", "compound", "grep", "deep"],
)
def test_reading_a_tasks_output_over_and_over_is_one_busy_poll_and_nothing_else(look):
    run = watched(look)
    [(wording, [finding])] = detect(DETECTOR, run)
    assert finding.claim.steps == tuple(range(2, 9))
    assert "gives notice" in wording.suggestion
    assert "TaskOutput" not in wording.suggestion
    assert not any(detect(other, run) for other in OTHERS)
    assert [(trip.step, trip.kind) for trip in replay(run.run)] == [(6, "busy-poll")]
    assert overlooked(run.run) == []


@pytest.mark.parametrize(
    "start",
    [
        lambda run: run.bash("nohup cargo build > /tmp/build.log 2>&1 &"),
        lambda run: run.tool("Bash", {"command": "make | tee /tmp/build.log", "run_in_background": True}),
        lambda run: run.tool("spawn", {"job": "build"}, "Now in the background. Log file: /tmp/build.log"),
    ],
    ids=["detached", "flag", "announced"],
)
def test_so_is_reading_the_log_of_any_command_that_was_left_running(start):
    run = watched(lambda run, n: run.bash("tail /tmp/build.log", "linking"), start=start)
    [(wording, _)] = detect(DETECTOR, run)
    assert "Claude Code" not in wording.suggestion
    assert [trip.kind for trip in replay(run.run)] == ["busy-poll"]


def test_the_files_of_other_tasks_in_other_runs_are_one_insight():
    other = watched(lambda run, n: run.read(FILE.replace("k7", "m2"), ""))
    [(_, findings)] = detect(DETECTOR, watched(read), other)
    assert len(findings) == 2


@pytest.mark.parametrize(
    "run",
    [
        watched(read, times=4),
        watched(lambda run, n: run.read(FILE, "\n".join(f"built part {k}" for k in range(n + 1)))),
        watched(lambda run, n: run.bash(f"cat {FILE}", "ok\n" * (n + 1))),
        watched(lambda run, n: run.bash(f"sleep 45; tail {FILE}", "linking")),
        watched(lambda run, n: run.read(FILE.replace("k7", f"k{n}"), "done")),
        watched(lambda run, n: run.bash(f"grep {'abcdefgh'[n] * 5} {FILE}")),
        watched(lambda run, n: read(run.prompt("And now?"), n)),
        watched(lambda run, n: read(run.read(f"{n}.c", f"int f{n};"), n)),
    ],
    ids=["a few", "new output", "more of the same", "sleeps", "other tasks", "searches", "asked", "work"],
)
def test_a_few_patient_or_fruitful_looks_are_healthy(run):
    assert not any(detect(detector, run) for detector in (DETECTOR, *OTHERS))
    assert replay(run.run) == []


def test_the_guard_refuses_no_read_since_the_task_may_have_ended():
    *_, (_, calls) = windows(watched(read).run)
    assert "Wait for the notice" in rules.trip(calls, None, suspicion.possible_loops(calls)).reason
    assert not calls[-1].loop


def test_looks_that_are_far_apart_by_the_clock_are_patient():
    run = watched(lambda run, n: read(run.wait(50), n))
    assert not any(detect(detector, run) for detector in (DETECTOR, *OTHERS))
    assert replay(run.run) == []


@pytest.mark.parametrize(
    ("start", "file"),
    [
        (lambda run: run.prompt(f"The task has completed. See {FILE}", Author.HARNESS), FILE),
        (lambda run: run.bash("make > /tmp/build.log 2>&1 && echo ok"), "/tmp/build.log"),
    ],
    ids=["ended", "never in the background"],
)
def test_rereading_the_output_of_finished_work_is_a_loop_and_no_waiting(start, file):
    run = watched(lambda run, n: run.read(file, "linked"), start=start)
    assert detect(DETECTOR, run) == []
    assert detect(call_loop.DETECTOR, run)


def growing(run, n, lines=1):
    return run.read(FILE, "\n".join(f"built part {k}" for k in range((n + 1) * lines)))


def test_a_long_series_of_reads_for_one_more_line_each_is_polling():
    run = watched(growing, times=14)
    [(wording, [finding])] = detect(DETECTOR, run)
    assert finding.claim.steps == tuple(range(2, 15))
    assert "13 brought only a line or two" in wording.body
    assert [(trip.step, trip.kind) for trip in replay(run.run)] == [(13, "busy-poll")]
    assert overlooked(run.run) == []


@pytest.mark.parametrize(
    "look",
    [
        lambda run, n: growing(run, n, lines=5),
        lambda run, n: growing(run.wait(40), n),
        lambda run, n: growing(run.bash(f"curl localhost/{n}", "ok"), n),
    ],
    ids=["much output", "patient", "work between"],
)
def test_a_long_series_of_reads_may_still_be_healthy(look):
    run = watched(look, times=14)
    assert not any(detect(detector, run) for detector in (DETECTOR, *OTHERS))
    assert replay(run.run) == []


def test_no_call_or_answer_is_said_to_stand_for_others_that_differ():
    run = watched(lambda run, n: run.bash(f"tail -n {n + 1} {FILE}", "linking" if n > 3 else "parsing"))
    [(wording, _)] = detect(DETECTOR, run)
    assert "with calls such as" in wording.body
    assert "6 learned nothing" in wording.body
    assert "linking" not in wording.body
