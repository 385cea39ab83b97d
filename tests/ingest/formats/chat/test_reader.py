import pytest

from ingest.trace import Author, Outcome, Tokens
from ingest.trace.limits import Unreadable
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.benchmark_samples import (
    TASK,
    answer,
    calling,
    cost,
    outline,
    runs_in,
    tokens,
    tools,
    user,
)


def test_plain_messages_keep_usage_times_and_error_flags(tmp_path):
    (run,) = runs_in(tmp_path, samples.chat())
    (step,) = tools(run)
    assert (run.agent, run.service, outline(run)) == ("helpdesk", "billing", ["prompt", "lookup", "reply"])
    assert (step.arguments, step.result, step.outcome, step.seconds) == (
        {"id": 7},
        "no such row",
        Outcome.ERROR,
        3,
    )
    assert [call.tokens for call in run.calls] == [Tokens(input=40, cache_read=60, output=10), None]


def test_what_bare_messages_do_not_say_stays_unknown(tmp_path):
    (run,) = runs_in(tmp_path, [user(TASK), calling("a", arguments="{oops"), answer("a", "Error?")])
    assert (tools(run)[0].outcome, tools(run)[0].arguments) == (Outcome.UNKNOWN, "{oops")
    assert (run.calls[0].tokens, run.calls[0].model, run.calls[0].at, run.passed) == (None,) * 4


def test_a_reused_call_id_is_answered_at_its_latest_use(tmp_path):
    (run,) = runs_in(tmp_path, [user(TASK), calling("a"), calling("a"), answer("a", "second")])
    assert [step.result for step in tools(run)] == [None, "second"]


def test_a_conversation_that_grew_keeps_its_id(tmp_path):
    early = samples.chat()
    del early["messages"][3:]
    assert runs_in(tmp_path, early)[0].source_id == runs_in(tmp_path, samples.chat())[0].source_id


def test_a_log_of_one_message_a_line_is_split_by_session(tmp_path):
    lines = [{**message, "session_id": name} for message in samples.chat()["messages"] for name in "ab"]
    first, second = runs_in(tmp_path, *lines)
    assert first.source_id != second.source_id
    assert outline(first) == outline(second) == ["prompt", "lookup", "reply"]


def test_rollouts_that_are_alike_to_the_letter_stay_apart(tmp_path):
    assert len({run.source_id for run in runs_in(tmp_path, *[samples.gym()] * 3)}) == 3


def test_a_rollout_keeps_its_batch_and_reward_and_shares_out_its_usage(tmp_path):
    (run,) = runs_in(tmp_path, samples.gym())
    assert (run.batch, run.passed, run.service) == (4, True, "NeMo Gym")
    assert outline(run) == ["prompt", "thought", "lookup", "reply"]
    assert (tokens(run), [call.estimated for call in run.calls]) == (101, [True, True])


def test_two_strings_are_a_rollout_only_with_a_step_and_a_reward(tmp_path):
    (run,) = runs_in(tmp_path, {"input": "2+2?", "output": "4", "score": 1, "step": 0})
    assert (outline(run), run.batch, run.passed) == (["prompt", "reply"], 0, True)
    with pytest.raises(Unreadable):
        runs_in(tmp_path, {"input": "2+2?", "output": "4"})


@pytest.mark.parametrize(
    "turns",
    [
        [
            {"role": "assistant", "function_call": {"name": "lookup", "arguments": '{"id": 7}'}},
            {"role": "function", "content": "found"},
        ],
        [
            {"from": "function_call", "value": '{"name": "lookup", "arguments": {"id": 7}}'},
            {"from": "observation", "value": "found"},
        ],
    ],
)
def test_older_spellings_of_a_call_are_read(tmp_path, turns):
    (step,) = tools(runs_in(tmp_path, {"conversations": [user(TASK), *turns]})[0])
    assert (step.tool, step.arguments, step.result) == ("lookup", {"id": 7}, "found")


@pytest.mark.parametrize(("then", "ran"), [("OBSERVATION: a.py", ["a.py"]), ("Thanks!", [])])
def test_a_fenced_command_is_a_call_only_if_output_follows(tmp_path, then, ran):
    (run,) = runs_in(tmp_path, [user(TASK), {"role": "assistant", "content": "```bash\nls\n```"}, user(then)])
    assert [step.result for step in tools(run)] == ran


def test_requests_that_repeat_the_conversation_fold_into_one_run(tmp_path):
    (run,) = runs_in(tmp_path, samples.request_log())
    assert (outline(run), tools(run)[0].outcome) == (["prompt", "lookup", "reply"], Outcome.ERROR)
    assert (tokens(run, "input"), tokens(run, "cache_read")) == (10, 100)


def test_tau_bench_takes_errors_from_text_and_the_model_from_the_name(tmp_path):
    (run,) = runs_in(tmp_path, samples.tau(), name="gpt-4o-airline.json")
    assert (run.service, run.passed, run.exit_status) == ("tau-bench rail", False, "no_reward_info")
    assert (tools(run)[0].outcome, run.calls[0].model) == (Outcome.ERROR, "gpt-4o")
    assert run.steps[-1].author is Author.HARNESS


def test_tau2_leaves_out_what_the_simulated_customer_did_and_cost(tmp_path):
    (run,) = runs_in(tmp_path, samples.tau2())
    assert (outline(run), cost(run), tokens(run)) == (["prompt", "agent_tool"], 0.25, 44)
    assert (run.source_id, run.exit_status, run.passed) == ("sim-1", "max_steps", False)


def test_a_tau2_simulation_in_its_own_file_is_the_same_run(tmp_path):
    (run,) = runs_in(tmp_path, samples.tau2()["simulations"][0])
    assert (run.source_id, outline(run)) == ("sim-1", ["prompt", "agent_tool"])


def test_attempts_in_separate_files_that_share_a_task_s_name_stay_apart(tmp_path):
    attempts = ({"id": "acme__calendar-dates-1234", "messages": [user(TASK), calling("a", n)]} for n in "xy")
    assert len({runs_in(tmp_path, attempt)[0].source_id for attempt in attempts}) == 2
