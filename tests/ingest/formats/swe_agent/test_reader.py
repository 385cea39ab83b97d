from pytest import approx

from ingest.trace import Outcome
from ingest.trace.images import image_mark
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.benchmark_samples import TASK, cost, outline, runs_in, tokens, tools, user


def test_commands_are_steps_and_a_forced_stop_is_not_a_model_call(tmp_path):
    (run,) = runs_in(tmp_path, samples.swe_agent())
    assert outline(run) == ["prompt", "reply", "str_replace_editor", "reply", "prompt", "bash"]
    assert [step.outcome for step in tools(run)] == [Outcome.OK, Outcome.ERROR]
    assert (len(run.calls), run.exit_status) == (3, "submitted (exit_cost)")
    assert (run.steps[0].text, run.repository, run.cwd) == (TASK, "acme/dates", "/repo")


def test_the_totals_are_shared_out_and_later_calls_get_more_input(tmp_path):
    (run,) = runs_in(tmp_path, samples.swe_agent())
    assert (tokens(run, "input"), tokens(run, "output"), cost(run)) == (1001, 70, approx(0.5))
    assert all(call.estimated for call in run.calls)
    assert run.calls[0].tokens.input < run.calls[-1].tokens.input


def test_an_old_file_skips_its_demonstration_and_takes_the_model_from_its_folder(tmp_path):
    old = samples.swe_agent()
    del old["replay_config"]
    old["history"] = [
        {**user("An example."), "is_demo": True},
        user(f"Hi.\nISSUE:\n{TASK}\n\nINSTRUCTIONS:\nGo."),
    ]
    (run,) = runs_in(tmp_path, old, name="gpt4__lite__default__t-0.00/acme__dates-12.traj")
    assert (run.steps[0].text, run.calls[0].model, run.repository) == (TASK, "gpt4", "acme/dates")


def test_attempts_differ_and_a_growing_run_does_not(tmp_path):
    early = samples.swe_agent()
    del early["trajectory"][1:]
    attempts = {"attempts": [early, samples.swe_agent(), samples.swe_agent(seconds=0.2)]}
    before, after, retry = (run.source_id for run in runs_in(tmp_path, attempts))
    assert before == after != retry


def test_a_reply_with_no_command_is_answered_by_the_harness(tmp_path):
    record = samples.swe_agent()
    record["trajectory"][2]["query"] = [user(TASK), user("Give one command.")]
    (run,) = runs_in(tmp_path, record)
    assert (run.steps[4].text, samples.authors(run)) == ("Give one command.", ["person", "harness"])
    assert run.steps[5].key == "s4"


def test_an_image_that_the_model_is_shown_leaves_a_mark(tmp_path):
    record = samples.swe_agent()
    record["trajectory"][0]["observation"] = f"![a](data:image/png;base64,{samples.picture(1)})"
    assert tools(runs_in(tmp_path, record)[0])[0].result == f"![a]({image_mark(samples.picture(1))})"
