"""OpenTelemetry traces in OTLP, as JSON or protobuf. Each span is a piece of its trace's run."""

import base64
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ingest.formats.otlp import SOURCE
from ingest.formats.shared.spans import run as span_run
from ingest.formats.shared.spans.attributes import read_attributes
from ingest.formats.shared.spans.content import first
from ingest.formats.shared.spans.span import NO_ID, TOO_DEEP, Span, piece_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, mapping, mappings, moment, number, parsed, string
from ingest.trace import Piece, limits
from ingest.trace.limits import Unreadable

# `batches` is Grafana Tempo's name.
_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("user", "assistant", "tool")}
# Field 1 with its length, then field 1 or 2. The Collector's file exporter puts a length before it.
_PROTOBUF = re.compile(rb"([\x00-\x0f]...)??\n[\x80-\xff]{0,4}[\x01-\x7f][\n\x12]", re.DOTALL)
_LENGTH_BYTES = 4
_TRACE_ID_BYTES, _SPAN_ID_BYTES = 16, 8


def from_protobuf(body: bytes) -> dict[str, Any]:
    """A request as its JSON would be. Raises ValueError."""
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        return MessageToDict(TracesData.FromString(body))
    except DecodeError:
        raise ValueError("it is cut short, or not a request with traces") from None


def _id(value: Any, size: int) -> str | None:
    """Give an id in lower-case hex, from hex or base64. All zeros means none."""
    if not isinstance(value, str):
        return None
    try:
        raw = bytes.fromhex(value) if len(value) == 2 * size else base64.b64decode(value, "-_")
    except ValueError:
        return None
    return raw.hex() if len(raw) == size and any(raw) else None


def _value(value: Any) -> Any:
    for kind, inner in mapping(value).items():
        match kind.removesuffix("Value").removesuffix("_value"):
            case "string" | "bool" | "double":
                return inner
            case "int":
                return int(inner) if isinstance(inner, str) and re.fullmatch(r"-?\d{1,20}", inner) else inner
            case "array":
                return [_value(item) for item in mappings(dig(inner, "values"))]
            case "kvlist":
                return _attributes(dig(inner, "values"))
    return None


def _attributes(pairs: Any) -> dict[str, Any]:
    return {key: _value(pair.get("value")) for pair in mappings(pairs) if (key := string(pair.get("key")))}


def _from_events(events: list[tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    """Read content from a span's events, where it was before version 1.37 of the conventions."""
    found: dict[str, Any] = {}
    history = []
    for name, fields in events:
        body = mapping(parsed(fields.get("gen_ai.event.content"))) or fields
        if name in _MESSAGE_EVENTS:
            history.append({"role": _MESSAGE_EVENTS[name], **body})
        elif name == "gen_ai.choice":
            found |= {"gen_ai.completion": body, "output.value": body.get("message")}
        elif name.startswith("gen_ai."):
            found |= fields
    return {"input.value": history, **found} if history else found


def _span(span_id: str, fields: dict[str, Any], service: str | None, scope: str | None) -> Span:
    span = Span(id=span_id, service=service, scope=scope)
    span.parent = _id(first(fields, "parentSpanId", "parent_span_id"), _SPAN_ID_BYTES)
    span.start = moment(first(fields, "startTimeUnixNano", "start_time_unix_nano")) or 0
    span.end = moment(first(fields, "endTimeUnixNano", "end_time_unix_nano")) or 0
    events = [
        (string(event.get("name")) or "", _attributes(event.get("attributes")))
        for event in mappings(fields.get("events"))
    ]
    raised = [
        first(event, "exception.message", "exception.type") for name, event in events if name == "exception"
    ]
    if raised or dig(fields, "status", "code") in _ERROR_CODES:
        span.error = next(filter(None, map(string, [dig(fields, "status", "message"), *raised])), "")
    attributes = _from_events(events) | _attributes(fields.get("attributes"))
    return read_attributes(span, string(fields.get("name")) or "", attributes)


def pieces(request: dict[str, Any], notes: Counter[str]) -> Iterator[Piece]:
    for resource in mappings(first(request, *_RESOURCES)):
        service = string(_attributes(dig(resource, "resource", "attributes")).get("service.name"))
        for scope in mappings(first(resource, *_SCOPES)):
            library = string(dig(first(scope, "scope", "instrumentationLibrary"), "name"))
            for fields in mappings(scope.get("spans")):
                trace_id = _id(first(fields, "traceId", "trace_id"), _TRACE_ID_BYTES)
                span_id = _id(first(fields, "spanId", "span_id"), _SPAN_ID_BYTES)
                if not trace_id or not span_id:
                    notes[NO_ID] += 1
                    continue
                if number(fields.get("droppedAttributesCount")):
                    notes["spans cut short by their sender's attribute limit"] += 1
                try:
                    yield piece_of(SOURCE.name, trace_id, _span(span_id, fields, service, library))
                except RecursionError:
                    notes[TOO_DEEP] += 1


def _is_protobuf(file: TraceFile) -> bool:
    # Text may start alike, but never holds the control character that marks field 2.
    return bool(_PROTOBUF.match(file.magic)) and b"\x12" in file.magic


def _protobuf_requests(file: TraceFile) -> Iterator[dict[str, Any]]:
    if file.size > limits.DOCUMENT_BYTES:
        raise Unreadable(f"OTLP protobuf over the limit of {limits.DOCUMENT_BYTES // limits.MB} MB")
    file.notes.clear()  # what other formats noted while they tried it as text
    with file.path.open("rb") as stream:
        try:
            if file.magic.startswith(b"\n"):
                yield from_protobuf(stream.read())
            while length := stream.read(_LENGTH_BYTES):
                yield from_protobuf(stream.read(min(int.from_bytes(length), file.size)))
        except ValueError as error:
            raise Unreadable(f"broken OTLP protobuf: {error}") from None


def _requests(record: Any) -> Iterator[dict[str, Any]]:
    for item in mappings(record) or [mapping(record)]:
        request = mapping(item.get("trace")) or item  # Tempo's second API wraps it
        if any(first(resource, *_SCOPES) for resource in mappings(first(request, *_RESOURCES))):
            yield request


assemble = span_run.assemble


def recognises(file: TraceFile) -> bool:
    return _is_protobuf(file) or any(any(_requests(record)) for record in file.head)


def _json_requests(file: TraceFile) -> Iterator[dict[str, Any]]:
    for record in file.records():
        requests = list(_requests(record))
        if not requests:
            file.notes["records with no spans"] += 1
        yield from requests


def read(file: TraceFile) -> Iterator[Piece]:
    requests = _protobuf_requests(file) if _is_protobuf(file) else _json_requests(file)
    found = (piece for request in requests for piece in pieces(request, file.notes))
    plain: list[Piece] = []
    for piece in found:
        if "role" in piece.data:
            yield from (*plain, piece)
            yield from found
            return
        plain.append(piece)
    if plain:
        raise Unreadable("OTLP spans, but none of a model or a tool: turn on GenAI instrumentation")
    raise Unreadable("OTLP with no span that has valid ids: send traces, not logs or metrics")
