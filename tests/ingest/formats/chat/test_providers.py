import json

import pytest

from ingest.trace import Tokens
from ingest.trace.images import image_mark
from tests.ingest.formats.benchmark_samples import (
    TASK,
    answer,
    authors,
    calling,
    outline,
    picture,
    runs_in,
    tools,
    user,
)

USAGE = {"input_tokens": 100, "output_tokens": 10}


def reply(content="Done.", **fields):
    return {"role": "assistant", "content": content, **fields}


def run_of(folder, *messages, **fields):
    (run,) = runs_in(folder, {"messages": [user(TASK), *messages], **fields})
    return run


def test_a_reply_s_tier_searches_and_provider_are_read(tmp_path):
    billed = USAGE | {"speed": "fast", "server_tool_use": {"web_search_requests": 3}}
    run = run_of(
        tmp_path,
        reply(usage=billed),
        reply(usage=USAGE, service_tier="flex", provider="Azure"),
        provider="ollama",
    )
    assert [(call.tier, call.searches, call.provider) for call in run.calls] == [
        ("fast", 3, "ollama"),
        ("flex", 0, "azure"),
    ]


def test_the_searches_of_a_whole_run_count_once(tmp_path):
    usage = USAGE | {"service_tier": "batch", "server_tool_use": {"web_search_requests": 4}}
    run = run_of(tmp_path, reply(), user("More."), reply(), usage=usage)
    assert [(call.tier, call.searches) for call in run.calls] == [("batch", 0), ("batch", 4)]


def test_hosted_searches_are_counted_from_a_response_s_items(tmp_path):
    items = [
        {"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page", "search")
    ]
    exchange = {
        "request": {"input": TASK},
        "response": {"output": items, "usage": USAGE, "service_tier": "priority"},
    }
    (call,) = runs_in(tmp_path, exchange)[0].calls
    assert (call.searches, call.tier) == (2, "priority")


def test_a_compaction_is_a_step_and_a_call_aside_that_moves_no_key(tmp_path):
    usage = USAGE | {"iterations": [{"type": "compaction", "input_tokens": 900}]}
    content = [{"type": "compaction", "content": "So far."}, {"type": "text", "text": "Done."}]
    run = run_of(tmp_path, reply(content, usage=usage), user("More."), reply())
    assert outline(run) == ["prompt", "compaction", "reply", "prompt", "reply"]
    assert [(call.key, call.aside) for call in run.calls] == [("c0:0", True), ("c0", False), ("c1", False)]
    assert run.steps[2].call == "c0"


def test_a_message_may_carry_gemini_s_usage(tmp_path):
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 30, "thoughtsTokenCount": 5}
    assert run_of(tmp_path, reply(usageMetadata=usage)).calls[0].tokens == Tokens(100, output=35)


def gemini(parts, **candidate):
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 6, "thoughtsTokenCount": 4}
    candidates = [{"content": {"role": "model", "parts": parts}, **candidate}]
    return {"candidates": candidates, "usageMetadata": usage, "modelVersion": "gemini-3-pro"}


def gemini_log():
    asked, use = (
        {"role": "user", "parts": [{"text": TASK}]},
        [{"functionCall": {"name": "look", "args": {"n": 1}}}],
    )
    seen = {"role": "user", "parts": [{"functionResponse": {"name": "look", "response": {"text": "A gate"}}}]}
    stream = "".join(f"data: {json.dumps(gemini([{'text': text}]))}\n\n" for text in ("Do", "ne."))
    return [
        {"request": {"contents": [asked]}, "response": gemini(use)},
        {"request": {"contents": [asked, {"role": "model", "parts": use}, seen]}, "response": stream},
    ]


def bedrock_log():
    def exchange(messages, message):
        response = {"output": {"message": message}, "usage": {"inputTokens": 100, "outputTokens": 10}}
        return {"request": {"modelId": "m", "messages": messages}, "response": response}

    asked, use = (
        user([{"text": TASK}]),
        reply([{"toolUse": {"toolUseId": "a", "name": "look", "input": {"n": 1}}}]),
    )
    seen = user([{"toolResult": {"toolUseId": "a", "content": [{"text": "A gate"}]}}])
    return [exchange([asked], use), exchange([asked, use, seen], reply([{"text": "Done."}]))]


