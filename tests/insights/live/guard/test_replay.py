import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st

from insights.live.guard import rules, suspicion
from insights.live.guard.replay import replay, windows
from insights.live.guard.tuning import DEFAULTS
from tests.builder import RunBuilder
from tests.ingest.reading import read_runs
from tests.insights.live.guard.agents import Agent

KINDS = {detector.kind for detector in rules.TRIPPING}
COMMANDS = ["ls", "cd . && ls", "cat a.py", "cat ./a.py", "grep tax_rate .", "grep taxRate .", "rm a.py"]
OUTPUTS = ["", "a", "\x1b[1ma\x1b[0m", "a\nb", "took 3ms", "took 41ms", "error: cannot open the file"]
CALLS = st.lists(
    st.tuples(st.sampled_from(COMMANDS), st.sampled_from(OUTPUTS), st.integers(0, 1)), max_size=4
)
# A few calls, drawn from again and again, so that loops are common.
RUNS = CALLS.filter(bool).flatmap(lambda few: st.lists(st.sampled_from(few), min_size=3, max_size=14))


def built(calls):
    builder = RunBuilder().prompt("Go on.")
    for command, output, code in calls:
        builder.bash(command, f"Exit code {code}\n{output}" if code else output, code)
    return builder.run


def overlooked(run, tuning=DEFAULTS):
    """The steps at which the full rules find a loop that the quick tests ruled out."""
    return [
        number
        for number, calls in windows(run)
        if rules.trip(calls, run.cwd, KINDS - suspicion.possible_loops(calls, tuning), tuning)
    ]


@given(RUNS)
def test_replay_trips_exactly_where_the_hook_does(calls):
    with tempfile.TemporaryDirectory() as folder:
        agent = Agent("claude-code", folder)
        live = [n for n, call in enumerate(calls, 1) if "this is a loop" in str(agent.run(*call))]
    assert [step for trip in replay(built(calls)) for step in (trip.step, *trip.repeats)] == live


@settings(max_examples=150)
@given(RUNS)
def test_the_quick_tests_skip_only_what_could_not_have_tripped(calls):
    assert overlooked(built(calls)) == []


def test_nor_do_they_overlook_a_loop_in_the_public_cases(shared):
    runs = read_runs(sorted((shared / "cases").glob("*/*.jsonl")))
    assert any(map(replay, runs))
    assert not any(map(overlooked, runs))


def test_no_quiet_case_and_no_refetch_trips_it(shared):
    paths = [path for name in ("quiet", "refetch") for path in (shared / "cases").glob(f"{name}-*/*.jsonl")]
    assert paths
    assert [run.source_id for run in read_runs(paths) if replay(run)] == []


def test_a_long_loop_is_one_trip_at_its_third_round():
    (trip,) = replay(built([("ls", "a", 0)] * 80))
    assert (trip.step, trip.kind, trip.repeats) == (3, "call-loop", list(range(4, 81)))


def test_what_another_run_answers_for_is_no_trip():
    assert replay(built([("ls", "a", 0)] * 4), inherited={1, 2, 3, 4}) == []


def test_calls_that_are_rejected_as_invalid_trip_it():
    (trip,) = replay(built([("ls", "<tool_use_error>Bad input</tool_use_error>", 1)] * 4))
    assert (trip.step, trip.kind) == (3, "error-loop")
