from math import inf

import pytest

from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import Cost, Prices, cost_of, published
from ingest.trace.pricing.price_list import BUNDLED, PriceList
from ingest.trace.rates import FREE
from tests.price_lists import model, price_list

MODELS = [
    model("claude-3-opus", 9),
    model("claude-opus-4", 1),
    model("claude-opus-4-1", 2, "starts_with"),
    model("claude-haiku-4-5", 3, "starts_with"),
    model("claude-haiku-6", 4),
]
OTHERS = [model(name, 5) for name in ("gpt-5.1", "gpt-5.20", "gpt-5.3", "gpt-5-mini", "gpt-5.2-pro-preview")]
LISTED = PriceList(
    lambda: (
        published.parse(price_list(*MODELS)) + published.parse(price_list(*OTHERS, maker="o", makes="gpt"))
    )
)


def cost(name, listed=LISTED, own=None, **fields):
    return cost_of(ModelCall("a", name, tokens=Tokens(input=1_000_000), **fields), Prices(own or {}, listed))


@pytest.mark.parametrize(
    ("name", "latest"),
    [
        ("claude-opus-4-2", "claude-opus-4-1"),
        ("claude-opus-4-10", "claude-opus-4-1"),  # which the list's own rule takes for 4.1
        ("claude-opus-4-1-20270101", None),
        ("claude-opus-4-1-thinking", None),
        ("claude-opus-10", "claude-opus-4-1"),
        ("claude-opus-5-20270101[1m]", "claude-opus-4-1"),
        ("openrouter/anthropic/claude-opus-5.1", "claude-opus-4-1"),
        ("us.anthropic.claude-haiku-7-v1:0", "claude-haiku-6"),
        ("gpt-5.4", "gpt-5.3"),
        ("gpt-5.2-pro", "gpt-5.2-pro-preview"),
        ("gpt-6-pro", "gpt-5.2-pro-preview"),
    ],
)
def test_a_newer_version_takes_its_familys_latest_price_as_assumed(name, latest):
    assert LISTED.find(name).assumed_from == latest
    assert cost(name).assumed is bool(latest)
    assert cost(name).usd == cost(latest or "claude-opus-4-1").usd


@pytest.mark.parametrize(
    "name",
    [
        *("claude-opus-5-mini", "claude-opus-4-1-mini", "claude-opus-5-distill", "gpt-6-mini", "gpt-6o"),
        *("claude-haiku-5", "claude-3-8-opus", "gpt-5.2", "gpt-41", "gpt-7b", "claude-opus", "claude-ode-9"),
        "claude-opus-" + "9" * 5000,
    ],
    ids=lambda name: name[:30],
)
def test_another_suffix_or_an_older_or_unknown_version_has_no_price(name):
    assert cost(name) == Cost(None)


def test_an_own_price_a_recorded_cost_and_a_local_model_are_not_assumed():
    assert not cost("claude-opus-5", own={"claude-opus-5": FREE}).assumed
    assert not cost("claude-opus-5", recorded_cost=1).assumed
    assert not cost("claude-opus-5", provider="ollama").assumed


def test_the_installed_list_finds_each_makers_models_by_their_own_names():
    makers = [each for each in BUNDLED.providers if each.id in ("anthropic", "openai", "google", "deepseek")]
    named = [(each, maker.id) for maker in makers for each in maker.models if each.is_match(each.id)]
    assert len(named) > 200
    assert [each.id for each, maker in named if BUNDLED.find(each.id, maker).assumed_from] == []


def test_a_download_comes_before_the_installed_list_until_that_is_upgraded():
    data = price_list(model("claude-haiku-4-5", 77), model("claude-ode-1", 88))
    names = ("claude-haiku-4-5", "claude-ode-1", "claude-opus-4-1", "gpt-4o")
    fresh, old = (published.with_bundled(data, then) for then in (published.bundled_version(), "0.0.1"))
    assert [cost(name, fresh).usd for name in names] == pytest.approx([77, 88, 15, 2.5])
    assert [cost(name, old).usd for name in names] == pytest.approx([1, 88, 15, 2.5])


def test_a_download_that_can_no_longer_be_read_is_passed_over_with_a_warning(caplog):
    assert cost("gpt-4o", published.with_bundled(b"[]", "0.0.1")).usd == pytest.approx(2.5)
    assert "passed over" in caplog.text


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b" \n", "empty"),
        (b"<html>", "not JSON"),
        (price_list(*MODELS)[:-9], "cut short"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "no prices"),
        (price_list(), "no prices"),
        (b"7", "not a price list"),
        (b'{"error": "busy"}', "not a price list"),
        (b'[{"id": "anthropic"}]', "not a price list"),
        (price_list(model("a", "much")), "not a price list"),
        (price_list(model("a", 1) | {"prices": []}), "not a price list"),
        (price_list(model("(", 1, "regex")), "not a price list"),
        (price_list(model("a", -1)), "out of range"),
        (price_list(model("a", 1e300)), "out of range"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_usable_list_is_refused_with_a_reason(data, reason):
    with pytest.raises(published.NoPriceList, match=reason):
        published.parse(data)


@pytest.mark.parametrize(
    ("model", "step"), [("claude-sonnet-4-5", 200_000), ("gpt-5.4", 272_000), ("claude-haiku-4-5", inf)]
)
def test_a_listing_tells_above_which_context_its_rates_first_change(model, step):
    assert BUNDLED.find(model).first_step() == step