@pytest.mark.parametrize("log", [gemini_log(), bedrock_log()])
def test_requests_to_gemini_and_bedrock_join_into_a_run(tmp_path, log):
    (run,) = runs_in(tmp_path, *log)
    assert (outline(run), run.steps[1].arguments, run.steps[2].text) == (
        ["prompt", "look", "reply"],
        {"n": 1},
        "Done.",
    )
    assert "A gate" in run.steps[1].result
    assert [call.tokens for call in run.calls if call.model] == [Tokens(100, output=10)] * 2


@pytest.mark.parametrize(("model", "searches"), [("gemini-3-pro", 2), ("gemini-2.5-pro", 1)])
def test_gemini_s_searches_count_as_they_are_billed(tmp_path, model, searches):
    response = gemini([{"text": "Done."}], groundingMetadata={"webSearchQueries": ["a", "b", "a", ""]})
    (run,) = runs_in(
        tmp_path, {"request": {"contents": TASK}, "response": response | {"modelVersion": model}}
    )
    assert run.calls[0].searches == searches


def test_ollama_s_own_response_names_it(tmp_path):
    response = {"model": "m", "message": reply(), "prompt_eval_count": 9, "eval_count": 2}
    (call,) = runs_in(tmp_path, {"request": {"messages": [user(TASK)]}, "response": response})[0].calls
    assert (call.provider, call.tokens) == ("ollama", Tokens(9, output=2))


def test_a_relay_s_one_id_merges_neither_calls_nor_runs(tmp_path):
    def exchange(*messages):
        return {"request": {"messages": messages}, "response": reply(id="msg_0123456789abcdef", usage=USAGE)}

    log = [
        exchange(user(task), *[reply(), user("More.")] * n) for n in range(3) for task in ("Mend.", "Paint.")
    ]
    runs = runs_in(tmp_path, *log)
    assert ([len(run.calls) for run in runs], len({run.source_id for run in runs})) == ([3, 3], 2)


def test_nudges_are_the_harness_s_and_a_person_may_repeat_themselves(tmp_path):
    stock = user("Your last output did not use any tool calls!")
    run = run_of(tmp_path, reply(), stock, *[reply(), user("Go on.")] * 2, reply(""), user("Go on."))
    assert authors(run) == ["person", "harness", "person", "person", "harness"]


@pytest.mark.parametrize(
    "shown",
    [
        lambda data: [{"type": "image", "source": {"type": "base64", "data": data}}],
        lambda data: {"type": "computer_screenshot", "image_url": f"data:image/png;base64,{data}"},
        lambda data: f"data:image/png;base64,{data}",
    ],
)
def test_different_images_are_different_results(tmp_path, shown):
    run = run_of(tmp_path, *(each for n in (1, 2) for each in (calling("a"), answer("a", shown(picture(n))))))
    assert [step.result for step in tools(run)] == [image_mark(picture(1)), image_mark(picture(2))]


def test_a_response_is_one_call_whatever_items_it_holds(tmp_path):
    output = [
        {"type": "mcp_list_tools", "id": "l", "tools": []},
        {"type": "shell_call", "id": "s", "call_id": "a", "action": {"commands": ["ls"]}},
        {"type": "shell_call_output", "id": "o", "call_id": "a", "output": [{"stdout": "a.py"}]},
        reply(type="message"),
    ]
    (run,) = runs_in(
        tmp_path,
        {"request": {"input": TASK}, "response": {"output": output, "usage": USAGE}},
        {
            "request": {"input": [user(TASK), *output, user("More.")]},
            "response": {"output": [], "usage": USAGE},
        },
    )
    assert outline(run) == ["prompt", "shell", "reply", "prompt"]
    assert [call.tokens for call in run.calls] == [Tokens(100, output=10)] * 2


def test_openai_s_own_count_of_searches_outranks_the_items(tmp_path):
    billed = {"usage": USAGE, "tool_usage": {"web_search": {"num_requests": 1}}}
    response = {"output": [{"type": "web_search_call"}] * 3, **billed}
    assert runs_in(tmp_path, {"request": {"input": TASK}, "response": response})[0].calls[0].searches == 1


def test_a_refusal_is_a_reply(tmp_path):
    assert run_of(tmp_path, reply(None, refusal="I cannot.")).steps[-1].text == "I cannot."
