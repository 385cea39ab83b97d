"""Langfuse downloads, table exports and API replies. Each observation is a piece of its trace's run."""

import csv
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ingest.formats.langfuse import SOURCE
from ingest.formats.shared.messages import identifier
from ingest.formats.shared.spans import run as span_run
from ingest.formats.shared.spans.attributes import read_attributes
from ingest.formats.shared.spans.content import first
from ingest.formats.shared.spans.decoding import unquoted
from ingest.formats.shared.spans.span import NO_ID, TOO_DEEP, Role, Span, piece_of
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, mapping, mappings, moment, parsed, string
from ingest.trace import Piece, limits
from ingest.trace.limits import Unreadable

_TYPES = (
    *("GENERATION", "TOOL", "AGENT", "CHAIN", "SPAN", "EVENT"),
    *("RETRIEVER", "EMBEDDING", "EVALUATOR", "GUARDRAIL"),
)
# The API writes names in camel case; the Python SDK and exports to storage, in snake case.
_SNAKE_CASE = {
    "trace_id": "traceId",
    "start_time": "startTime",
    "end_time": "endTime",
    "parent_observation_id": "parentObservationId",
    "status_message": "statusMessage",
    "provided_model_name": "providedModelName",
    "model_parameters": "modelParameters",
    "usage_details": "usageDetails",
    "cost_details": "costDetails",
    "total_cost": "totalCost",
    "html_path": "htmlPath",
}
_PREFIX = "langfuse.observation."
_HEADER_CHARACTERS = 8192  # enough for the names of a table's columns
_BARE_TRACE = "traces without observations"


def _is_observation(row: dict[str, Any]) -> bool:
    return row.get("type") in _TYPES and "traceId" in row and "startTime" in row


def _is_trace(row: dict[str, Any]) -> bool:
    marks = ("htmlPath", "bookmarked", "projectId", "project_id")
    return "id" in row and "timestamp" in row and "tags" in row and any(mark in row for mark in marks)


def _rows(record: Any) -> Iterator[dict[str, Any]]:
    """Give traces and observations, from any of the shapes that hold them."""
    for item in mappings(record) or mappings(dig(record, "data")) or [mapping(record)]:
        trace = mapping(item.get("trace"))
        # A download lists the observations twice, and those inside its trace lack their content.
        observations = mappings(item.get("observations")) or mappings(trace.get("observations"))
        for row in (trace or item, *observations):
            yield {_SNAKE_CASE.get(name, name): value for name, value in row.items()}


def _usage(row: dict[str, Any]) -> Any:
    old = mapping(row.get("usage"))
    tokens = (
        {name: old.get(name) for name in ("input", "output")} if old.get("unit") in (None, "TOKENS") else {}
    )
    return mapping(parsed(row.get("usageDetails"))) or tokens


def _span(span_id: str, row: dict[str, Any]) -> Span:
    """Read an observation as the span that Langfuse's SDK would have sent for it."""
    metadata = mapping(parsed(row.get("metadata")))
    span = Span(id=span_id, parent=identifier(row.get("parentObservationId")))
    span.start, span.end = moment(row.get("startTime")) or 0, moment(row.get("endTime")) or 0
    span.service = string(dig(parsed(metadata.get("resourceAttributes")), "service.name"))
    span.scope = string(dig(parsed(metadata.get("scope")), "name"))
    cost = dig(parsed(row.get("costDetails")), "total") or first(row, "totalCost", "calculatedTotalCost")
    # Metadata is cut short by the API, so only names and ids are taken from it.
    attributes = {
        name: value
        for name, value in mapping(parsed(metadata.get("attributes"))).items()
        if name.endswith((".name", ".id", ".system", ".provider", ".service_tier"))
    }
    attributes.setdefault("llm.provider", metadata.get("ls_provider"))  # LangChain's name for it
    attributes |= {
        _PREFIX + "type": row["type"],
        _PREFIX + "input": unquoted(row.get("input")),
        _PREFIX + "output": unquoted(row.get("output")),
        _PREFIX + "model.name": first(row, "model", "providedModelName"),
        _PREFIX + "model.parameters": row.get("modelParameters"),
        _PREFIX + "level": row.get("level"),
        _PREFIX + "status_message": row.get("statusMessage"),
        _PREFIX + "usage_details": _usage(row),
        _PREFIX + "cost_details": {"total": cost},
    }
    return read_attributes(span, string(row.get("name")) or "", attributes)


def _trace_span(row: dict[str, Any]) -> Span:
    """The trace's own record, which holds the task."""
    span = Span(Role.WRAPPER, "trace", start=moment(row.get("timestamp")) or 0)
    resource = parsed(dig(parsed(row.get("metadata")), "resourceAttributes"))
    span.service = string(dig(resource, "service.name"))
    attributes = {
        _PREFIX + "type": "SPAN",
        "langfuse.trace.input": unquoted(row.get("input")),
    }
    return read_attributes(span, string(row.get("name")) or "", attributes)


def pieces(record: Any, notes: Counter[str]) -> Iterator[Piece]:
    for row in _rows(record):
        row_id = identifier(row.get("id"))
        try:
            if _is_observation(row):
                if row_id and (trace_id := identifier(row["traceId"])):
                    yield piece_of(SOURCE.name, trace_id, _span(row_id, row))
                else:
                    notes[NO_ID] += 1
            elif row_id and "timestamp" in row and "traceId" not in row:
                yield piece_of(SOURCE.name, row_id, _trace_span(row))
            elif row_id:
                notes["rows that are neither a trace nor an observation"] += 1
        except RecursionError:
            notes[TOO_DEEP] += 1


def _is_table(file: TraceFile) -> bool:
    with file.text() as stream:
        names = (name.strip('"\r\n') for name in stream.readline(_HEADER_CHARACTERS).split(","))
    return {"id", "type", "traceId", "startTime"} <= {_SNAKE_CASE.get(name, name) for name in names}


def _table_rows(file: TraceFile) -> Iterator[dict[str, Any]]:
    csv.field_size_limit(limits.LINE_BYTES)
    file.notes.clear()  # what other formats noted while they tried it as JSON
    with file.text() as stream:
        try:
            for row in csv.DictReader(stream):
                yield {name: unquoted(cell) for name, cell in row.items() if cell not in ("", "null")}
        except csv.Error as error:
            raise Unreadable(f"broken CSV: {error}") from None


assemble, assembler = span_run.assemble, span_run.Trace


def recognises(file: TraceFile) -> bool:
    rows = (row for record in file.head for row in _rows(record))
    return any(_is_observation(row) or _is_trace(row) for row in rows) or _is_table(file)


def read(file: TraceFile) -> Iterator[Piece]:
    traces: dict[str, Piece] = {}
    observed = set()
    for record in _table_rows(file) if _is_table(file) else file.records():
        for piece in pieces(record, file.notes):
            if piece.key == "trace":
                traces[piece.source_id] = piece
            else:
                observed.add(piece.source_id)
                yield piece
    if not observed:
        raise Unreadable(f"Langfuse {_BARE_TRACE}: export the observations, or use `wheelspin pull langfuse`")
    if bare := traces.keys() - observed:
        file.notes[_BARE_TRACE] += len(bare)
    yield from traces.values()
