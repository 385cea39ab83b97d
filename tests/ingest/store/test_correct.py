"""A newer reading replaces an older one as far as it reaches."""

import copy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from ingest import store
from ingest.models import Run
from ingest.store.save import portions_of
from ingest.trace import Kind, Outcome, Step, Tokens
from ingest.trace.reading import Reading, interval_of, size_of, times_in
from tests.builder import START, RunBuilder
from tests.readers import MISTAKES, all_wrong, doubled, inflated, otherwise_keyed, with_phantoms
from tests.stored import emptied

pytestmark = pytest.mark.django_db
KNOWN = store.Result.KNOWN
every_mistake = pytest.mark.parametrize("mistake", MISTAKES)


def save(run, version, **fields):
    reading = Reading(**{"reader": "test", "version": version, "covers": interval_of(times_in(run))} | fields)
    return store.save(copy.deepcopy(run), store.Origin("log.jsonl", "folder", reading=reading))


def loaded(source_id="a"):
    return store.load(Run.objects.get(source_id=source_id)).run


def log(tools=6, source_id="a", **fields):
    builder = RunBuilder(source_id, **fields).prompt("Tidy the imports")
    for number in range(tools):
        builder.bash(f"ruff check part{number}", f"result {number}")
    return builder.run


def stretch(run, start, end=None):
    steps = run.steps[start:end]
    return replace(run, steps=steps, calls=[c for c in run.calls if c.key in {step.call for step in steps}])


def joined(*runs):
    return [step for run in runs for step in run.steps], [call for run in runs for call in run.calls]


def untimed(run):
    steps = [replace(step, at=None, seconds=None) for step in run.steps]
    return replace(run, steps=steps, calls=[replace(call, at=None) for call in run.calls])


def numbered(run):
    """As read from a log without ids."""
    keys = {call.key: f"c{number}" for number, call in enumerate(run.calls)}
    steps = [
        replace(step, key=f"s{number}", call=keys.get(step.call)) for number, step in enumerate(run.steps)
    ]
    return replace(run, steps=steps, calls=[replace(call, key=keys[call.key]) for call in run.calls])


def story(run):
    calls = {call.key: call.tokens for call in run.calls}
    return [(step.text, step.arguments, calls.get(step.call)) for step in run.steps], [*calls.values()]


@every_mistake
@pytest.mark.parametrize("shape", [lambda run: run, untimed, numbered, lambda run: numbered(untimed(run))])
def test_a_newer_reading_of_the_same_log_replaces_the_older(mistake, shape):
    run = log(exit_status="done")
    save(shape(mistake(run)), 1)
    before = Run.objects.get().revision
    save(shape(run), 2)
    row = Run.objects.get()
    assert loaded() == shape(run)
    assert (row.reader_version, row.model_calls, row.steps.count(), len(portions_of(row))) == (2, 6, 7, 1)
    assert row.revision > before or shape(mistake(run)) == shape(run)


@pytest.mark.parametrize("mistake", [inflated, doubled, with_phantoms, otherwise_keyed])
@pytest.mark.parametrize("shape", [lambda run: run, untimed, numbered])
def test_so_it_does_for_a_log_that_does_not_say_how_it_ended(mistake, shape):
    save(shape(mistake(log())), 1)
    save(shape(log()), 2)
    assert loaded() == shape(log())


def test_without_times_ids_or_an_ending_a_last_step_stays_since_the_older_copy_may_have_been_longer():
    save(numbered(untimed(doubled(log()))), 1)
    save(numbered(untimed(log())), 2)
    *steps, last = loaded().steps
    assert steps == numbered(untimed(log())).steps
    assert last.arguments == steps[-1].arguments


def test_a_newer_reading_wins_with_nothing_where_the_older_had_a_value():
    save(log(passed=True, exit_status="done"), 1)
    bare = replace(log(), calls=[replace(call, model=None, tokens=None) for call in log().calls])
    bare.steps[2] = replace(bare.steps[2], result=None, outcome=Outcome.UNKNOWN, exit_code=None, seconds=None)
    save(bare, 2)
    assert loaded() == bare


@every_mistake
@pytest.mark.parametrize("newer_first", [False, True])
def test_what_only_the_older_longer_copy_has_stays_until_a_newer_reading_reaches_it(mistake, newer_first):
    copies = [(mistake(log()), 1), (stretch(log(), 0, 4), 2)]
    for run, version in reversed(copies) if newer_first else copies:
        save(run, version)
    assert joined(loaded()) == joined(stretch(log(), 0, 4), mistake(stretch(log(), 4)))
    assert [save(*each) for each in copies] == [KNOWN, KNOWN]
    save(log(), 2)
    assert loaded() == log()
    assert save(*copies[0]) is KNOWN


def test_a_newer_reading_of_a_later_file_leaves_the_earlier_steps():
    save(doubled(log()), 1)
    save(stretch(log(), 4), 2)
    assert joined(loaded()) == joined(doubled(stretch(log(), 0, 4)), stretch(log(), 4))


def test_steps_between_two_files_of_the_newer_reading_stay():
    save(log(8), 1)
    save(stretch(log(8), 0, 3), 2)
    save(stretch(log(8), 6), 2)
    assert loaded() == log(8)


def test_phantoms_at_the_edges_of_the_log_go_too():
    first, last = (
        Step(key, Kind.PROMPT, at, text="Phantom") for key, at in (("a", START), ("z", START + 99))
    )
    save(replace(log(), steps=[first, *log().steps, last]), 1)
    save(log(), 2, covers=((START, START + 99),))
    assert loaded() == log()


