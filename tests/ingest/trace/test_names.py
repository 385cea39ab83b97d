import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace.pricing.names import is_local, release_of, usual_name

SPELLINGS = {
    "claude-sonnet-4-5": [
        "claude-sonnet-4-5-20250929",
        "Claude-Sonnet-4.5",
        "claude-4.5-sonnet",
        "claude-sonnet-4-5[1m]",
        "claude-sonnet-4-5-20250929[1M]",
        "claude-sonnet-4-5@20250929",
        "anthropic:claude-sonnet-4-5",
        "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "databricks-claude-sonnet-4-5",
        "litellm_proxy/our-team/claude-sonnet-4-5",
        "openrouter/anthropic/claude-sonnet-4.5",
        "eu.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "bedrock/converse/global.anthropic.claude-sonnet-4-5-20250929-v1:0[1m]",
        "arn:aws:bedrock:eu-west-1:000000000000:inference-profile/eu.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "projects/p/locations/global/publishers/anthropic/models/claude-sonnet-4-5@20250929",
    ],
    "claude-sonnet-4": ["claude-sonnet-4-0", "claude-sonnet-4-20250514", "claude-4-sonnet-20250514"],
    "claude-opus-4-6": ["us.anthropic.claude-opus-4-6-v1", "claude-opus-4-6@default", "claude-opus-4.6-1m"],
    "claude-3-5-sonnet": [
        "claude-3-5-sonnet-latest",
        "claude-sonnet-3.5",
        "claude-3-5-sonnet-v2@20241022",
        "anthropic.claude-3-5-sonnet-20241022-v2:0",
    ],
    "claude-3-5-sonnet-20240620": ["claude-3-5-sonnet@20240620"],
    "gpt-5.4": ["gpt-5.4-2026-03-05", "azure/gpt-5-4", "openai/GPT-5.4-20260305", "openai.gpt-5.4"],
    "gpt-5.4-mini": ["gpt-5.4-mini-2026-03-17"],
    "gpt-4o": ["gpt-4o-2024-08-06"],
    "gpt-4o-2024-05-13": ["openai/gpt-4o-2024-05-13"],
    "gemini-2.5-pro": ["models/gemini-2.5-pro", "vertex_ai/gemini-2.5-pro", "google-gla:gemini-2.5-pro"],
    "gemini-2.5-pro-preview": ["gemini-2.5-pro-preview-05-06"],
    "gemini-2.0-flash": ["publishers/google/models/gemini-2.0-flash-001"],
    "nova-pro": ["us.amazon.nova-pro-v1:0"],
    "kimi-k2.5": ["openrouter/moonshotai/Kimi-K2.5"],
    "qwen3:8b": ["ollama_chat/qwen3:8b", "ollama:qwen3:8b"],
    "mistral:7b": ["ollama/mistral:7b"],
}
OTHER_MODELS = [
    *("claude-sonnet-4-6", "claude-sonnet-4-50", "gpt-5", "gpt-5.4-pro", "gpt-4", "gpt-4-32k", "gpt-4-0613"),
    *("qwen3:32b", "gemini-2.5-flash", "ana/tuned", "ben/tuned", "tuned-20260101", "tuned-20260202"),
    *(
        "amazon.titan-embed-text-v1",
        "amazon.titan-embed-text-v2:0",
        "anthropic.claude-v1",
        "anthropic.claude-v2",
    ),
    *(f"arn:aws:bedrock:us-east-1:0:application-inference-profile/{each}" for each in ("a1", "b2")),
]


@pytest.mark.parametrize(("usual", "spellings"), SPELLINGS.items())
def test_the_spellings_of_one_model_have_one_name(usual, spellings):
    assert {usual_name(each) for each in [usual, *spellings]} == {usual}


def test_different_models_have_different_names():
    models = [*SPELLINGS, *OTHER_MODELS]
    assert len(set(map(usual_name, models))) == len(models)


@given(
    st.lists(
        st.sampled_from(["claude-", "gpt-", "us.", "openai", "/", "-", ".", "4", "@", "[1m]", "\n", "İ"])
    )
)
def test_an_odd_name_keeps_a_name(parts):
    name = "".join(parts)
    assert bool(usual_name(name)) == bool(name)
    release = release_of(usual_name(name))
    assert release is None or len(release.version) == 3


@pytest.mark.parametrize(
    ("name", "provider", "local"),
    [
        ("gpt-oss:20b", "ollama", True),
        ("openai/gpt-oss-20b", "LM Studio", True),
        ("litellm_proxy/ollama_chat/llama3", None, True),
        ("hosted_vllm/Qwen/Qwen3-8B", None, True),
        (None, "llama.cpp", True),
        ("gpt-oss:120b-cloud", "ollama", False),
        ("ollama/glm-4.6:cloud", None, False),
        ("gpt-oss:120b", "ollama-cloud", False),
        ("meta-llama/llama-4-maverick", "openrouter", False),
        ("gpt-5", "local-gateway", False),
    ],
)
def test_a_model_is_local_by_its_provider_or_prefix(name, provider, local):
    assert is_local(name, provider) is local
