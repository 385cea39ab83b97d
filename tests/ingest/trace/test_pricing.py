from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import Prices, cost_of
from ingest.trace.rates import FREE, Rates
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
SEARCH = 0.01  # dollars for one, at both makers of the real calls
counts = st.integers(0, 300_000)


def cost(call, own=None):
    return cost_of(call, Prices(own or {})).usd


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
    return (
        float(calc_price(usage, call.model, genai_request_timestamp=when).total_price)
        + call.searches * SEARCH
    )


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


def call_of(model, at=1.773e9, **fields):
    return ModelCall("a", model, at, SOME, **fields)


@pytest.mark.parametrize(
    ("model", "tier", "factor"),
    [
        ("claude-opus-4-6", "fast", 6),
        ("us.anthropic.claude-opus-4-6-v1", "fast", 6),
        ("claude-opus-5", "fast", 2),
        ("claude-opus-5", "priority", 1),
        ("claude-sonnet-4-5", "batch", 0.5),
        ("gpt-5.5", "priority", 2.5),
        ("github-copilot/gpt-5.5", "priority", 2.5),
        ("gpt-5.3-codex", "priority", 2),
        ("gpt-5.3-codex", "flex", 0.5),
        ("gpt-5", "flex", 0.5),
        ("gpt-5", "unheard-of", 1),
    ],
)
@pytest.mark.parametrize("at", [1.773e9, 1.798e9], ids=["before the list has tiers", "after"])
def test_a_tier_multiplies_the_price(model, tier, factor, at):
    assert cost(call_of(model, at, tier=tier)) == pytest.approx(factor * cost(call_of(model, at)))


@pytest.mark.parametrize("name", ["claude-opus-4.6-fast", "openrouter/anthropic/claude-opus-4.6-fast"])
@pytest.mark.parametrize("tier", [None, "fast"])
def test_a_tier_in_the_name_is_paid_once(name, tier):
    assert cost(call_of(name, tier=tier)) == pytest.approx(6 * cost(call_of("claude-opus-4-6")))


def test_searches_add_a_fee_and_leave_the_rates_alone():
    plain, searching = (cost_of(call_of("claude-opus-5", tier="fast", searches=n)) for n in (0, 3))
    assert (searching.usd - plain.usd, searching.fees) == pytest.approx((0.03, 0.03))
    assert searching.rates == plain.rates


@pytest.mark.parametrize(("recorded", "fees"), [(0.5, 0.03), (0.02, 0)])
def test_a_recorded_cost_has_its_tier_and_fees_in_it(recorded, fees):
    paid = cost_of(call_of("claude-opus-5", tier="fast", searches=3, recorded_cost=recorded))
    assert (paid.usd, paid.fees, paid.rates.cost(SOME)) == pytest.approx((recorded, fees, recorded - fees))


def test_tiers_and_fees_apply_to_an_own_price_unless_it_is_nothing():
    call = call_of("claude-opus-5", tier="fast", searches=3)
    assert cost(call, {"claude-opus-5": Rates(1, 0, 0, 0, 0)}) == pytest.approx(2000.03)
    assert cost(call, {"claude-opus-5": FREE}) == 0


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", 1),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", 1.1),
        ("bedrock/converse/jp.anthropic.claude-haiku-4-5-20251001-v1:0[1m]", 1.1),
        ("arn:aws:bedrock:eu-west-1:0:inference-profile/eu.anthropic.claude-haiku-4-5-20251001-v1:0", 1.1),
        ("claude-haiku-4-5@20251001", 1),
        ("projects/p/locations/global/publishers/anthropic/models/claude-haiku-4-5@20251001", 1),
    ],
)
def test_a_clouds_name_has_that_clouds_price(name, factor):
    paid = cost_of(call_of(name))
    assert (paid.usd, paid.assumed) == (pytest.approx(factor * cost(call_of("claude-haiku-4-5"))), False)


def test_a_local_model_costs_nothing_even_with_no_usage_or_a_listed_name():
    assert cost(call_of("deepseek-chat", provider="ollama", searches=1)) == 0
    assert cost(ModelCall("a", "lm_studio/home-made")) == 0
    assert cost(call_of("home-made:cloud", provider="ollama")) is None


def test_an_own_price_holds_for_every_spelling_and_the_nearest_wins():
    one, two = Rates(1, 0, 0, 0, 0), Rates(2, 0, 0, 0, 0)
    assert cost(call_of("openai/GPT-4o"), {"gpt-4o-2024-08-06": one}) == 1000
    own = {"gpt-4o": one, "azure/gpt-4o": two}
    assert [cost(call_of(name), own) for name in ("azure/gpt-4o", "openai/gpt-4o")] == [2000, 1000]
    assert cost(call_of("gpt-4o-mini"), own) == cost(call_of("gpt-4o-mini"))
    assert cost(call_of("gpt-oss-20b"), {"ollama/gpt-oss-20b": one}) == cost(call_of("gpt-oss-20b"))
