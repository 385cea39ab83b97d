import pytest
from pytest import approx

from ingest.formats import assemble, recognise
from ingest.formats.shared.trace_file import TraceFile
from ingest.trace import Author, Outcome
from ingest.trace.limits import Unreadable
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.benchmark_samples import SECRET, TASK, cost, outline, runs_in, tokens, tools, write
from tests.ingest.reading import read_runs

STEPS = ["prompt", "reply", "run", "edit", "reply", "prompt", "thought", "reply"]


def saved(folder):
    events = [
        write(folder, f"events/event-{n:05d}-{e['id']}.json", e) for n, e in enumerate(samples.sdk_events())
    ]
    return [write(folder, "base_state.json", samples.sdk_state()), *events]


def test_classic_events_become_steps_without_the_harness_arguments(tmp_path):
    (run,) = runs_in(tmp_path, samples.classic_events())
    assert (outline(run), run.steps[0].text, run.exit_status, run.cwd) == (STEPS, TASK, "finish", "/repo")
    assert [step.outcome for step in tools(run)] == [Outcome.ERROR, Outcome.ERROR]
    assert (tools(run)[0].arguments, run.steps[5].author) == ({"command": "pytest"}, Author.HARNESS)


def test_usage_copied_onto_sibling_calls_counts_once(tmp_path):
    (run,) = runs_in(tmp_path, samples.classic_events())
    assert (len(run.calls), tokens(run)) == (4, 330)


def test_the_wrapper_s_accounts_come_first_and_cover_replies_with_no_call(tmp_path):
    (run,) = runs_in(tmp_path, samples.classic_output())
    assert [(call.key, call.tokens.total, call.recorded_cost) for call in run.calls] == [
        (f"r{n}", 220, 0.25) for n in range(1, 5)
    ]
    assert (run.repository, run.passed, run.calls[0].model) == ("acme/dates", True, "m")


def test_running_totals_are_not_added_up(tmp_path):
    events = samples.classic_events()
    events[2]["llm_metrics"], events[10]["llm_metrics"] = {"accumulated_cost": 1}, {"accumulated_cost": 3}
    assert cost(runs_in(tmp_path, events)[0]) == approx(3)


def test_a_history_of_pairs_is_flattened_and_the_error_is_the_ending(tmp_path):
    events = samples.classic_events()
    history = [events[n : n + 2] for n in range(0, len(events), 2)]
    (run,) = runs_in(
        tmp_path, {**samples.classic_output(), "history": history, "error": "Stuck: in a loop\n  at"}
    )
    assert (outline(run), run.exit_status) == (STEPS, "Stuck: in a loop")


def test_the_resolver_s_flat_events_pair_by_order(tmp_path):
    history = [
        {"action": "message", "content": f"Fix it.\n# Problem Statement\n{TASK}\n\nIMPORTANT: alone."},
        {"action": "run", "command": "pytest"},
        {"observation": "run", "content": "1 failed", "exit_code": 1},
    ]
    issue = {"owner": "acme", "repo": "dates"}
    (run,) = runs_in(tmp_path, {"issue": issue, "instruction": "", "history": history, "success": False})
    assert (run.steps[0].text, tools(run)[0].exit_code, run.passed, run.repository) == (
        TASK,
        1,
        False,
        "acme/dates",
    )


def test_reruns_differ_and_a_growing_run_does_not(tmp_path):
    lists = (
        samples.classic_events()[:3],
        samples.classic_events(),
        samples.classic_events("2026-03-02T10:00:00"),
    )
    before, after, rerun = (run.source_id for run in runs_in(tmp_path, *lists))
    assert before == after != rerun


def test_a_saved_conversation_is_one_run_in_any_order(tmp_path):
    paths = saved(tmp_path / "renamed")
    (run,) = read_runs(paths)
    assert read_runs(paths[::-1]) == [run]
    assert (outline(run), run.exit_status) == (["prompt", "terminal", "compaction", "terminal"], "stuck")
    assert [step.outcome for step in tools(run)] == [Outcome.ERROR, Outcome.DECLINED]
    assert ([call.key for call in run.calls], cost(run)) == (["r1", "s1", "r2"], 0.75)


def test_a_saved_conversation_keeps_its_id_when_its_folder_is_renamed(tmp_path):
    own = samples.sdk_state()["id"].replace("-", "")
    assert [run.source_id for name in (own, "copy") for run in read_runs(saved(tmp_path / name))] == [
        own,
        own,
    ]


def test_the_pieces_of_a_saved_conversation_hold_no_settings(tmp_path):
    files = [TraceFile(path, path.as_posix()) for path in saved(tmp_path)]
    pieces = [piece for file in files for piece in recognise(file).read(file)]
    assert len(pieces) == len(files)
    assert SECRET not in repr(pieces)
    assert assemble(pieces[:1]) is None


def test_a_classic_session_sorts_by_number_and_its_cache_adds_nothing(tmp_path):
    events = samples.classic_events()
    paths = [write(tmp_path, f"events/{event['id']}.json", event) for event in events]
    (run,) = read_runs([*sorted(paths), write(tmp_path, "event_cache/0-25.json", events)])
    assert outline(run) == STEPS


def test_an_event_uploaded_without_its_folder_is_refused(tmp_path):
    file = TraceFile(write(tmp_path, "upload", samples.sdk_events()[1]), "event-00001-e-1.json")
    with pytest.raises(Unreadable, match="whole folder"):
        list(recognise(file).read(file))
