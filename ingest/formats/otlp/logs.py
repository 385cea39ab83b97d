"""Turn OTLP log records into pieces. Only Claude Code's events tell of runs."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ingest.formats.otlp.claude_code import AGENT, events
from ingest.formats.otlp.wire import TRACE_ID_BYTES, attributes_of, id_of, value_of
from ingest.formats.shared.spans.content import first
from ingest.formats.shared.values import dig, mappings, moment, string
from ingest.trace import Piece

# Reasons in `TraceFile.notes`.
FOREIGN = "log records that are not Claude Code's events"
TOO_DEEP = "log records that are nested too deeply"

_TIMES = ("timeUnixNano", "time_unix_nano", "observedTimeUnixNano", "observed_time_unix_nano")


def records_in(request: dict[str, Any]) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
    """Give each log record, after its resource and its scope."""
    for resource in mappings(first(request, "resourceLogs", "resource_logs")):
        for scope in mappings(first(resource, "scopeLogs", "scope_logs")):
            for record in mappings(first(scope, "logRecords", "log_records")):
                yield resource.get("resource"), scope.get("scope"), record


def time_of(record: dict[str, Any]) -> float | None:
    return next(filter(None, (moment(record.get(name)) for name in _TIMES)), None)


def pieces(request: dict[str, Any], notes: Counter[str]) -> Iterator[Piece]:
    read, about = None, {}
    for resource, scope, record in records_in(request):
        try:
            if resource is not read:
                read, about = resource, attributes_of(dig(resource, "attributes"))
            fields, body = attributes_of(record.get("attributes")), value_of(record.get("body"))
        except RecursionError:
            notes[TOO_DEEP] += 1
            continue
        names = [string(name) or "" for name in (body, record.get("eventName"), fields.get("event.name"))]
        name = next((name for name in names if name.startswith(events.NAME_PREFIX)), None)
        if about.get("service.name") == AGENT or "claude_code" in (string(dig(scope, "name")) or ""):
            name = name or names[-1] or names[-2]
        if not name:
            notes[FOREIGN] += 1
            continue
        at = time_of(record) or moment(fields.get("event.timestamp"))
        trace = id_of(first(record, "traceId", "trace_id"), TRACE_ID_BYTES)
        if piece := events.piece_of(events.Record(name, events.shared(about) | fields, at, at, trace)):
            yield piece
