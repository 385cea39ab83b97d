import json

from ingest.trace import Tokens
from ingest.trace.images import image_mark
from tests.ingest.formats.benchmark_samples import TASK, atif, atif_step, authors, picture, runs_in, tools


def run_of(folder, *steps, **fields):
    (run,) = runs_in(folder, atif(atif_step("user", TASK), *steps, **fields))
    return run


def test_nudges_are_the_harness_s_and_an_empty_reply_is_a_call(tmp_path):
    steps = [
        atif_step("agent", "", llm_call_count=1),
        atif_step("user", "Your last response did not include a function call."),
        atif_step("agent", "Done."),
        atif_step("user", "Please continue with the fence."),
    ]
    run = run_of(tmp_path, *steps)
    assert (authors(run), len(run.calls)) == (["person", "harness", "person"], 2)


def test_the_provider_s_own_usage_is_read_from_the_extras(tmp_path):
    iterations = [{"type": "compaction", "input_tokens": 900}]
    extra = {"speed": "fast", "server_tool_use": {"web_search_requests": 2}, "iterations": iterations}
    side, call = run_of(
        tmp_path, atif_step("agent", "Done.", metrics={"prompt_tokens": 9, "extra": extra})
    ).calls
    assert (side.tokens, call.tier, call.searches) == (Tokens(900), "fast", 2)


def test_opencode_s_reasoning_and_cache_writes_lie_beside_its_counts(tmp_path):
    extra = {"reasoning_tokens": 4, "cache_write_tokens": 30}
    step = atif_step(
        "agent", "Done.", metrics={"prompt_tokens": 100, "completion_tokens": 10, "extra": extra}
    )
    assert [run_of(tmp_path, step, agent={"name": name}).calls[0].tokens for name in ("opencode", "pi")] == [
        Tokens(100, 0, 30, 0, 14),
        Tokens(70, 0, 30, 0, 10),
    ]


def test_a_subagent_whose_file_is_absent_is_still_named(tmp_path):
    result = {
        "content": "Done.",
        "subagent_trajectory_ref": [{"session_id": "helper", "trajectory_path": "gone.json"}],
    }
    assert (
        tools(run_of(tmp_path, atif_step("agent", "", ("Task", {}), results=[result])))[0].child == "helper"
    )


def test_an_image_that_a_converter_wrote_as_text_leaves_a_mark(tmp_path):
    result = {"content": json.dumps({"data": picture(1)})}
    (step,) = tools(run_of(tmp_path, atif_step("agent", "", ("Read", {}), results=[result])))
    assert step.result == json.dumps({"data": image_mark(picture(1))})


def test_a_step_that_sums_up_several_model_calls_counts_as_that_many(tmp_path):
    used = {"prompt_tokens": 301, "completion_tokens": 30, "cost_usd": 0.75}
    (run,) = runs_in(tmp_path, atif(atif_step("agent", "Done.", metrics=used, llm_call_count=3)))
    assert [(call.tokens.input, call.recorded_cost, call.aside) for call in run.calls] == [
        (100, 0.25, True),
        (100, 0.25, True),
        (101, 0.25, False),
    ]
    assert run.steps[0].call == run.calls[-1].key
