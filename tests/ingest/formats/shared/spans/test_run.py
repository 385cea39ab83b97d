import json
from collections import Counter

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.formats import assemble
from ingest.formats.otlp import reader as otlp
from ingest.trace import Author, Outcome, Piece, Tokens
from tests.spans import (
    AGENT,
    HISTORY,
    ORDER_STORY,
    ORDER_TRACE,
    QUESTION,
    asks,
    chat,
    request,
    span,
    story,
    text,
    tool,
    usage,
)


def pieces_of(*spans, scope="tracer"):
    """As the store gives them back."""
    found = list(otlp.pieces(request(*spans, scope=scope), Counter()))
    return msgspec.json.decode(msgspec.json.encode(found), type=list[Piece])


def run_of(*spans):
    return assemble(pieces_of(*spans))


def totals(run):
    return [call.tokens and call.tokens.total for call in run.calls]


def test_a_tool_call_recorded_three_times_is_one_step():
    run = run_of(*ORDER_TRACE)
    assert (story(run), totals(run)) == (ORDER_STORY, [110, 125])
    assert (run.steps[1].call, run.steps[1].seconds, run.steps[1].outcome) == (
        run.calls[0].key,
        2,
        Outcome.OK,
    )


def test_without_tool_spans_the_result_comes_from_the_next_input():
    assert story(run_of(ORDER_TRACE[0], ORDER_TRACE[2])) == ORDER_STORY


@given(st.permutations(ORDER_TRACE), st.lists(st.sampled_from(ORDER_TRACE)))
def test_any_order_and_repetition_gives_one_run(shuffled, repeats):
    assert run_of(*shuffled, *repeats) == run_of(*ORDER_TRACE)


KINDS = [chat(), chat(HISTORY, [asks("c1", 7)], (9, 1)), tool("c1", 7, "x"), AGENT | usage(50, 5), AGENT, {}]
SHAPES = st.tuples(st.integers(0, 8), st.integers(0, 3), st.integers(0, 3), st.sampled_from(KINDS))


@given(st.lists(SHAPES, min_size=1, max_size=8), st.randoms())
def test_any_tree_even_with_rings_and_lost_parents_gives_one_run(shapes, random):
    pieces = pieces_of(*(span(number, *shape) for number, shape in enumerate(shapes, 1)))
    run = assemble(pieces)
    assert assemble(random.sample(pieces * 2, 2 * len(pieces))) == run
    if run:
        assert len({step.key for step in run.steps}) == len(run.steps)
        assert {step.call for step in run.steps} <= {None, *(call.key for call in run.calls)}


def test_nested_records_of_one_call_count_once_and_pool_their_content():
    outer = span(1, None, 0, 3, chat([QUESTION], [text("Hello")], (50, 5)))
    run = run_of(outer, span(2, 1, 1, 3, {}), span(3, 2, 1, 2, chat(tokens=(50, 5))))
    assert (story(run), totals(run)) == (["Where is order 7?", "Hello"], [55])


def test_a_wrapper_is_not_counted_when_the_span_between_it_and_its_call_is_lost():
    run = run_of(span(1, None, 0, 9, AGENT | usage(50, 5)), span(3, 2, 1, 2, chat(tokens=(50, 5))))
    assert totals(run) == [55]


def test_usage_stated_only_by_a_wrapper_is_shared_among_its_calls():
    run = run_of(
        span(1, None, 0, 9, AGENT | usage(90, 10)), span(2, 1, 1, 2, chat()), span(3, 1, 3, 4, chat())
    )
    assert totals(run) == [50, 50]
    assert all(call.estimated for call in run.calls)


def test_a_call_whose_tool_runs_another_model_still_counts():
    outer, inner = span(1, None, 0, 9, chat(tokens=(50, 5))), span(3, 2, 2, 3, chat(tokens=(7, 1)))
    assert totals(run_of(outer, span(2, 1, 1, 8, tool("c1", 7, "x")), inner)) == [55, 8]


@pytest.mark.parametrize(("scope", "expected"), [("another library", [55]), ("tracer", [55, 55])])
def test_calls_at_one_moment_are_one_only_if_two_libraries_recorded_them(scope, expected):
    one, other = span(1, 8, 1, 2, chat(tokens=(50, 5))), span(2, 9, 1.002, 1.999, chat(tokens=(50, 5)))
    assert totals(assemble(pieces_of(one) + pieces_of(other, scope=scope))) == expected


def test_a_response_id_used_again_later_is_another_call():
    attributes = chat(tokens=(50, 5)) | {"gen_ai.response.id": "chatcmpl-1"}
    assert totals(run_of(span(1, 9, 1, 2, attributes), span(2, 9, 2, 3, attributes))) == [55, 55]


def test_parallel_tools_with_no_ids_are_matched_by_their_arguments():
    model = span(1, None, 0, 1, chat([], [asks("a", 7), asks("b", 8)]))
    run = run_of(model, span(2, 9, 1, 2, tool("", 8, "eight")), span(3, 9, 1, 3, tool("", 7, "seven")))
    assert [step.result for step in run.steps] == ["seven", "eight"]


def test_content_that_was_not_captured_stays_unknown():
    hidden = {
        "openinference.span.kind": "TOOL",
        "input.value": "__REDACTED__",
        "output.value": "__REDACTED__",
    }
    run = run_of(span(1, None, 0, 1, chat()), span(2, None, 1, 2, hidden, name="search"))
    assert (story(run), totals(run)) == ([("search", None, None)], [None])


