import json

import pytest

from ingest.formats import assemble
from ingest.formats.shared.spans.attributes import read_attributes
from ingest.formats.shared.spans.span import Span, piece_of
from ingest.trace import Tokens

GEMINI, GPT = "gemini-3-flash", "gpt-5"
REASONING = "gen_ai.usage.reasoning.output_tokens"
ADK_THOUGHTS = "gen_ai.usage.experimental.reasoning_tokens"


def call(attributes, model=GEMINI, at=1, scope="a", parent=None):
    own = {"gen_ai.request.model": model, "gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 50}
    span = Span(id=f"{scope}{at}", parent=parent, start=at, end=at + 0.5, scope=scope)
    return piece_of("otlp", "t", read_attributes(span, "chat", own | attributes))


def calls_of(*pieces):
    return assemble(list(pieces)).calls


def outputs(*pieces):
    return [each.tokens.output for each in calls_of(*pieces)]


@pytest.mark.parametrize(
    ("attributes", "model", "output"),
    [
        ({REASONING: 70}, GEMINI, 120),
        ({REASONING: 70, "gen_ai.usage.total_tokens": 220}, GEMINI, 120),
        ({REASONING: 20}, GEMINI, 50),
        ({REASONING: 20}, GPT, 50),
        ({REASONING: 20, "gen_ai.usage.total_tokens": 170}, "grok-4", 70),
        ({ADK_THOUGHTS: 20}, GEMINI, 70),
        ({ADK_THOUGHTS: 20}, GPT, 50),
        ({"ai.usage.reasoningTokens": 20}, GEMINI, 70),
        ({"ai.usage.reasoningTokens": 20, "ai.usage.outputTokenDetails.reasoningTokens": 20}, GEMINI, 50),
        ({"gen_ai.usage.details.thoughts_tokens": 20}, GEMINI, 50),
        ({"llm.token_count.completion_details.reasoning": 20, "llm.token_count.total": 150}, GEMINI, 50),
        ({"llm.usage.total_tokens": 190}, GEMINI, 90),
    ],
)
def test_reasoning_counts_once(attributes, model, output):
    assert outputs(call(attributes, model)) == [output]


def test_one_span_shows_how_its_library_counts_reasoning():
    doubtful = {REASONING: 20}
    pieces = (
        call({REASONING: 70}),
        call(doubtful, at=2),
        call(doubtful, at=3, scope="b"),
        call(doubtful, GPT, 4),
    )
    assert outputs(*pieces) == [120, 70, 50, 50]


@pytest.mark.parametrize("parent", [None, "b1"])
def test_two_records_of_a_call_are_one_though_only_one_has_the_reasoning(parent):
    assert outputs(call({}, parent=parent), call({ADK_THOUGHTS: 20}, scope="b")) == [70]


@pytest.mark.parametrize(
    ("details", "model", "tokens"),
    [
        ({"output_reasoning_tokens": 20, "total": 170}, GPT, Tokens(100, output=70)),
        ({"output_reasoning_tokens": 20, "total": 150}, GPT, Tokens(100, output=50)),
        ({"reasoning.output_tokens": 20, "total": 170}, GEMINI, Tokens(100, output=50)),
        ({"reasoning.output_tokens": 70, "total": 220}, GEMINI, Tokens(100, output=120)),
        ({"reasoning_tokens": 20, "total": 170}, GPT, Tokens(100, output=50)),
        ({"thoughts_token_count": 20}, GEMINI, Tokens(100, output=70)),
        (
            {"input_priority": 60, "input_priority_cache_read": 40, "output_priority": 50},
            GPT,
            Tokens(60, 40, output=50),
        ),
        ({"input": 0, "input_flex": 60, "input_flex_cache_read": 40}, GPT, Tokens(60, 40, output=50)),
        ({"input_cache_creation": 0, "input_ephemeral_1h_input_tokens": 9}, "m", Tokens(100, 0, 0, 9, 50)),
        (
            {
                "cache_creation_input_tokens": 9,
                "cache_creation_ephemeral_1h_input_tokens": 6,
                "cache_creation_ephemeral_5m_input_tokens": 3,
            },
            "m",
            Tokens(100, 0, 3, 6, 50),
        ),
    ],
)
def test_langfuse_s_details_become_disjoint_buckets(details, model, tokens):
    attributes = {"langfuse.observation.usage_details": json.dumps({"input": 100, "output": 50} | details)}
    assert calls_of(call(attributes, model))[0].tokens == tokens


@pytest.mark.parametrize(
    ("attributes", "extras"),
    [
        ({"openai.response.service_tier": "flex"}, ("flex", 0)),
        ({"openai.request.service_tier": "priority", "openai.response.service_tier": "default"}, (None, 0)),
        ({"llm.invocation_parameters": '{"service_tier": "priority"}'}, ("priority", 0)),
        ({"ai.response.providerMetadata": '{"openai": {"serviceTier": "flex"}}'}, ("flex", 0)),
        ({"langfuse.observation.usage_details": '{"input": 0, "input_flex": 5}'}, ("flex", 0)),
        ({"gen_ai.usage.details.web_search_requests": 2}, (None, 2)),
        ({"adk.experimental.grounding.query_count": 3}, (None, 3)),
        (
            {"gen_ai.output.messages": [{"parts": [{"type": "server_tool_call", "name": "web_search"}]}]},
            (None, 1),
        ),
    ],
)
def test_the_tier_and_the_searches_are_read(attributes, extras):
    (made,) = calls_of(call(attributes))
    assert (made.tier, made.searches) == extras


def test_the_provider_s_own_response_tells_what_the_attributes_leave_out():
    usage = {
        **{"input_tokens": 40, "output_tokens": 50, "speed": "fast"},
        "cache_creation": {"ephemeral_1h_input_tokens": 60},
        "iterations": [{"type": "compaction", "input_tokens": 700}],
    }
    side, main = calls_of(call({"output.value": json.dumps({"usage": usage})}, "claude"))
    assert (main.tokens, main.tier) == (Tokens(40, 0, 0, 60, 50), "fast")
    assert (side.tokens, side.aside) == (Tokens(700), True)


def test_the_counts_from_the_start_of_a_stream_are_passed_over():
    response = json.dumps({"usage": {"input_tokens": 100, "output_tokens": 1}})
    assert outputs(call({"output.value": response})) == [50]


@pytest.mark.parametrize(("sent", "calls"), [(100, 1), (300, 2)])
def test_calls_that_run_at_once_under_one_response_id_are_one_only_if_they_agree(sent, calls):
    one_id = {"gen_ai.response.id": "relay"}
    assert len(calls_of(call(one_id), call(one_id | {"gen_ai.usage.input_tokens": sent}, at=1.2))) == calls
