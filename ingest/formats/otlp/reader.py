"""OTLP, as JSON or protobuf. Each span is a piece of its trace's run, and Claude Code's of its session's."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ingest.formats.otlp import SOURCE, claude_code, logs
from ingest.formats.otlp.claude_code import events as claude_events
from ingest.formats.otlp.claude_code.session import Session
from ingest.formats.otlp.wire import SPAN_ID_BYTES, TRACE_ID_BYTES, attributes_of, from_protobuf, id_of
from ingest.formats.shared.source import Assembler
from ingest.formats.shared.spans.attributes import read_attributes
from ingest.formats.shared.spans.content import first
from ingest.formats.shared.spans.run import Trace
from ingest.formats.shared.spans.span import NO_ID, TOO_DEEP, Span, piece_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, mapping, mappings, moment, number, parsed, string
from ingest.trace import Piece, Run, limits
from ingest.trace.limits import Unreadable

# `batches` is Grafana Tempo's name.
_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("user", "assistant", "tool")}
# Field 1 with its length, then field 1 or 2. The Collector's file exporter puts a length before it.
_PROTOBUF = re.compile(rb"([\x00-\x0f]...)??\n[\x80-\xff]{0,4}[\x01-\x7f][\n\x12]", re.DOTALL)
_LENGTH_BYTES = 4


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


def _place(fields: dict[str, Any]) -> tuple[float | None, float | None, str | None]:
    """Give a span's start, end and parent."""
    return (
        moment(first(fields, "startTimeUnixNano", "start_time_unix_nano")),
        moment(first(fields, "endTimeUnixNano", "end_time_unix_nano")),
        id_of(first(fields, "parentSpanId", "parent_span_id"), SPAN_ID_BYTES),
    )


def _span(span_id: str, fields: dict[str, Any], service: str | None, scope: str | None) -> Span:
    start, end, parent = _place(fields)
    span = Span(id=span_id, parent=parent, start=start or 0, end=end or 0, service=service, scope=scope)
    events = [
        (string(event.get("name")) or "", attributes_of(event.get("attributes")))
        for event in mappings(fields.get("events"))
    ]
    raised = [
        first(event, "exception.message", "exception.type") for name, event in events if name == "exception"
    ]
    if raised or dig(fields, "status", "code") in _ERROR_CODES:
        span.error = next(filter(None, map(string, [dig(fields, "status", "message"), *raised])), "")
    attributes = _from_events(events) | attributes_of(fields.get("attributes"))
    return read_attributes(span, string(fields.get("name")) or "", attributes)


def _claude_codes(trace_id: str, span_id: str, fields: dict[str, Any], about: dict[str, Any]) -> Piece | None:
    attributes = claude_events.shared(about) | attributes_of(fields.get("attributes"))
    for event in mappings(fields.get("events")):
        if event.get("name") == "tool.output":
            attributes = attributes_of(event.get("attributes")) | attributes
    start, end, parent = _place(fields)
    record = claude_events.Record(fields["name"], attributes, start, end, trace_id, span_id, parent)
    return claude_events.piece_of(record)


def pieces(request: dict[str, Any], notes: Counter[str]) -> Iterator[Piece]:
    """Give the spans and log events of a request."""
    yield from logs.pieces(request, notes)
    for resource in mappings(first(request, *_RESOURCES)):
        about = attributes_of(dig(resource, "resource", "attributes"))
        service = string(about.get("service.name"))
        for scope in mappings(first(resource, *_SCOPES)):
            library = string(dig(first(scope, "scope", "instrumentationLibrary"), "name"))
            for fields in mappings(scope.get("spans")):
                trace_id = id_of(first(fields, "traceId", "trace_id"), TRACE_ID_BYTES)
                span_id = id_of(first(fields, "spanId", "span_id"), SPAN_ID_BYTES)
                if not trace_id or not span_id:
                    notes[NO_ID] += 1
                    continue
                if number(fields.get("droppedAttributesCount")):
                    notes["spans cut short by their sender's attribute limit"] += 1
                try:
                    if not (string(fields.get("name")) or "").startswith(claude_events.NAME_PREFIX):
                        yield piece_of(SOURCE.name, trace_id, _span(span_id, fields, service, library))
                    elif piece := _claude_codes(trace_id, span_id, fields, about):
                        yield piece
                except RecursionError:
                    notes[TOO_DEEP] += 1


def _is_protobuf(file: TraceFile) -> bool:
    # Text may start alike, but never holds the control character that marks field 2.
    return bool(_PROTOBUF.match(file.magic)) and b"\x12" in file.magic


def _traces_or_logs(body: bytes) -> dict[str, Any]:
    """Decode a request that does not say which it is. Only a log record opens with a time."""
    with suppress(ValueError):
        request = from_protobuf(body, logs=True)
        if any(logs.time_of(record) for *_, record in logs.records_in(request)):
            return request
    return from_protobuf(body)


def _protobuf_requests(file: TraceFile) -> Iterator[dict[str, Any]]:
    if file.size > limits.DOCUMENT_BYTES:
        raise Unreadable(f"OTLP protobuf over the limit of {limits.DOCUMENT_BYTES // limits.MB} MB")
    file.notes.clear()  # what other formats noted while they tried it as text
    with file.path.open("rb") as stream:
        try:
            if file.magic.startswith(b"\n"):
                yield _traces_or_logs(stream.read())
            while length := stream.read(_LENGTH_BYTES):
                yield _traces_or_logs(stream.read(min(int.from_bytes(length), file.size)))
        except ValueError as error:
            raise Unreadable(f"broken OTLP protobuf: {error}") from None


def _requests(record: Any) -> Iterator[dict[str, Any]]:
    for item in mappings(record) or [mapping(record)]:
        request = mapping(item.get("trace")) or item  # Tempo's second API wraps it
        has_spans = any(first(resource, *_SCOPES) for resource in mappings(first(request, *_RESOURCES)))
        if has_spans or any(logs.records_in(request)):
            yield request


def assembler(source_id: str) -> Assembler:
    return Session(source_id) if source_id.startswith(claude_code.PREFIX) else Trace(source_id)


def assemble(source_id: str, parts: list[Piece]) -> Run | None:
    return assembler(source_id).add(parts)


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
        if "role" in piece.data or piece.source_id.startswith(claude_code.PREFIX):
            yield from (*plain, piece)
            yield from found
            return
        plain.append(piece)
    if plain:
        raise Unreadable("OTLP spans, but none of a model or a tool: turn on GenAI instrumentation")
    if file.notes.pop(logs.FOREIGN, None):
        raise Unreadable("OTLP logs, but not Claude Code's: send traces with GenAI attributes")
    raise Unreadable("OTLP with no span or event that has valid ids and tells of a model or a tool")
