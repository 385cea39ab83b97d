import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.detectors.refetch_loop import DETECTOR
from tests.builder import RunBuilder, detect


def rows(first, last):
    return "\n".join(f"let value_{n} = compute_the_value({n});" for n in range(first, last + 1))


def pages(*ranges):
    run = RunBuilder()
    for first, last in ranges:
        run.tool("exec_command", {"cmd": f"sed -n '{first},{last}p' src/lib.rs"}, rows(first, last))
    return run


def logs(*limits, between=lambda run, n: run):
    run = RunBuilder()
    for limit in limits:
        between(run.bash(f"git log --oneline -n {limit}", rows(1, limit)), limit)
    return run


def test_a_growing_limit_is_charged_for_all_but_the_largest_result():
    [(wording, [finding])] = detect(DETECTOR, logs(5, 50, 20))
    assert "`git log --oneline`" in wording.title
    assert finding.claim.steps == (0, 2)


def test_the_same_command_with_other_limits_in_another_run_is_one_insight():
    [(_, findings)] = detect(DETECTOR, logs(5, 10, 20), logs(3, 30, 60))
    assert len(findings) == 2


def test_a_slow_command_run_again_for_another_filter_is_a_loop():
    run = RunBuilder()
    for cut in ("tail -3", "grep ERROR", "grep -A9 Caused"):
        run.bash(f"cd api && mvn verify 2>&1 | {cut}", f"output of {cut}", seconds=90)
    [(wording, _)] = detect(DETECTOR, run)
    assert "Run `mvn verify` once" in wording.suggestion
    assert "180 seconds" in wording.body


def test_a_query_with_a_growing_limit_is_a_loop_though_its_answer_is_one_line():
    run = RunBuilder()
    for limit in (5, 10, 40):
        run.tool("run_query", {"sql": f"SELECT id FROM fares LIMIT {limit}"}, str(list(range(limit))))
    [(wording, _)] = detect(DETECTOR, run)
    assert "run_query" in wording.title


def test_a_file_read_from_the_top_further_each_time_is_a_loop():
    [(_, [finding])] = detect(DETECTOR, pages((1, 10), (1, 50), (1, 400)))
    assert finding.claim.steps == (0, 1)


def test_only_the_pages_that_had_been_read_are_charged():
    [(wording, [finding])] = detect(DETECTOR, pages((1, 50), (51, 100), (3, 52), (48, 97)))
    assert "src/lib.rs" in wording.title
    assert finding.claim.steps == (2, 3)


@given(st.integers(20, 200), st.integers(0, 5), st.integers(3, 8))
def test_paging_is_no_loop_even_with_a_little_overlap(size, overlap, count):
    starts = [1 + n * (size - overlap) for n in range(count)]
    assert detect(DETECTOR, pages(*((start, start + size - 1) for start in starts))) == []


def test_a_glance_at_two_places_in_a_file_that_was_read_is_no_loop():
    assert detect(DETECTOR, pages((1, 600), (100, 120), (400, 430))) == []


def test_lines_that_were_cut_from_the_first_read_are_new():
    run = RunBuilder().bash("cat src/lib.rs", rows(1, 20) + "\n[cut]\n" + rows(500, 600))
    for first in (21, 51, 81):
        run.bash(f"sed -n '{first},{first + 29}p' src/lib.rs", rows(first, first + 29))
    assert detect(DETECTOR, run) == []


@pytest.mark.parametrize(
    "between",
    [
        lambda run, n: run.bash(f"git commit -m 'Step {n}'"),
        lambda run, n: run.prompt("Show me more"),
        lambda run, n: run.compact(),
        lambda run, n: run.bash("sleep 120"),
    ],
    ids=["change", "prompt", "compaction", "pause"],
)
def test_a_fetch_after_a_fresh_start_is_no_loop(between):
    assert detect(DETECTOR, logs(5, 10, 20, between=between)) == []


@pytest.mark.parametrize(
    "call",
    [
        lambda run, n: run.bash(f"gem list | grep name{n}", f"name{n} (1.0)", seconds=0.3),
        lambda run, n: run.bash(f"cat Gemfile.lock | grep name{n}", f"name{n} (1.0)"),
        lambda run, n: run.tool("list_fares", {"limit": 10, "offset": 10 * n}, rows(10 * n, 10 * n + 9)),
        lambda run, n: run.bash(f"dotnet build p{n} | tail -5", "Build succeeded."),
        lambda run, n: run.bash(f"dotnet build | tail -{n + 5}", "error CS1002", 1),
        lambda run, n: run.bash("git log -n 5", rows(1, 5)),
    ],
    ids=["quick lookups", "searches of a file", "offsets", "other projects", "failures", "no variants"],
)
def test_calls_that_are_not_cuts_of_one_output_are_no_loop(call):
    run = RunBuilder()
    for n in range(4):
        call(run, n)
    assert detect(DETECTOR, run) == []
