import gzip
import json
from contextlib import suppress

import pytest
from django.db import OperationalError, connection
from google.protobuf.json_format import ParseDict
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from ingest import store
from ingest.models import Run
from ingest.trace import limits
from tests import spans, telemetry
from tests.command import wait_for
from tests.insights.api.samples import JSON, listed
from tests.services import HTTP
from tests.stored import work


def send(client, *sent):
    return client.post("/v1/traces", spans.request(*sent), JSON)


def test_the_real_sdk_makes_a_run_with_a_loop_and_usage_counted_once(wheelspin):
    with wheelspin.serving() as server:
        provider = TracerProvider(resource=Resource({"service.name": "shop"}))
        provider.add_span_processor(
            SimpleSpanProcessor(OTLPSpanExporter(f"{server.url}/v1/traces", timeout=60))
        )
        start = provider.get_tracer("shop").start_as_current_span
        with start("agent", attributes=spans.AGENT | spans.usage(600, 60)):
            for n in range(6):
                start_call = spans.chat([spans.QUESTION], [spans.asks(f"c{n}", 7)], (100, 10))
                with start("chat", attributes=start_call):
                    pass
                with suppress(OSError), start("tool", attributes=spans.tool(f"c{n}", 7, "")):
                    raise OSError("no such order")
        provider.shutdown()
        wait_for(lambda: HTTP.get(f"{server.url}/api/v1/insights/").json()["results"])
    report = wheelspin.json("report")
    assert [(each["kind"], each["project"]) for each in report["insights"]] == [("error-loop", "shop")]
    totals = report["totals"]
    assert (totals["runs"], totals["tokens"]["input"], totals["tokens"]["output"]) == (1, 600, 60)


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.permutations(spans.ORDER_TRACE * 2), st.uuids())
def test_spans_may_come_late_twice_and_in_any_order(api, order, trace):
    Run.objects.all().delete()
    for span in order:
        assert send(api, span | {"traceId": trace.hex}).status_code == 200
        work()
    row = Run.objects.get()
    assert (spans.story(store.load(row).run), row.tokens) == (spans.ORDER_STORY, 235)


def test_each_sender_has_one_import_and_a_run_of_their_own(member):
    for name in ("ann", "bob"):
        send(member(name, "send"), *spans.ORDER_TRACE)
    send(member("ann", "send"), *(span | {"traceId": "cd" * 16} for span in spans.ORDER_TRACE))
    work()
    for name, runs in (("ann", 2), ("bob", 1)):
        (standing,) = listed(member(name), "imports")
        assert (standing["source"], standing["runs"]) == ("otlp", runs)
        assert len(listed(member(name), "runs")) == runs


def test_a_fault_of_the_database_asks_the_exporter_to_try_again(api):
    def fail_at(table):
        def execute(run, sql, *rest):
            if table in sql:
                raise OperationalError("database is locked")
            return run(sql, *rest)

        return connection.execute_wrapper(execute)

    api.raise_request_exception = False
    for table in ("auth_user", "ingest_piece", "ingest_job"):
        with fail_at(table):
            answer = send(api, *spans.ORDER_TRACE)
        assert (answer.status_code, "Retry-After" in answer) == (503, True), table
    send(api, *spans.ORDER_TRACE)
    work()
    assert Run.objects.get().tokens == 235


@pytest.mark.parametrize(
    ("body", "content_type", "encoding", "status"),
    [
        (b"{", JSON, "identity", 400),
        (b"{}", "text/plain", "identity", 415),
        (b" " * 2000, JSON, "identity", 413),
        (gzip.compress(b" " * 2000), JSON, "gzip", 413),
    ],
    ids=range(4),
)
def test_a_refusal_has_the_status_and_body_of_the_protocol(
    api, monkeypatch, body, content_type, encoding, status
):
    monkeypatch.setattr(limits, "OTLP_BYTES", 1000)
    answer = api.post("/v1/traces", body, content_type, headers={"Content-Encoding": encoding})
    assert (answer.status_code, set(json.loads(answer.content))) == (status, {"code", "message"})
    assert listed(api, "imports") == []


@pytest.mark.parametrize("service", ["unknown_service:python", "agent-0F8FAD5B-D9CB-469F-A165-70867728950E"])
def test_a_service_with_no_lasting_name_makes_no_project_of_its_own(api, service):
    api.post("/v1/traces", json.dumps(spans.request(*spans.ORDER_TRACE)).replace("shop", service), JSON)
    work()
    assert Run.objects.get().project.name == "otlp"


def test_claude_codes_events_count_once_with_its_spans_and_other_logs_are_rejected(api):
    body = ParseDict(telemetry.logs(*telemetry.as_events()), LogsData()).SerializeToString()
    assert api.generic("POST", "/v1/logs", body, "application/x-protobuf").status_code == 200
    assert send(api, *telemetry.as_spans()).status_code == 200
    other = api.post("/v1/logs", telemetry.logs({"body": {"stringValue": "Up"}}, service="shop"), JSON)
    assert other.json()["partialSuccess"]["rejectedLogRecords"] == "1"
    assert api.post("/v1/logs", spans.request(*spans.ORDER_TRACE), JSON).status_code == 400
    work()
    assert [(run.agent, run.model_calls, run.tool_calls) for run in Run.objects.all()] == [
        ("claude-code", 3, 3)
    ]
