import pytest

from insights.detectors.levers import cache_lifetime, compaction, output_limits


def values(*levers):
    return {each.name: each.value for lever in levers for each in lever.settings}


@pytest.mark.parametrize(
    ("agent", "tokens", "expected"),
    [
        ("claude-code", 150_000, {"autoCompactWindow": 183_000}),
        ("claude-code", 67_000, {"autoCompactWindow": 100_000}),
        ("claude-code", 66_999, {}),
        ("claude-code", 967_000, {}),
        ("codex", 150_000, {"model_auto_compact_token_limit": 150_000}),
        ("gemini-cli", 150_000, {"model.compressionThreshold": 0.143}),
        ("gemini-cli", 600_000, {}),
        ("pi", 150_000, {}),
    ],
)
def test_a_setting_makes_the_agent_compact_at_the_size_that_is_replayed(agent, tokens, expected):
    lever = compaction(agent, tokens)
    assert (lever.changes.compact_at, values(lever)) == (tokens, expected)


def test_only_claude_code_has_a_setting_for_the_cache():
    assert values(cache_lifetime("claude-code", "1h", False)) == {"promptCacheTtl": "1h"}
    assert values(cache_lifetime("claude-code", "5m", True)) == {"subagentPromptCacheTtl": "5m"}
    assert values(cache_lifetime("codex", "1h", False)) == {}


def claude_env(value):
    return {"env.CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": value, "env.MAX_MCP_OUTPUT_TOKENS": value}


@pytest.mark.parametrize(
    ("agent", "tokens", "expected"),
    [
        ("claude-code", 2000, {"bashOutputMaxChars": 8000, **claude_env("2000")}),
        ("claude-code", 999, claude_env("999")),
        ("claude-code", 7500, claude_env("7500")),
        ("claude-code", 25_000, {}),
        ("codex", 4000, {"tool_output_token_limit": 4000}),
        ("codex", 10_000, {}),
        ("gemini-cli", 4000, {"tools.truncateToolOutputThreshold": 16_000}),
        ("gemini-cli", 10_000, {}),
        ("gemini-cli", 0, {}),
        ("pi", 4000, {}),
    ],
)
def test_a_limit_on_output_is_in_range_and_below_the_default(agent, tokens, expected):
    assert values(*output_limits(agent, tokens)) == expected


def test_the_limit_of_codex_is_replayed_with_what_it_lets_through():
    assert [lever.changes.output_limit for lever in output_limits("codex", 2000)] == [2400]
