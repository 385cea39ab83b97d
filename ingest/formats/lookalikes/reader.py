"""Files that look like traces and are not supported: say what each is, and what to send instead."""

import re
from collections.abc import Iterator
from typing import Any

from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, mapping, mappings
from ingest.trace import Run
from ingest.trace.limits import Unreadable

_SEND_OTLP = "export the spans as OTLP (JSON or protobuf), or send them to /v1/traces"
_SEND_TRACES = "send OTLP traces with GenAI attributes instead"
_SEND_MESSAGES = "send OTLP to /v1/traces, or export the chat messages as JSON"
_CONVERT = "convert it to chat messages with `role` and `content`"

# The keys that mark a record, and what to say of it.
_RECORDS = (
    ({"traceID", "spans"}, f"a Jaeger export: {_SEND_OTLP}"),
    ({"traceID", "operationName"}, f"a Jaeger export: {_SEND_OTLP}"),
    ({"traceId", "id", "localEndpoint"}, f"a Zipkin export: {_SEND_OTLP}"),
    ({"traceId", "id", "timestamp", "duration", "tags"}, f"a Zipkin export: {_SEND_OTLP}"),
    ({"context", "start_time", "attributes"}, f"a dump of Python spans, not OTLP: {_SEND_OTLP}"),
    ({"context.trace_id", "context.span_id"}, f"a Phoenix table export: {_SEND_OTLP}"),
    ({"spanContext", "attributes"}, f"a dump of JavaScript spans, not OTLP: {_SEND_OTLP}"),
    ({"_spanContext", "attributes"}, f"a dump of JavaScript spans, not OTLP: {_SEND_OTLP}"),
    ({"SpanContext", "Attributes"}, f"a dump of Go spans, not OTLP: {_SEND_OTLP}"),
    ({"traceId", "spanId"}, f"spans without OTLP's resourceSpans around them: {_SEND_OTLP}"),
    ({"trace_id", "span_id"}, f"spans without OTLP's resourceSpans around them: {_SEND_OTLP}"),
    ({"resourceSpans"}, "an OTLP request with no spans in it"),
    ({"resourceLogs"}, f"OTLP logs, not traces: {_SEND_TRACES}"),
    ({"resource_logs"}, f"OTLP logs, not traces: {_SEND_TRACES}"),
    ({"resourceMetrics"}, f"OTLP metrics, not traces: {_SEND_TRACES}"),
    ({"resource_metrics"}, f"OTLP metrics, not traces: {_SEND_TRACES}"),
    ({"run_type", "inputs"}, f"a LangSmith export: {_SEND_MESSAGES}"),
    ({"run_type", "dotted_order"}, f"a LangSmith export: {_SEND_MESSAGES}"),
    ({"type", "thread_id"}, "what `codex exec --json` prints: import the rollout in ~/.codex/sessions"),
    ({"sessionId", "parentUuid", "message"}, f"a Qwen Code session: {_CONVERT}"),
    ({"role", "message"}, f"a Cursor transcript: {_CONVERT}"),
    ({"requests", "responderUsername"}, f"a Copilot Chat session from VS Code: {_CONVERT}"),
    ({"ts", "type", "say"}, "a Cline or Roo Code screen log: import api_conversation_history.json"),
    ({"mapping", "current_node"}, f"a ChatGPT export: {_CONVERT}"),
    ({"chat_messages", "uuid"}, f"a Claude.ai export: {_CONVERT}"),
    ({"eval", "plan"}, f"an Inspect log: {_CONVERT}"),
    ({"role", "parts"}, f"messages made of parts, as Gemini's API has them: {_CONVERT}"),
)
# How a file begins, and what to say of it.
_OPENINGS = (
    (b"PAR1", "a Parquet table: save its rows as JSON Lines"),
    (b"7z\xbc\xaf", "a 7z archive: pack it again as .zip or .tar.gz"),
    (b"Rar!", "a RAR archive: pack it again as .zip or .tar.gz"),
    (b"version https://git-lfs", "a Git LFS pointer: fetch the file with `git lfs pull`"),
    (b"# aider chat started", f"an Aider history: {_CONVERT}"),
)
_CONSOLE = re.compile(r"^ {2}traceId: '[0-9a-f]{32}',|^ResourceSpans #\d|\tResourceSpans #\d", re.MULTILINE)
_COLUMN_BREAK = re.compile(r"[,;\t]")
_TRACE_COLUMNS = {"traceid", "spanid", "contexttraceid", "runtype", "sessionid", "observationid"}
# Enough for a table's header, or for the first span that a console exporter prints.
_OPENING_CHARACTERS = 8192


def _candidates(record: Any) -> list[dict[str, Any]]:
    """The record, and the first object of each list that such exports keep their spans in."""
    lists = [record, *(dig(record, name) for name in ("data", "spans", "runs", "contents"))]
    if isinstance(record, list):
        lists += record[:1]  # Zipkin gives a list of traces, each a list
    return [mapping(record), *(item for value in lists for item in mappings(value)[:1])]


def _explanation(file: TraceFile) -> str | None:
    if why := next((why for start, why in _OPENINGS if file.magic.lstrip().startswith(start)), None):
        return why
    for record in file.head:
        for candidate in _candidates(record):
            if why := next((why for keys, why in _RECORDS if keys <= candidate.keys()), None):
                return why
    with file.text() as stream:
        opening = stream.read(_OPENING_CHARACTERS)
    if _CONSOLE.search(opening):
        return f"spans printed to a console, not OTLP: {_SEND_OTLP}"
    header = opening.lstrip().partition("\n")[0]
    columns = {re.sub(r'[\s"._]', "", name).lower() for name in _COLUMN_BREAK.split(header)}
    if len(columns) > 2 and columns & _TRACE_COLUMNS:
        return "a CSV export of traces: export them as JSON or JSONL, with inputs and outputs"
    return None


def recognises(file: TraceFile) -> bool:
    return _explanation(file) is not None


def read(file: TraceFile) -> Iterator[Run]:
    raise Unreadable(_explanation(file))
