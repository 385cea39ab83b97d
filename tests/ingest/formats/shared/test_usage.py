import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.formats.shared.usage import sharing_cost, side_calls, spread_cost, spread_tokens, with_extras
from ingest.trace import ModelCall, Run, Tokens


@given(st.integers(1, 30), st.integers(11, 10**9), st.floats(1.01, 1e4))
def test_shares_add_up_to_the_total_and_leave_measured_calls_alone(blank, total, cost):
    measured = ModelCall("known", tokens=Tokens(10), recorded_cost=1)
    run = Run("a", "1", calls=[measured, *(ModelCall(str(n)) for n in range(blank))])
    spread_tokens(run, Tokens(total))
    spread_cost(run, cost)
    assert sum(call.tokens.total for call in run.calls) == total
    assert sum(call.recorded_cost for call in run.calls) == pytest.approx(cost)
    assert [call.estimated for call in run.calls] == [False] + [True] * blank


@pytest.mark.parametrize(
    ("usage", "response", "extras"),
    [
        ({"speed": "fast", "service_tier": "standard"}, None, ("fast", 0)),
        ({"server_tool_use": {"web_search_requests": 2}}, {"service_tier": "flex"}, ("flex", 2)),
        ({"prompt_tokens_details": {"web_search_requests": 3}}, {"service_tier": "default"}, (None, 3)),
        ({"trafficType": "ON_DEMAND_PRIORITY"}, None, ("priority", 0)),
        ({}, {"serviceTier": {"type": "flex"}}, ("flex", 0)),
        ({"speed": [], "server_tool_use": 7}, "odd", (None, 0)),
    ],
)
def test_the_tier_and_the_searches_are_found_in_each_provider_s_place(usage, response, extras):
    call = with_extras(ModelCall("c"), usage, response)
    assert (call.tier, call.searches) == extras


def iteration(kind, sent, output, model=None):
    return {"type": kind, "input_tokens": sent, "output_tokens": output, "model": model}


def test_a_compaction_and_an_advisor_are_calls_of_their_own():
    iterations = [
        iteration("compaction", 900, 40),
        iteration("message", 50, 5),
        iteration("advisor_message", 70, 30, "large"),
        iteration("message", 90, 5),
    ]
    assert side_calls(ModelCall("c", "small", 5.0, tier="fast", searches=2), {"iterations": iterations}) == [
        ModelCall("c:0", "small", 5.0, Tokens(900, output=40), tier="fast", aside=True),
        ModelCall("c:2", "large", 5.0, Tokens(70, output=30), aside=True),
    ]


def test_a_declined_attempt_counts_only_if_it_wrote_something():
    iterations = [
        iteration("message", 60, 0, "first"),
        iteration("message", 60, 8, "second"),
        iteration("message", 60, 4, "third"),
        iteration("fallback_message", 70, 9, "third"),
    ]
    (side,) = side_calls(ModelCall("c", "third"), {"iterations": iterations})
    assert (side.model, side.tokens) == ("second", Tokens(60, output=8))


@pytest.mark.parametrize("usage", [None, {"iterations": 3}, {"iterations": [7, {"type": "compaction"}]}])
def test_odd_iterations_make_no_calls(usage):
    assert side_calls(ModelCall("c"), usage) == []


def test_iterations_that_a_gateway_has_added_up_make_no_calls():
    iterations = [iteration("compaction", 900, 40), iteration("message", 50, 5)]
    assert side_calls(ModelCall("c"), {"completion_tokens": 45, "iterations": iterations}) == []
    assert len(side_calls(ModelCall("c"), {"completion_tokens": 5, "iterations": iterations})) == 1


def test_a_request_s_recorded_cost_covers_its_side_calls():
    calls = sharing_cost(
        [ModelCall("c:0", tokens=Tokens(299)), ModelCall("c", tokens=Tokens(99), recorded_cost=4)]
    )
    assert [call.recorded_cost for call in calls] == pytest.approx([3, 1])
