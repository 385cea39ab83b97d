import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.formats.shared.usage import spread_cost, spread_tokens, usage_tokens
from ingest.trace import ModelCall, Run, Tokens


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"input_tokens": 10, "cache_read_input_tokens": 90}, Tokens(10, 90)),
        ({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 90}}, Tokens(10, 90)),
        ({"prompt_tokens": 100, "cache_read_tokens": 96, "cache_write_tokens": 50}, Tokens(4, 96, 50)),
        ({"prompt_tokens": 100, "cache_read_tokens": 40, "cache_write_tokens": 50}, Tokens(10, 40, 50)),
        ({"prompt_tokens": 0, "prompt_tokens_details": None}, None),
    ],
)
def test_each_provider_s_counts_become_disjoint_buckets(usage, tokens):
    assert usage_tokens(usage) == tokens


@given(st.integers(1, 30), st.integers(11, 10**9), st.floats(1.01, 1e4))
def test_shares_add_up_to_the_total_and_leave_measured_calls_alone(blank, total, cost):
    measured = ModelCall("known", tokens=Tokens(10), recorded_cost=1)
    run = Run("a", "1", calls=[measured, *(ModelCall(str(n)) for n in range(blank))])
    spread_tokens(run, Tokens(total))
    spread_cost(run, cost)
    assert sum(call.tokens.total for call in run.calls) == total
    assert sum(call.recorded_cost for call in run.calls) == pytest.approx(cost)
    assert [call.estimated for call in run.calls] == [False] + [True] * blank
