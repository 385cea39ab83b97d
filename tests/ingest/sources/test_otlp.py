import gzip
import json
import zlib
from collections import Counter

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from ingest.formats import assemble
from ingest.sources.otlp import JSON, PROTOBUF, Busy, Refusal, accepted, decode_request, refused
from ingest.trace import Outcome, limits
from tests import spans

BODY = json.dumps(spans.request(*spans.ORDER_TRACE)).encode()


@pytest.fixture(scope="module")
def sdk_spans():
    exporter, provider = InMemorySpanExporter(), TracerProvider(resource=Resource({"service.name": "shop"}))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    start = provider.get_tracer("shop").start_as_current_span
    with start("agent", attributes=spans.AGENT | spans.usage(300, 30)):
        for n in range(3):
            with start("chat", attributes=spans.chat([spans.QUESTION], [spans.asks(f"c{n}", 7)], (100, 10))):
                pass
            with pytest.raises(OSError), start("tool", attributes=spans.tool(f"c{n}", 7, "")):
                raise OSError("no such order")
    return exporter.get_finished_spans()


@pytest.mark.parametrize(
    ("encoding", "compress"), [(None, bytes), ("gzip", gzip.compress), ("deflate", zlib.compress)]
)
def test_batches_from_the_real_sdk_make_one_run_with_usage_counted_once(sdk_spans, encoding, compress):
    batches = (sdk_spans[4:], sdk_spans[:4], sdk_spans[:4])
    bodies = [compress(encode_spans(batch).SerializeToString()) for batch in batches]
    run = assemble([piece for body in bodies for piece in decode_request(body, PROTOBUF, encoding)])
    failure = ("find_order", {"order": 7}, "OSError: no such order")
    assert spans.story(run) == ["Where is order 7?", failure, failure, failure]
    assert {step.outcome for step in run.steps[1:]} == {Outcome.ERROR}
    assert (run.service, [call.tokens.total for call in run.calls]) == ("shop", [110] * 3)


def test_json_is_read_with_a_charset_in_its_type():
    pieces = decode_request(BODY, "Application/JSON; charset=utf-8", None)
    assert spans.story(assemble(pieces)) == spans.ORDER_STORY


@pytest.mark.parametrize(("body", "kind", "reply"), [(b"", PROTOBUF, b""), (b"{}", JSON, b"{}")])
def test_an_empty_request_is_accepted_in_its_own_type(body, kind, reply):
    assert decode_request(body, kind, None) == []
    assert accepted(kind) == (200, reply, {"Content-Type": kind})


def test_spans_with_no_id_are_reported_as_a_partial_success():
    notes = Counter()
    body = json.dumps(spans.request(spans.ORDER_TRACE[0], {"traceId": "12"})).encode()
    assert len(decode_request(body, JSON, None, notes)) == 1
    assert json.loads(accepted(JSON, notes).body)["partialSuccess"]["rejectedSpans"] == "1"
    assert ExportTraceServiceResponse.FromString(
        accepted(PROTOBUF, notes).body
    ).partial_success.rejected_spans


@pytest.mark.parametrize(
    ("body", "kind", "encoding", "status"),
    [
        (b"{", JSON, None, 400),
        (b"[" * 5000, JSON, None, 400),
        (b'{"resourceLogs": []}', JSON, None, 400),
        (b"\n\x7fcut", PROTOBUF, None, 400),
        (BODY, JSON, "gzip", 400),
        (gzip.compress(BODY)[:-20], JSON, "gzip", 400),
        (BODY, "text/plain", None, 415),
        (BODY, JSON, "br", 415),
        (b" " * 20_001, JSON, None, 413),
        (gzip.compress(b" " * 20_001), JSON, "gzip", 413),
        (gzip.compress(b" " * 15_000) * 2, JSON, "gzip", 413),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_request_gets_a_status_that_is_not_retried(monkeypatch, body, kind, encoding, status):
    monkeypatch.setattr(limits, "OTLP_BYTES", 20_000)
    with pytest.raises(Refusal) as raised:
        decode_request(body, kind, encoding)
    assert refused(kind, raised.value).status == status


def test_a_busy_server_asks_for_the_batch_again():
    status, body, headers = refused(PROTOBUF, Busy("the database is locked"))
    assert (status, headers["Retry-After"]) == (503, "1")
    assert Status.FromString(body) == Status(code=14, message="the database is locked")
    assert json.loads(refused(JSON, Busy("locked")).body) == {"code": 14, "message": "locked"}
