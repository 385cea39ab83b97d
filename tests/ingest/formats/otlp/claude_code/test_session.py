import base64

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from ingest.trace import Author, Kind, Outcome, Tokens
from ingest.trace.limits import Unreadable
from tests import spans
from tests.ingest.formats.agent_logs import endings, prompts, read, tools
from tests.ingest.reading import read_runs
from tests.logs import json_lines
from tests.telemetry import MODEL, as_events, as_spans, event, logs, span, usage


@pytest.fixture
def run_of(tmp_path):
    def assembled(events=(), told=()):
        requests = [*([logs(*events)] if events else []), *([spans.request(*told)] if told else [])]
        (tmp_path / "otel.jsonl").write_text(json_lines(requests))
        [run] = read_runs([tmp_path / "otel.jsonl"])
        return run

    return assembled


@pytest.mark.parametrize("event_ids", [True, False])
@pytest.mark.parametrize("span_ids", [True, False])
def test_a_call_that_comes_as_a_span_and_as_an_event_counts_once(run_of, event_ids, span_ids):
    run = run_of(as_events(ids=event_ids) * 2, as_spans(ids=span_ids))
    assert (run.agent, prompts(run)) == ("claude-code", [(Author.PERSON, "Tidy up")])
    assert [call.tokens for call in run.calls] == [Tokens(n, 1000 * n, output=10 * n) for n in (1, 2, 3)]
    assert [(step.arguments, step.result, step.outcome) for step in tools(run)] == [
        ({"command": f"ls {n}"}, f"file-{n}", Outcome.OK) for n in (1, 2, 3)
    ]
    assert [step.call for step in tools(run)] == [call.key for call in run.calls]


def test_calls_with_equal_counts_and_other_ids_stay_apart(run_of):
    second = span(2, "llm_request", 5, 6, **usage(1) | {"request_id": "req_other"})
    assert len(run_of([event("api_request", 2, **usage(1))], [second]).calls) == 2


def test_a_call_has_its_speed_cache_lifetime_and_cost_but_not_a_guessed_cost(run_of):
    terms = {"speed": "fast", "cache_creation_tokens": "50", "cache_creation_1h_tokens": 30, "cost_usd": 0.5}
    other = usage(2) | {"model": "qwen3", "cost_usd": 0.5, "query_source": "compact"}
    fast, local = run_of(
        [event("api_request", 1, **usage(1), **terms), event("api_request", 2, **other)]
    ).calls
    assert (fast.model, fast.tier, fast.recorded_cost, fast.aside) == (MODEL, "fast", 0.5, False)
    assert (fast.tokens.cache_write_5m, fast.tokens.cache_write_1h) == (20, 30)
    assert (local.recorded_cost, local.aside) == (None, True)


def test_what_is_withheld_or_says_nothing_is_unknown(run_of):
    run = run_of(
        [
            event("user_prompt", 1, prompt="<REDACTED>"),
            event("assistant_response", 2, response="<REDACTED>"),
            event("tool_result", 3, tool_name="Bash", success="false", error="Shell command failed"),
            event("tool_result", 4, tool_name="Edit", success="false", error="String not found"),
            event("tool_decision", 5, tool_name="Write", decision="reject"),
            event("tool_decision", 6, tool_name="Read", decision="accept"),
            event("plugin_loaded", 7),
        ],
        [span(2, "llm_request", 8, 9, success="false")],
    )
    assert (prompts(run), run.calls) == ([(Author.PERSON, "")], [])
    assert Kind.REPLY not in {step.kind for step in run.steps}
    assert endings(run) == [
        (Outcome.ERROR, None, None),
        (Outcome.ERROR, None, "String not found"),
        (Outcome.DECLINED, None, None),
    ]


def test_subagents_side_by_side_leave_no_results_to_compare(run_of):
    read_file = {"tool_name": "Read", "file_path": "a.py", "events": {"tool.output": {"content": "x = 1"}}}
    run = run_of(told=[span(n, "tool", n, n + 1, agent_id=f"a{n}", **read_file) for n in (2, 3, 4)])
    assert [step.result for step in tools(run)] == [None] * 3


def test_a_file_of_protobuf_events_reads_as_its_json_does(tmp_path, run_of):
    events = [each | {"traceId": base64.b64encode(b"t" * 16).decode()} for each in as_events()]
    (tmp_path / "logs.pb").write_bytes(ParseDict(logs(*events), LogsData()).SerializeToString())
    assert read_runs([tmp_path / "logs.pb"]) == [run_of(events)]


def test_other_programs_logs_are_counted_or_refused_with_the_reason(tmp_path):
    other = logs({"body": {"stringValue": "Listening"}}, service="shop")
    assert dict(read(tmp_path / "a.jsonl", [other, logs(*as_events())])[1]) == {
        "log records that are not Claude Code's events": 1
    }
    with pytest.raises(Unreadable, match="OTLP logs, but not Claude Code's"):
        read(tmp_path / "b.jsonl", [other])
