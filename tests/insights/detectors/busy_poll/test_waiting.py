import random

import pytest

from ingest.trace import Author, Tokens
from insights.detectors.busy_poll import DETECTOR
from tests.builder import RunBuilder, detect
from tests.insights.fixes.samples import fix_of

LARGE = Tokens(cache_read=120_000, output=40)


def stdin(run, n, seconds=30, session=7, tokens=LARGE, **more):
    arguments = {"session_id": session, "chars": "", "yield_time_ms": seconds * 1000, **more}
    return run.tool("write_stdin", arguments, f"Compiling crate{'s' * n}", seconds=seconds, tokens=tokens)


def in_script(run, n):
    stdin(run, n, seconds=10, waits_for="cargo test")
    arguments = {"cell_id": str(n), "yield_time_ms": 30_000, "waits_for": "cargo test"}
    return run.tool("wait", arguments, f"test {n} passed", seconds=18, tokens=LARGE)


def for_agent(run, timed_out):
    answer = f'{{"timed_out": {timed_out}}}'
    return run.tool("wait_agent", {"timeout_ms": 30_000}, answer, seconds=30, tokens=LARGE)


def polled(poll, times=12):
    run = RunBuilder()
    for n in range(times):
        poll(run, n)
    return run


def test_one_poll_in_each_five_minutes_is_needed_and_so_is_the_last():
    [(wording, [finding])] = detect(DETECTOR, polled(stdin))
    assert (finding.claim.shares, finding.claim.steps) == ((0, 1, 2, 3, 4, 5, 6, 7, 9, 10), ())
    assert "would have replaced 10" in wording.body


def test_a_wait_for_a_script_and_a_poll_of_its_command_are_one_insight():
    [(wording, findings)] = detect(DETECTOR, polled(stdin), polled(in_script, times=4))
    assert [finding.facts.replaced for finding in findings] == [10, 7]
    assert '// @exec: {"yield_time_ms": 310000}' in wording.suggestion


def test_short_waits_for_many_commands_add_up():
    run = polled(lambda run, n: stdin(stdin(run.edit(f"{n}.rs"), 0, session=n), 1, session=n), times=6)
    [(_, [finding])] = detect(DETECTOR, run)
    assert finding.claim.shares == tuple(range(1, 18, 3))


def test_hasty_polls_on_a_large_context_are_not_found_twice():
    [(_, [finding])] = detect(DETECTOR, polled(lambda run, n: stdin(run, 0, seconds=1)))
    assert finding.claim.shares == tuple(range(11))


@pytest.mark.parametrize(
    ("poll", "advice"),
    [
        (lambda run, n: for_agent(run, "true"), "`timeout_ms` of 300000"),
        (lambda run, n: run.bash("sleep 45; gh pr checks", f"{n} pass", seconds=46, tokens=LARGE), "--watch"),
        (
            lambda run, n: run.tool("TaskOutput", {"task_id": "a"}, "", seconds=30, tokens=LARGE),
            "gives notice",
        ),
    ],
)
def test_each_way_of_waiting_has_its_own_advice(poll, advice):
    [(wording, _)] = detect(DETECTOR, polled(poll))
    assert advice in wording.suggestion


def page(run, n):
    text = "\n".join(f"entry {n} of row {row}" for row in range(50))
    return run.tool("Read", {"file_path": "/tmp/tasks/a1.output", "offset": 50 * n}, text, tokens=LARGE)


SILENT = {
    "a small context": lambda run, n: stdin(run, n, tokens=Tokens(cache_read=20_000)),
    "little in all": lambda run, n: stdin(run, n, tokens=Tokens(cache_read=45_000)),
    "the longest wait": lambda run, n: stdin(run, n, seconds=300),
    "no two fit": lambda run, n: stdin(run, n, seconds=180),
    "other jobs": lambda run, n: stdin(run, n, session=n),
    "other runs of one program": lambda run, n: stdin(run, n, session=n, waits_for="rg"),
    "work between": lambda run, n: stdin(run, n).read(f"{n}.rs"),
    "asked": lambda run, n: stdin(run, n).prompt("And now?"),
    "woken": lambda run, n: stdin(run, n).prompt("A task ended", Author.HARNESS),
    "typing": lambda run, n: stdin(run, n, chars="next\n"),
    "news": lambda run, n: for_agent(run, "false"),
    "paging": page,
}


@pytest.mark.parametrize("name", SILENT)
def test_stays_silent_for(name):
    assert detect(DETECTOR, polled(SILENT[name])) == []


def test_a_few_polls_are_not_many_on_any_context():
    assert detect(DETECTOR, polled(lambda run, n: stdin(run, n, tokens=Tokens(input=900_000)), 5)) == []


@pytest.mark.parametrize("seed", range(5))
def test_the_polls_that_are_left_never_wait_longer_than_the_tool_allows(seed):
    chance = random.Random(seed)
    run = polled(lambda run, n: stdin(run, n, seconds=chance.choice([5, 30, 60, 200])), times=40)
    [(_, [finding])] = detect(DETECTOR, run)
    steps = run.run.steps
    ends = [step.at + step.seconds for i, step in enumerate(steps) if i not in finding.claim.shares]
    assert ends[-1] == run.now
    assert all(end - start <= 300 for start, end in zip([steps[0].at, *ends], ends, strict=False))


def test_the_rule_names_the_parameter_and_warns_of_the_silence(db):
    fix = fix_of("busy-poll", polled(stdin))
    assert "`yield_time_ms: 300000`" in fix.rule
    assert '`// @exec: {"yield_time_ms": 310000}`' in fix.rule
    assert "no progress" in fix.cautions[0]
