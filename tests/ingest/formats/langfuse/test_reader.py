import csv
import io
import json
import re
from collections import Counter

import pytest

from ingest.formats.langfuse.reader import pieces
from ingest.trace import Outcome, Tokens
from ingest.trace.limits import Unreadable
from tests.ingest.reading import read_runs
from tests.logs import json_lines
from tests.spans import ORDER_STORY, order_observations, story

ROWS = order_observations()
TRACE = {"id": "t1", "name": "shop", "timestamp": ROWS[0]["startTime"], "tags": [], "htmlPath": "/t1"}
HOLLOW = [row | {"input": None, "output": None} for row in ROWS]


def table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows({k: json.dumps(v) if isinstance(v, dict) else v for k, v in row.items()} for row in rows)
    return text.getvalue()


SHAPES = {
    "CSV": table(ROWS),
    "download": json.dumps({"trace": TRACE | {"observations": HOLLOW}, "observations": ROWS}),
    "newer download": json.dumps({"observations": ROWS, "scores": []}),
    "old API": json.dumps(TRACE | {"observations": ROWS}),
    "API page": json.dumps({"data": ROWS[::-1], "meta": {}}),
    "array": json.dumps(ROWS),
    "lines in snake case": json_lines(
        {re.sub("([A-Z])", r"_\1", name).lower(): value for name, value in row.items()} for row in ROWS
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "export").write_text(content if isinstance(content, str) else json.dumps(content))
        return read_runs([tmp_path / "export"])

    return read


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_run_with_usage_and_cost_counted_once(read, shape):
    (run,) = read(SHAPES[shape])
    assert (run.source_id, run.service, story(run)) == ("t1", "shop", ORDER_STORY)
    assert [(call.tokens.total, call.recorded_cost) for call in run.calls] == [(110, 0.5), (125, 0.25)]


@pytest.mark.parametrize(
    ("details", "tokens"),
    [
        (
            {"input": 40, "input_cached_tokens": 60, "output": 3, "output_reasoning": 7},
            Tokens(40, 60, output=10),
        ),
        (
            {"input": 100, "prompt_details.cache_read": 60, "output": 9, "completion_details.reasoning": 7},
            Tokens(40, 60, output=9),
        ),
        ({"input": 1, "input_cache_creation_5m": 2, "input_cache_creation_1h": 3}, Tokens(1, 0, 2, 3)),
        ({"input": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": 3}, Tokens(1, 2, 3)),
        ({}, None),
    ],
)
def test_usage_falls_into_disjoint_buckets(read, details, tokens):
    (call,) = read([ROWS[1] | {"usageDetails": details, "costDetails": {"total": 0}}])[0].calls
    assert (call.tokens, call.recorded_cost) == (tokens, None)


def test_thinking_that_gemini_states_only_in_its_total_is_output(read):
    row = ROWS[1] | {"model": "gemini-2.5-flash", "usageDetails": {"input": 5, "output": 10, "total": 40}}
    assert read([row])[0].calls[0].tokens == Tokens(5, output=35)


@pytest.mark.parametrize("kind", ["GENERATION", "TOOL", "AGENT", "CHAIN", "SPAN", "EVENT", "RETRIEVER"])
def test_no_type_of_observation_is_passed_over(kind):
    notes = Counter()
    assert len(list(pieces(order_observations()[0] | {"type": kind}, notes))) == 1
    assert not notes


def test_a_failed_tool_has_its_message_as_its_result(read):
    (step,) = read([ROWS[2] | {"output": None, "level": "ERROR", "statusMessage": "timed out"}])[0].steps
    assert (step.outcome, step.result) == (Outcome.ERROR, "timed out")


def test_traces_without_observations_are_refused_with_advice(read):
    with pytest.raises(Unreadable, match="export the observations"):
        read({"data": [TRACE | {"observations": ["o1"]}], "meta": {}})


def test_every_real_export_is_one_run_with_a_task_and_usage(traces):
    paths = list(traces("langfuse").rglob("*.json"))
    assert len(paths) == 24
    for path in paths:
        (run,) = read_runs([path])
        assert run.steps[0].kind == "prompt", path.name
        assert run.calls[0].tokens, path.name
