"""The OTLP/HTTP protocol, for /v1/traces and /v1/logs: what a request holds and how to answer it.

Exporters send a batch again after 429, 502, 503 and 504, and drop it after any other failure, 500
included. So whatever may pass, such as a locked database, must be answered with `Busy`.
"""

import json
import zlib
from collections import Counter
from typing import NamedTuple

from ingest.formats.otlp import reader as otlp
from ingest.formats.otlp.logs import FOREIGN
from ingest.formats.otlp.wire import from_protobuf
from ingest.formats.shared.lenient_json import decode
from ingest.formats.shared.spans.span import NO_ID
from ingest.trace import Piece, limits

JSON = "application/json"
PROTOBUF = "application/x-protobuf"
# Exporters give up on a batch after ten seconds in all, so a longer wait would lose it.
_RETRY_SECONDS = 1
# A gzip body may be several streams joined. Exporters write one; each costs a copy of the rest.
_MOST_STREAMS = 16


class Refusal(Exception):
    """A request that is not accepted. `code` is the gRPC status that goes with the HTTP `status`."""

    status = 400
    code = 3


class Undecodable(Refusal):
    pass


class TooLarge(Refusal):
    status = 413
    code = 8

    def __init__(self) -> None:
        super().__init__(f"the request is over {limits.OTLP_BYTES // limits.MB} MB: send smaller batches")


class Unsupported(Refusal):
    status = 415
    code = 12


class Busy(Refusal):
    status = 503
    code = 14


class Response(NamedTuple):
    status: int
    body: bytes
    headers: dict[str, str]


def _media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].strip().lower()


def _inflated(body: bytes) -> bytes:
    whole = bytearray()
    for _ in range(_MOST_STREAMS):
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header: gzip, or zlib's for "deflate"
        try:
            whole += stream.decompress(body, limits.OTLP_BYTES + 1 - len(whole))
        except zlib.error:
            raise Undecodable("the body is not compressed as Content-Encoding says") from None
        if len(whole) > limits.OTLP_BYTES:
            raise TooLarge
        if not stream.eof:
            raise Undecodable("the compressed body is cut short")
        if not (body := stream.unused_data):
            return bytes(whole)
    raise Undecodable(f"the body is more than {_MOST_STREAMS} compressed streams")


def decode_request(
    body: bytes,
    content_type: str | None,
    content_encoding: str | None,
    notes: Counter[str] | None = None,
    logs: bool = False,
) -> list[Piece]:
    """Give a request's spans, or its `logs`. `notes` counts what was passed over. Raises `Refusal`."""
    media_type, encoding = _media_type(content_type), (content_encoding or "identity").strip().lower()
    if media_type not in (JSON, PROTOBUF):
        raise Unsupported(f"Content-Type must be {PROTOBUF} or {JSON}")
    if encoding not in ("identity", "gzip", "deflate"):
        raise Unsupported("Content-Encoding must be gzip or deflate, or left out")
    if len(body) > limits.OTLP_BYTES:
        raise TooLarge
    if body and encoding != "identity":
        body = _inflated(body)
    try:
        text = media_type == JSON and body
        request = decode(body.decode("utf-8-sig", "replace")) if text else from_protobuf(body, logs)
    except ValueError as error:
        raise Undecodable(f"the body is not {media_type}: {error}") from None
    field, signal = ("resourceLogs", "logs") if logs else ("resourceSpans", "traces")
    if request != {} and not (isinstance(request, dict) and isinstance(request.get(field), list)):
        raise Undecodable(f"the body has no {field} list: only OTLP {signal} are accepted here")
    return list(otlp.pieces(request, Counter() if notes is None else notes))


def accepted(content_type: str | None, notes: Counter[str] | None = None, logs: bool = False) -> Response:
    """Make the answer to a request whose pieces are stored. It reports what could not be kept."""
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    message = ExportLogsServiceResponse() if logs else ExportTraceServiceResponse()
    reason, field = (FOREIGN, "rejected_log_records") if logs else (NO_ID, "rejected_spans")
    if notes and notes[reason]:
        setattr(message.partial_success, field, notes[reason])
        message.partial_success.error_message = reason
    if _media_type(content_type) == JSON:
        from google.protobuf.json_format import MessageToJson

        return Response(200, MessageToJson(message, indent=None).encode(), {"Content-Type": JSON})
    return Response(200, message.SerializeToString(), {"Content-Type": PROTOBUF})


def refused(content_type: str | None, refusal: Refusal) -> Response:
    """A google.rpc.Status: protobuf for a protobuf request, and otherwise JSON, which a person can read."""
    headers = {"Retry-After": str(_RETRY_SECONDS)} if isinstance(refusal, Busy) else {}
    if _media_type(content_type) != PROTOBUF:
        body = json.dumps({"code": refusal.code, "message": str(refusal)}).encode()
        return Response(refusal.status, body, headers | {"Content-Type": JSON})
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTracePartialSuccess

    # On the wire this is a Status, a number and then a text, whose own class would be another dependency.
    status = ExportTracePartialSuccess(rejected_spans=refusal.code, error_message=str(refusal))
    return Response(refusal.status, status.SerializeToString(), headers | {"Content-Type": PROTOBUF})
