import pytest

from insights.detectors.busy_poll import DETECTOR
from tests.builder import RunBuilder, detect


def polled(poll, times=8):
    run = RunBuilder()
    for n in range(times):
        poll(run, n)
    return run


def stdin(run, n, session=7, wait=1000):
    return run.tool("write_stdin", {"session_id": session, "chars": "", "yield_time_ms": wait}, "")


def test_polls_that_learn_nothing_are_charged_and_the_first_and_last_are_not():
    run = polled(stdin).tool("write_stdin", {"session_id": 7, "chars": ""}, "Finished")
    [(wording, [finding])] = detect(DETECTOR, run)
    assert finding.claim.steps == tuple(range(1, 8))
    assert "yield_time_ms" in wording.suggestion


def test_polls_of_other_jobs_in_other_runs_are_one_insight():
    [(_, findings)] = detect(DETECTOR, polled(stdin), polled(lambda run, n: stdin(run, n, session=9)))
    assert len(findings) == 2


def test_short_sleeps_are_charged_with_the_looks_that_follow_them():
    run = polled(lambda run, n: run.bash("sleep 2").bash("tail -3 ci.log", "linking"), times=6)
    [(_, [finding])] = detect(DETECTOR, run)
    assert finding.claim.steps == tuple(range(2, 12))


@pytest.mark.parametrize(
    ("poll", "name"),
    [
        (lambda run, n: run.bash("kubectl get pods", f"{' ' * 90}\napi 0/1 Pending 0 {n}s"), "kubectl get"),
        (lambda run, n: run.tool("exportState", {"id": 4}, '{"state": "IN_PROGRESS"}'), "exportState"),
        (lambda run, n: run.bash(f"sleep {n + 1} && squeue -j 5", "5 gpu R"), "squeue"),
    ],
)
def test_asking_about_a_job_by_any_tool_is_polling(poll, name):
    [(wording, _)] = detect(DETECTOR, polled(poll))
    assert name in wording.title


@pytest.mark.parametrize(
    "poll",
    [
        lambda run, n: stdin(run, n, wait=60_000),
        lambda run, n: stdin(run, n).wait(45),
        lambda run, n: stdin(run, n).bash("sleep 30"),
        lambda run, n: stdin(run, n).prompt("And now?"),
        lambda run, n: stdin(run, n, session=n),
        lambda run, n: run.tool("TaskOutput", {"task_id": "a"}, "running", seconds=120),
        lambda run, n: run.tool("read_bash", {"shellId": "1"}, f"running: {n} of 9 compiled"),
        lambda run, n: run.tool("get_order", {"id": 4}, '{"state": "pending", "note": "' + "x " * 60 + '"}'),
        lambda run, n: run.bash("git branch", "* main"),
    ],
    ids=["long yield", "slow", "sleeps", "asked", "other jobs", "blocks", "advances", "a record", "no job"],
)
def test_patient_or_fruitful_asking_is_not_busy_polling(poll):
    assert detect(DETECTOR, polled(poll)) == []


def test_a_few_polls_are_not_many():
    assert detect(DETECTOR, polled(stdin, times=4)) == []


def test_a_poll_that_rides_along_with_other_work_is_free():
    run = polled(lambda run, n: stdin(run.read(f"{n}.c", f"int f{n};"), n))
    for work, poll in zip(run.run.steps[::2], run.run.steps[1::2], strict=True):
        poll.call = work.call
    assert detect(DETECTOR, run) == []
