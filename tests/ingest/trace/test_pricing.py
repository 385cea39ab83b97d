from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import cost_of, rates_for
from ingest.trace.rates import Rates
from tests.ingest.reading import read_runs

MODELS = [
    "claude-sonnet-4-5",
    "claude-opus-4-6",
    "gpt-5.4",
    "gpt-4o",
    "o3",
    "gemini-2.5-pro",
    "deepseek-chat",
]
SOME = Tokens(input=1000, cache_read=2000, output=100)
counts = st.integers(0, 300_000)


def cost(call, own=None):
    return cost_of(call, rates_for(call, own))


def listed(call):
    tokens = call.tokens
    usage = Usage(
        input_tokens=tokens.context,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=tokens.cache_write_1h,
        output_tokens=tokens.output,
    )
    when = datetime.fromtimestamp(call.at, UTC) if call.at else None
    return float(calc_price(usage, call.model, genai_request_timestamp=when).total_price)


@given(st.sampled_from(MODELS), st.integers(1_730_000_000, 1_790_000_000), st.builds(Tokens, *[counts] * 5))
def test_a_call_costs_what_the_price_list_calculates_for_its_date_and_size(model, at, tokens):
    call = ModelCall("call", model, at, tokens)
    assert cost(call) == pytest.approx(listed(call))


def test_every_real_call_costs_what_the_price_list_calculates(traces):
    logs = [path for name in ("claude-code", "codex") for path in traces(name).rglob("*.jsonl")]
    calls = [
        call for run in read_runs(path for path in logs if path.stat().st_size > 50_000) for call in run.calls
    ]
    compared = 0
    for call in calls:
        try:
            expected = listed(call) if call.tokens and call.model else None
        except LookupError:
            continue
        assert cost(call) == pytest.approx(expected)
        compared += 1
    assert compared > 0.95 * len(calls) > 7000


@pytest.mark.parametrize("name", ["litellm_proxy/anthropic/claude-sonnet-4-5", "Claude-Sonnet-4.5"])
def test_a_gateways_name_finds_its_model(name):
    assert cost(ModelCall("a", name, 1.77e9, SOME)) == cost(ModelCall("a", "claude-sonnet-4-5", 1.77e9, SOME))


def test_an_unknown_model_or_unknown_usage_has_no_price():
    assert cost(ModelCall("a", "home-made", tokens=SOME)) is None
    assert cost(ModelCall("a", "gpt-4o")) is None


@pytest.mark.parametrize("model", ["gpt-4o", "home-made"])
def test_a_recorded_cost_comes_before_the_list_and_an_own_price_before_both(model):
    call = ModelCall("a", model, tokens=SOME, recorded_cost=0.5)
    assert cost(call) == pytest.approx(0.5)
    assert cost(call, {model: Rates(1, 0, 0, 0, 2)}) == 1200
