from pytest import approx

from ingest.trace import Outcome
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.benchmark_samples import TASK, runs_in, tokens, tools


def test_fenced_commands_become_steps_and_the_template_is_cut_off(tmp_path):
    (run,) = runs_in(tmp_path, samples.mini_1())
    step = tools(run)[0]
    assert (run.steps[0].text, run.repository, run.exit_status) == (TASK, "acme/dates", "Submitted")
    assert (step.arguments, step.result, step.exit_code) == ({"command": "pytest"}, "1 failed\n", 1)
    assert tools(run)[-1].result is None


def test_a_reply_with_two_commands_runs_neither_and_is_a_failed_step(tmp_path):
    (run,) = runs_in(tmp_path, samples.mini_1())
    assert [step.tool for step in tools(run)] == ["bash", "format_error", "bash", "bash"]
    assert (tools(run)[1].outcome, tools(run)[1].call) == (Outcome.ERROR, run.calls[1].key)
    assert tools(run)[2].outcome is Outcome.DECLINED


def test_a_cost_for_the_whole_run_is_shared_out(tmp_path):
    (run,) = runs_in(tmp_path, samples.mini_1())
    assert [(call.recorded_cost, call.estimated) for call in run.calls] == [(approx(0.1), True)] * 3


def test_version_2_is_read_from_its_extras(tmp_path):
    (run,) = runs_in(tmp_path, samples.mini_2())
    assert [step.outcome for step in tools(run)] == [Outcome.OK, Outcome.ERROR, Outcome.ERROR]
    assert (tools(run)[0].seconds, tokens(run)) == (2, 110)
    assert [(call.recorded_cost, call.estimated) for call in run.calls] == [(0.1, False), (0.2, False)]


def test_reruns_differ_and_a_growing_run_does_not(tmp_path):
    early = samples.mini_1()
    del early["messages"][3:], early["info"]["exit_status"]
    before, after, rerun = (
        run.source_id for run in runs_in(tmp_path, early, samples.mini_1(), samples.mini_1("b"))
    )
    assert before == after != rerun


def test_a_forks_own_action_keeps_its_name_and_arguments(tmp_path):
    record = samples.mini_2()
    record["messages"][2]["extra"]["actions"][0] = {"tool": "look", "args": {"n": 1}, "tool_call_id": "a"}
    step = tools(runs_in(tmp_path, record)[0])[0]
    assert (step.tool, step.arguments, step.result) == ("look", {"n": 1}, "a.py")


def test_output_is_taken_out_of_the_stock_template_s_json(tmp_path):
    record = samples.mini_1()
    record["messages"][3]["content"] = '{"returncode": 2, "output": "a\\nb"}'
    step = tools(runs_in(tmp_path, record)[0])[0]
    assert (step.result, step.exit_code) == ("a\nb", 2)


def test_a_malformed_reply_that_only_the_complaint_holds_is_a_call_and_no_prompt(tmp_path):
    record = samples.mini_2()
    extra = {"interrupt_type": "FormatError", "model_response": "I wonder."}
    record["messages"][2:] = [{"role": "user", "content": "One command, please.", "extra": extra}]
    (run,) = runs_in(tmp_path, record)
    assert (len(run.calls), samples.authors(run)) == (1, ["person"])
    assert tools(run)[0].arguments == {"reply": "I wonder."}


def test_a_command_that_was_not_run_did_not_fail(tmp_path):
    record = samples.mini_2()
    record["messages"][4]["extra"]["exception_info"] = "action was not executed"
    step = tools(runs_in(tmp_path, record)[0])[1]
    assert (step.outcome, step.exit_code) == (Outcome.DECLINED, None)
