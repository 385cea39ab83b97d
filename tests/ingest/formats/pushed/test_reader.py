import pytest

from ingest import store
from ingest.formats.pushed import records as pushed
from ingest.imports import intake
from ingest.models import ModelCall, Run
from ingest.sources.walk import file_at
from insights import pipeline
from tests.logs import json_lines

pytestmark = pytest.mark.django_db


@pytest.fixture
def receive(tmp_path):
    def read(*records, version=pushed.VERSION):
        path = tmp_path / "push.jsonl"
        path.write_text(json_lines([{"wheelspin_push": version}, *records]))
        account = intake.read(file_at(path, "uploads"), None, False, pipeline.analyse)
        pipeline.settle()
        return account

    return read


def record(source_id="one", step=(), call=(), **fields):
    run = {
        "agent": "claude-code",
        "source_id": source_id,
        "steps": [{"key": "s", "kind": "reply", "text": "Done.", "call": "c", **dict(step)}],
        "calls": [{"key": "c", "model": "claude-sonnet-4-5", "tokens": {"input": 5}, **dict(call)}],
    }
    return {"file": f"~/logs/{source_id}.jsonl", "folder": "logs", "run": run | fields}


def test_a_run_keeps_the_file_and_folder_that_it_was_read_in(receive):
    receive(record("one"), record("two") | {"folder": "other"})
    assert set(Run.objects.values_list("file", "project__name")) == {
        ("~/logs/one.jsonl", "logs"),
        ("~/logs/two.jsonl", "other"),
    }


def test_a_newer_version_is_refused(receive):
    account = receive(record(), version=pushed.VERSION + 1)
    assert "upgrade the server" in account.reason
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    "bad",
    [
        record("bad", steps="many"),
        record("bad", step={"kind": "dance"}),
        record("bad", step={"at": 10**400}),
        record("bad", call={"tokens": {"input": "5"}}),
        record(""),
        {"file": 1},
        {"file": "f", "folder": "g"},
        {"file": "f", "folder": "g", "piece": {"format": "pi", "source_id": "a", "key": "k", "data": {}}},
    ],
)
def test_a_record_of_the_wrong_shape_costs_only_itself_and_is_counted(receive, bad):
    account = receive(bad, record(call={"at": 1.7e9}, step={"at": 1.7e9}))
    assert (account.runs, sum(account.notes.values())) == (1, 1)


@pytest.mark.parametrize("number", [-1, 10**30, 1e308, float("nan"), float("inf")])
def test_an_impossible_figure_counts_as_unknown(receive, number):
    whole = number if isinstance(number, int) else 10**19
    step = {"at": number, "seconds": number, "exit_code": whole}
    call = {"at": number, "recorded_cost": number, "tokens": {"input": whole, "output": 7}}
    assert receive(record(step=step, call=call, batch=whole)).result == "read"
    assert list(ModelCall.objects.values_list("at", "recorded_cost", "input", "output")) == [
        (None, None, 0, 7)
    ]


def test_additions_and_names_are_kept_within_bounds(receive):
    added = [{"sort": "injected", "name": f"{n}{'x' * 999}", "tokens": n * 10**30 - 1} for n in range(999)]
    call = {"added": added, "branch": "b" * 9999, "skill": "ship", "pull_request": "p" * 9999}
    receive(record(call=call, step={"server": "s" * 9999, "cleared": ["s"] * 20_000}, role="r" * 9999))
    run = store.load(Run.objects.get()).run
    [call], [step] = run.calls, run.steps
    assert (call.branch, call.skill, call.pull_request, run.role, step.server) == (None, "ship", *[None] * 3)
    assert (len(call.added), len(step.cleared)) == (100, 10_000)
    assert {(len(each.name), each.tokens) for each in call.added} == {(80, 0)}


@pytest.mark.parametrize("data", ["nonsense", record(call={"at": 1e300})["run"]])
def test_a_bad_piece_does_not_hold_up_other_runs(receive, data):
    piece = {"format": "atif", "source_id": "trial", "key": "run", "data": data}
    receive({"file": "f", "folder": "g", "piece": piece}, record("good"))
    assert Run.objects.filter(source_id="good", analysis__isnull=False).exists()
