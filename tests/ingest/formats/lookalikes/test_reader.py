import json

import pytest

from ingest.trace.limits import Unreadable
from tests.ingest.reading import read_runs

PYTHON_SPAN = {"name": "chat", "context": {"trace_id": "0x1"}, "start_time": "2026-01-01", "attributes": {}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"data": [{"traceID": "1", "spans": []}]}, "Jaeger.*OTLP"),
        ([[{"traceId": "1", "id": "2", "localEndpoint": {}}]], "Zipkin.*OTLP"),
        ((json.dumps(PYTHON_SPAN, indent=4) + "\n") * 2, "Python spans.*OTLP"),
        ({"spans": [PYTHON_SPAN]}, "Python spans"),
        ([{"spanContext": {}, "attributes": {}}], "JavaScript spans"),
        (f"{{\n  resource: {{ attributes: {{}} }},\n  traceId: '{'a' * 32}',\n}}\n", "console"),
        ({"resourceLogs": []}, "OTLP logs"),
        ({"resourceMetrics": []}, "OTLP metrics"),
        ({"resourceSpans": []}, "no spans"),
        ({"run_type": "llm", "inputs": {}, "trace_id": "1"}, "LangSmith"),
        ('\ufeff"id";"traceId";"input"\r\n1;2;3\r\n', "CSV.*JSON"),
        ({"type": "thread.started", "thread_id": "1"}, "codex exec.*rollout"),
        ({"sessionId": "s", "uuid": "1", "parentUuid": None, "message": {"parts": [{}]}}, "Qwen Code"),
        ({"role": "user", "message": {"content": []}}, "Cursor.*chat messages"),
        ({"contents": [{"role": "user", "parts": []}]}, "Gemini's API"),
        ("\n# aider chat started at 2026-01-01\n", "Aider"),
        ("PAR1\x15\x04", "Parquet.*JSON Lines"),
        ("name,age,town\nAda,36,London\n", "not a known trace format"),
    ],
)
def test_a_file_is_named_for_what_it_is(tmp_path, content, message):
    (tmp_path / "file").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(Unreadable, match=message):
        read_runs([tmp_path / "file"])
