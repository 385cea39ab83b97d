import copy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from ingest import store
from ingest.models import ErasedRun, ModelCall, Run, SearchEntry, Step, StepPack
from ingest.store.rows import Rows
from ingest.trace import Outcome
from tests.builder import RunBuilder
from tests.ingest.planted_secrets import planted
from tests.stored import emptied

pytestmark = pytest.mark.django_db
on_one_database = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)


def save(run, person=None):
    return store.save(copy.deepcopy(run), store.Origin("log.jsonl", "folder", person))


def loaded(source_id="a", person=None):
    return store.load(Run.objects.get(source_id=source_id, person=person)).run


def long_run(steps, source_id="a", **fields):
    builder = RunBuilder(source_id, **fields).prompt("Tidy the imports")
    for number in range(steps):
        builder.bash(f"ruff check part{number}", f"result {number}")
    return builder.run


def beginning(run, steps):
    return replace(run, steps=run.steps[: steps + 1], calls=run.calls[:steps])


def test_a_run_comes_back_as_it_was_saved():
    run = long_run(250, title="Imports", branch="main", passed=False, batch=0)
    save(run)
    assert loaded() == run
    row = Run.objects.get()
    assert (row.tool_calls, row.model_calls, row.project.name, row.opening) == (
        250,
        250,
        "shop",
        "Tidy the imports",
    )
    assert store.load_steps(row.id, [7, 230, 999]) == {7: run.steps[7], 230: run.steps[230]}


def test_the_same_run_again_or_a_shorter_copy_changes_nothing():
    run = long_run(5)
    save(run)
    assert save(run) is store.Result.KNOWN
    assert save(beginning(run, 2)) is store.Result.KNOWN
    assert loaded() == run


def test_a_longer_copy_leaves_the_unchanged_beginning_alone():
    run = long_run(250)
    save(beginning(run, 240))
    first_rows = list(Step.objects.filter(number__lt=200).order_by("number").values_list("id", flat=True))
    save(run)
    assert loaded() == run
    assert list(Step.objects.order_by("number").values_list("id", flat=True))[:200] == first_rows


def test_a_result_is_added_when_it_arrives_and_kept_when_the_agent_prunes_it():
    run = long_run(2)
    waiting = replace(
        run, steps=[*run.steps[:2], replace(run.steps[2], result=None, outcome=Outcome.UNKNOWN)]
    )
    for copied in (waiting, run, waiting):
        save(copied)
    assert loaded() == run


@on_one_database
@given(st.permutations([(0, 4), (3, 9), (8, 12), (10, 14), (0, 1)]))
def test_stretches_of_a_run_make_the_whole_in_any_order(stretches):
    run = long_run(13)
    with emptied():
        for start, stop in stretches:
            steps = run.steps[start:stop]
            save(replace(run, steps=steps, calls=[c for c in run.calls if c.key in {s.call for s in steps}]))
        assert loaded() == run


@on_one_database
@given(st.permutations(range(3)))
def test_history_that_forks_copied_counts_once_in_any_order(order):
    whole = long_run(9, global_keys=True)
    runs = [
        replace(beginning(whole, steps), source_id=name) for name, steps in (("a", 3), ("b", 6), ("c", 9))
    ]
    with emptied():
        for number in order:
            save(runs[number])
        assert (
            list(Run.objects.order_by("source_id").values_list("model_calls", "tool_calls")) == [(3, 3)] * 3
        )
        assert loaded("c") == runs[2]


def test_runs_whose_keys_are_their_own_share_nothing():
    run = long_run(3)
    save(run)
    save(replace(run, source_id="b"))
    assert [row.model_calls for row in Run.objects.all()] == [3, 3]


def test_another_person_cannot_change_or_take_a_run_by_reusing_its_id(django_user_model):
    first, second = (django_user_model.objects.create(username=name).id for name in ("first", "second"))
    run = long_run(3, global_keys=True)
    save(run, first)
    save(replace(long_run(5, global_keys=True, at=1e9), title="Taken"), second)
    assert loaded(person=first) == run
    assert Run.objects.get(person=first).model_calls == 3


def test_a_deleted_run_stays_out():
    ErasedRun.objects.create(key=store.key_of("test-agent", "a"))
    assert save(long_run(1)) is store.Result.ERASED
    assert not Run.objects.exists()


def test_a_fault_midway_leaves_no_half_run(monkeypatch):
    write = Rows.write

    def failing(self, run_id):
        write(self, run_id)
        raise MemoryError

    monkeypatch.setattr(Rows, "write", failing)
    with pytest.raises(MemoryError):
        save(long_run(3))
    assert [model.objects.count() for model in (Run, Step, ModelCall, StepPack)] == [0, 0, 0, 0]


def test_secrets_and_unstorable_characters_are_gone_before_anything_is_written():
    builder = RunBuilder("a", title="half \ud83d an emoji and a \x00")
    for text, _ in planted().values():
        builder.prompt(text).bash(f"echo {text}", text, exit_code=1)
    save(builder.run)
    stored = repr(
        [loaded(), *Run.objects.values(), *Step.objects.values(), *SearchEntry.objects.values("id", "terms")]
    ).lower()
    assert [kind for kind, (_, secret) in planted().items() if secret.lower() in stored] == []
