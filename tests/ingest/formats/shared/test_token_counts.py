import pytest

from ingest.formats.shared.token_counts import usage_tokens
from ingest.trace import Tokens

BY_LIFE = {"ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 30}


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"input_tokens": 10, "cache_read_input_tokens": 90}, Tokens(10, 90)),
        ({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 90}}, Tokens(10, 90)),
        ({"prompt_tokens": 100, "cache_read_tokens": 96, "cache_write_tokens": 50}, Tokens(4, 96, 50)),
        ({"prompt_tokens": 100, "cache_read_tokens": 40, "cache_write_tokens": 50}, Tokens(10, 40, 50)),
        ({"prompt_tokens": 10, "cache_read_tokens": 90, "cache_write_tokens": 5}, Tokens(10, 90, 5)),
        ({"prompt_tokens": 0, "prompt_tokens_details": None}, None),
        ({"input_tokens": 100, "cache_creation": BY_LIFE}, Tokens(100, 0, 20, 30)),
        ({"input_tokens": 100, "input_token_details": {"cache_read": 40, **BY_LIFE}}, Tokens(10, 40, 20, 30)),
        (
            {"prompt_tokens": 60, "prompt_tokens_details": {"cache_creation_token_details": BY_LIFE}},
            Tokens(10, 0, 20, 30),
        ),
        ({"inputTokens": 100, "inputTokenDetails": {"cacheReadTokens": 90}}, Tokens(10, 90)),
        (
            {"promptTokenCount": 90, "cachedContentTokenCount": 80, "toolUsePromptTokenCount": 5},
            Tokens(15, 80),
        ),
        ({"prompt_eval_count": 12, "eval_count": 3}, Tokens(12, output=3)),
        (
            {
                **{"inputTokens": 100, "cacheReadInputTokens": 40, "cacheWriteInputTokens": 50},
                "cacheDetails": [{"ttl": "1h", "inputTokens": 30}, {"ttl": "5m", "inputTokens": 20}],
            },
            Tokens(100, 40, 20, 30),
        ),
    ],
)
def test_each_provider_s_counts_become_disjoint_buckets(usage, tokens):
    assert usage_tokens(usage) == tokens


@pytest.mark.parametrize(
    ("counts", "output"),
    [
        ({"completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 20}}, 50),
        ({"completion_tokens": 50, "reasoning_tokens": 20, "total_tokens": 150}, 50),
        ({"completion_tokens": 50, "reasoning_tokens": 20, "total_tokens": 170}, 70),
        ({"completion_tokens": 50, "reasoning_tokens": 50}, 50),
        ({"completion_tokens": 50, "reasoning_tokens": 80}, 130),
        ({"candidatesTokenCount": 50, "thoughtsTokenCount": 20}, 70),
        ({"candidates_token_count": 50, "thoughts_token_count": 20, "total_token_count": 170}, 70),
        ({"candidatesTokenCount": 50, "thoughtsTokenCount": 20, "totalTokenCount": 150}, 50),
    ],
)
def test_reasoning_is_added_only_where_the_output_leaves_it_out(counts, output):
    assert usage_tokens({"prompt_tokens": 100, **counts}).output == output


def test_a_surplus_in_the_total_is_reasoning_only_from_gemini():
    usage = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 400}
    assert [usage_tokens(usage, model).output for model in ("gemini-3-pro", "gpt-5", None)] == [300, 50, 50]