def test_plain_spans_and_embeddings_make_no_run():
    embedding = {"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "small"} | usage(5, 0)
    assert run_of(span(1, None, 0, 9, {"http.method": "GET"}), span(2, 1, 1, 2, embedding)) is None


@pytest.mark.parametrize(("start", "author"), [(1.01, Author.HARNESS), (20, Author.PERSON)])
def test_a_later_message_is_a_persons_only_if_there_was_time_to_type_it(start, author):
    history = [QUESTION, {"role": "assistant", "content": "Oslo"}, {"role": "user", "content": "And 8?"}]
    run = run_of(span(1, 9, 0, 1, chat([QUESTION], [text("Oslo")])), span(2, 9, start, 30, chat(history)))
    assert (run.steps[-1].text, run.steps[-1].author) == ("And 8?", author)


def test_a_fenced_command_is_a_call_once_its_result_follows():
    reply = "```bash\nls\n```"
    history = [{"role": "assistant", "content": reply}, {"role": "user", "content": "Observation: a.py"}]
    run = run_of(span(1, 9, 0, 1, chat([], [text(reply)])), span(2, 9, 2, 3, chat(history)))
    assert story(run) == [reply, ("bash", {"command": "ls"}, "a.py")]


ARGUMENTS = '{"order": 7}'
DIALECTS = {
    "OpenInference": (
        {
            "openinference.span.kind": "LLM",
            "llm.model_name": "gpt-4o",
            "llm.input_messages.2.message.role": "user",
            "llm.input_messages.2.message.content": "An example",
            "llm.input_messages.10.message.role": "user",
            "llm.input_messages.10.message.contents.0.message_content.text": "Where is order 7?",
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "find_order",
            "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": ARGUMENTS,
            "llm.token_count.prompt": 100,
            "llm.token_count.prompt_details.cache_read": 60,
            "llm.token_count.completion": 10,
        },
        {
            "openinference.span.kind": "TOOL",
            "tool.name": "find_order",
            "input.value": "{'order': 7}",
            "output.value": "In Oslo",
        },
    ),
    "OpenLLMetry": (
        {
            "llm.request.type": "chat",
            "gen_ai.request.model": "gpt-4o",
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": "Where is order 7?",
            "gen_ai.completion.0.tool_calls.0.name": "find_order",
            "gen_ai.completion.0.tool_calls.0.arguments": ARGUMENTS,
            "gen_ai.usage.prompt_tokens": "100",
            "gen_ai.usage.cache_read_input_tokens": "60",
            "gen_ai.usage.completion_tokens": "10",
        },
        {
            "traceloop.span.kind": "tool",
            "traceloop.entity.name": "find_order",
            "traceloop.entity.input": '{"args": [], "kwargs": {"order": 7}}',
            "traceloop.entity.output": '"In Oslo"',
        },
    ),
    "Vercel": (
        {
            "ai.operationId": "ai.generateText.doGenerate",
            "ai.model.id": "gpt-4o",
            "ai.prompt.messages": '[{"role":"user","content":[{"type":"text","text":"Where is order 7?"}]}]',
            "ai.response.toolCalls": json.dumps([{"toolName": "find_order", "input": ARGUMENTS}]),
            "ai.usage.inputTokens": 100,
            "ai.usage.cachedInputTokens": 60,
            "ai.usage.outputTokens": 10,
        },
        {
            "ai.operationId": "ai.toolCall",
            "ai.toolCall.name": "find_order",
            "ai.toolCall.args": ARGUMENTS,
            "ai.toolCall.result": '"In Oslo"',
        },
    ),
    "structured GenAI": (
        chat(tokens=(100, 10))
        | {
            "gen_ai.input.messages": [QUESTION],
            "gen_ai.output.messages": [HISTORY[1]],
            "gen_ai.usage.cache_read.input_tokens": 60,
        },
        tool("c1", 7, "In Oslo"),
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_run(dialect):
    model, ran = DIALECTS[dialect]
    run = run_of(span(1, 9, 0, 1, model), span(2, 9, 1, 2, ran))
    assert story(run) == ORDER_STORY[:2]
    assert [(call.model, call.tokens) for call in run.calls] == [("gpt-4o", Tokens(40, 60, output=10))]
    assert story(run_of(span(1, 9, 0, 1, model)))[1] == ("find_order", {"order": 7}, None)
    assert story(run_of(span(2, 9, 1, 2, ran))) == ORDER_STORY[1:2]


def test_content_in_events_is_read():
    events = {"gen_ai.user.message": {"content": "Hi"}, "gen_ai.choice": {"message": '[{"text": "Hello"}]'}}
    assert story(run_of(span(1, None, 0, 1, {"gen_ai.operation.name": "chat"}, events))) == ["Hi", "Hello"]


def test_a_piece_keeps_no_headers_settings_or_older_history():
    history = [{"role": "system", "content": "SECRET"}, {"role": "user", "content": "SECRET"}, *HISTORY]
    extras = {"llm.headers": "SECRET", "llm.invocation_parameters": '{"api_key": "SECRET"}'}
    stored = msgspec.json.encode(pieces_of(span(1, None, 0, 1, chat(history) | extras)))
    assert b"In Oslo" in stored
    assert b"SECRET" not in stored
