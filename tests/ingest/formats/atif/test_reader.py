import json

import pytest
from pytest import approx

from ingest.formats import assemble, recognise
from ingest.formats.shared.trace_file import TraceFile
from ingest.trace import Author, Outcome, Tokens
from ingest.trace.limits import Unreadable
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.benchmark_samples import (
    SECRET,
    TASK,
    atif_step,
    cost,
    outline,
    runs_in,
    tokens,
    tools,
    write,
)
from tests.ingest.reading import read_runs


def test_a_response_split_over_steps_is_one_model_call(tmp_path):
    (run,) = runs_in(tmp_path, samples.atif())
    assert outline(run) == ["prompt", "thought", "reply", "Bash", "Bash"]
    assert [(call.tokens, call.recorded_cost) for call in run.calls] == [(Tokens(40, 60, output=10), 0.5)]


def test_what_the_converter_appended_to_a_result_is_cut_off(tmp_path):
    failed, listed = tools(runs_in(tmp_path, samples.atif())[0])
    assert (failed.result, failed.outcome, failed.exit_code) == (
        "Exit code 2\nno such file",
        Outcome.ERROR,
        2,
    )
    assert listed.result == "a.py"


def test_one_screen_for_several_commands_goes_to_the_last(tmp_path):
    raw = json.dumps({"commands": [{"keystrokes": "cd x\n"}, {"keystrokes": "ls\n"}]})
    task = atif_step("user", f"Rules.\nTask Description:\n{TASK}\n\nCurrent terminal state:\n$")
    typing = atif_step("agent", raw, results=[{"content": "New Terminal Output:\n\na.py"}])
    (run,) = runs_in(tmp_path, samples.atif(task, typing))
    assert (run.steps[0].text, [step.result for step in tools(run)]) == (TASK, [None, "a.py"])


def test_totals_are_shared_out_where_steps_have_none(tmp_path):
    steps = atif_step("user", TASK), atif_step("agent", "One."), atif_step("agent", "Two.")
    final = {"total_prompt_tokens": 99, "total_completion_tokens": 8, "total_cost_usd": 2}
    (run,) = runs_in(tmp_path, samples.atif(*steps, final_metrics=final))
    assert (tokens(run), cost(run), run.calls[0].estimated) == (107, approx(2), True)


def test_copied_context_and_totals_that_cover_earlier_files_are_left_out(tmp_path):
    steps = atif_step("agent", "Old.", is_copied_context=True), atif_step("agent", "New.")
    (run,) = runs_in(tmp_path, samples.atif(*steps, final_metrics={"total_prompt_tokens": 99}))
    assert ([step.text for step in run.steps], tokens(run)) == (["New."], 0)


def delegating(reference, **fields):
    step = atif_step("agent", "", ("Task", {}), results=[{"subagent_trajectory_ref": [reference]}])
    return samples.atif(atif_step("user", TASK), step, **fields)


def test_an_embedded_subagent_is_a_child_run(tmp_path):
    inner = [samples.atif(trajectory_id="helper")]
    parent, child = runs_in(tmp_path, delegating({"trajectory_id": "helper"}, subagent_trajectories=inner))
    assert (tools(parent)[0].child, child.parent_id) == (child.source_id, parent.source_id)
    assert child.steps[0].author is Author.AGENT


def test_a_subagent_in_the_next_file_is_a_child_run_though_the_session_is_shared(tmp_path):
    main = write(tmp_path, "trajectory.json", delegating({"trajectory_path": "/elsewhere/helper.json"}))
    parent, child = read_runs([main, write(tmp_path, "helper.json", samples.atif())])
    assert tools(parent)[0].child == child.source_id != child.parent_id == parent.source_id


def test_a_path_in_a_trace_is_not_followed(tmp_path):
    outside = write(tmp_path, "helper.json", samples.atif())
    (run,) = runs_in(tmp_path / "upload", delegating({"trajectory_path": str(outside)}))
    assert tools(run)[0].child.endswith("helper.json")  # the name that it gave, and not the id of that run


def test_a_result_grades_its_trial_also_when_the_files_never_meet_on_disk(tmp_path):
    members = {
        "job/dates__Ab3dEf9/agent/trajectory.json": samples.atif(),
        "result.json": samples.trial_result(),
    }
    files = [TraceFile(write(tmp_path, f"m{n}", members[name]), name) for n, name in enumerate(members)]
    pieces = [piece for file in files for piece in recognise(file).read(file)]
    run = assemble(pieces)
    assert len({piece.source_id for piece in pieces}) == 1
    assert (run.passed, run.exit_status, run.service) == (False, "AgentTimeoutError", "shell-bench")
    assert run.steps == runs_in(tmp_path, samples.atif())[0].steps
    assert SECRET not in repr(pieces)


def test_a_result_grades_a_trial_whose_folder_was_renamed(tmp_path):
    write(tmp_path, "result.json", samples.trial_result())
    assert runs_in(tmp_path, samples.atif(), name="agent/trajectory.json")[0].passed is False


def test_a_later_major_version_is_refused_by_name(tmp_path):
    with pytest.raises(Unreadable, match="version of ATIF"):
        runs_in(tmp_path, samples.atif(schema_version="ATIF-v2.0"))