def test_a_copy_cut_between_two_records_of_one_time_loses_neither():
    run = RunBuilder("a").prompt("Hello").reply("One").wait(-2).reply("Two").prompt("Thanks").run
    save(run, 1)
    save(stretch(run, 0, 2), 2)
    assert loaded() == run


def test_the_result_and_the_ending_stay_where_the_newer_copy_was_cut_before_them():
    save(inflated(log(exit_status="done", passed=True)), 1)
    cut = stretch(log(), 0, 4)
    cut.steps[3] = replace(cut.steps[3], result=None, outcome=Outcome.UNKNOWN, exit_code=None, seconds=None)
    save(cut, 2)
    run = loaded()
    assert (run.steps[3].result, run.exit_status, run.passed) == ("result 2 (misread)", "done", True)
    assert run.branch is None
    assert save(cut, 2) is KNOWN
    save(log(), 2)
    assert loaded() == log()


@pytest.mark.parametrize("shape", [numbered, lambda run: numbered(untimed(run))])
@pytest.mark.parametrize("mistake", [with_phantoms, lambda run: stretch(run, 0, 2)], ids=["more", "fewer"])
def test_no_step_is_lost_when_a_correction_shifts_keys_that_are_numbers(shape, mistake):
    steps, calls = joined(mistake(stretch(log(), 0, 3)), stretch(log(), 3))
    older = shape(replace(log(), steps=steps, calls=calls))
    save(older, 1)
    save(shape(stretch(log(), 0, 4)), 2)
    assert story(loaded()) == story(log())
    assert save(older, 1) is KNOWN
    save(shape(log()), 2)
    assert loaded() == shape(log())


def test_an_excerpt_corrects_its_own_steps_and_removes_no_others():
    save(inflated(log()), 1)
    save(replace(log(), steps=log().steps[1::4], calls=log().calls[::4]), 2, covers=None)
    assert [number for number, step in enumerate(loaded().steps) if step in log().steps] == [1, 5]
    assert (len(loaded().steps), len(loaded().calls)) == (7, 6)


@pytest.mark.parametrize("shape", [lambda run: run, untimed])
def test_a_pushed_addition_removes_nothing_until_the_rest_of_its_copy_is_there(shape):
    run = shape(log())
    of_all = {"covers": interval_of(times_in(run)), "size": size_of(run)}
    save(shape(with_phantoms(stretch(log(), 0, 5))), 1)
    save(stretch(run, 4), 2, **of_all)
    assert [step for step in loaded().steps if step.text != "Phantom"] == run.steps
    save(stretch(run, 0, 5), 2, **of_all)
    assert loaded() == run


def test_another_sources_reading_is_merged_whatever_its_version():
    save(log(), 2)
    save(replace(stretch(log(), 0, 2), passed=True), 1, reader="other")
    save(replace(log(), steps=log().steps[::2]), 3, reader="other")
    assert (loaded(), Run.objects.get().reader_version) == (log(passed=True), 2)


def test_a_newer_reading_that_changes_nothing_is_noted_and_not_analysed_again():
    save(log(), 1)
    before = Run.objects.get().revision
    assert save(log(), 2, redaction=3) is KNOWN
    row = Run.objects.get()
    assert (row.reader_version, row.redaction_version, row.revision) == (2, 3, before)
    assert save(all_wrong(log()), 1) is KNOWN


def fork_of(run):
    fork = RunBuilder("b", at=START + 60, global_keys=True).reply("Another way").run
    steps, calls = joined(run, fork)
    return replace(fork, steps=steps, calls=calls)


def counted():
    return dict(Run.objects.values_list("source_id", "output"))


@every_mistake
@pytest.mark.parametrize("order", [1, -1])
def test_history_that_a_fork_copied_counts_once_after_both_are_corrected(mistake, order):
    runs = [log(global_keys=True), fork_of(log())]
    for run in runs:
        save(mistake(run), 1)
    for run in runs[::order]:
        save(run, 2)
    assert counted() == {"a": 240, "b": 3}


def test_a_fork_whose_log_is_gone_does_not_keep_the_older_figures_in_use():
    save(all_wrong(log(global_keys=True)), 1)
    save(fork_of(all_wrong(log())), 1)
    save(log(global_keys=True), 2)
    assert counted() == {"a": 240, "b": 3}


def test_a_fork_counts_what_the_older_reader_gave_to_its_parent():
    save(replace(fork_of(log()), source_id="a"), 1)
    save(fork_of(log()), 2)
    save(log(global_keys=True), 2, covers=((START, START + 99),))
    assert counted() == {"a": 240, "b": 3}


# Each copy is the log up to some step, as one of three versions read it.
copies = st.lists(st.tuples(st.integers(1, 3), st.integers(2, 9)), min_size=2, max_size=5)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(copies, st.lists(st.sampled_from(MISTAKES), min_size=2, max_size=2), st.randoms())
def test_in_any_order_each_step_is_as_the_newest_reading_that_reached_it(copies, mistakes, random):
    def as_read(version, start, end):
        run = stretch(log(8), start, end)
        if version == 1:
            return mistakes[0](run)
        if version == 2:
            return mistakes[1](replace(run, calls=[replace(c, tokens=Tokens(input=2)) for c in run.calls]))
        return run

    newest = [max((version for version, end in copies if end > n), default=0) for n in range(9)]
    expected = joined(*(as_read(version, n, n + 1) for n, version in enumerate(newest) if version))
    with emptied():
        for version, end in random.sample(copies, len(copies)):
            save(as_read(version, 0, end), version)
        assert joined(loaded()) == expected
        assert {save(as_read(version, 0, end), version) for version, end in copies} == {KNOWN}
        row = Run.objects.get()
        assert (row.steps.count(), row.model_calls) == tuple(map(len, expected))
        assert row.reader_version == newest[0]
