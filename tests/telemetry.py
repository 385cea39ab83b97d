"""A Claude Code session, told by its log events, its spans and its transcript. Times are seconds."""

import json

from tests import spans
from tests.ingest.formats.agent_logs import claude, claude_result, claude_says, claude_user
from tests.logs import iso

MODEL = "claude-sonnet-4-5"


def event(name, at, session="s1", **fields):
    attributes = {"session.id": session, "event.name": name, **fields}
    return {
        "timeUnixNano": str((spans.START + at) * 10**9),
        "body": {"stringValue": f"claude_code.{name}"},
        "attributes": spans.pairs({key: value for key, value in attributes.items() if value is not None}),
    }


def span(number, name, start, end, parent=1, events=None, **fields):
    attributes = {key: value for key, value in {"session.id": "s1", **fields}.items() if value is not None}
    return spans.span(number, parent, start, end, attributes, events, name=f"claude_code.{name}")


def logs(*events, service="claude-code"):
    resource = {"attributes": spans.pairs({"service.name": service})}
    return {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": list(events)}]}]}


def usage(n, ids=True):
    counts = {"input_tokens": n, "cache_read_tokens": 1000 * n, "output_tokens": 10 * n}
    return {"model": MODEL, "request_id": f"req_{n}" if ids else None, **counts}


def as_events(turns=3, ids=True):
    """Each turn is one model call and one command."""
    events = [event("user_prompt", 1, prompt="Tidy up", prompt_length=7)]
    for n in range(1, turns + 1):
        tool = {"tool_name": "Bash", "tool_input": json.dumps({"command": f"ls {n}"}), "success": "true"}
        events.append(event("api_request", 10 * n + 2, duration_ms=2000, **usage(n, ids)))
        events.append(event("tool_result", 10 * n + 4, tool_use_id=f"t{n}" if ids else None, **tool))
    return events


def as_spans(turns=3, ids=True):
    told = [span(1, "interaction", 1, 10 * turns + 5, parent=0, user_prompt="Tidy up")]
    for n in range(1, turns + 1):
        at, output = 10 * n, {"tool.output": {"output": f"file-{n}"}}
        tool = {"tool_name": "Bash", "full_command": f"ls {n}", "tool_use_id": f"t{n}" if ids else None}
        told.append(span(at, "llm_request", at, at + 2, **usage(n, ids)))
        told.append(span(at + 1, "tool", at + 3, at + 4, events=output, **tool))
        told.append(span(at + 2, "tool.execution", at + 3, at + 4, parent=at + 1, success="true"))
    return told


def as_transcript(turns=3, ids=True, output=None, first=1, **common):
    records = [claude_user("Tidy up", timestamp=iso(spans.START + 1))]
    for n in range(first, turns + 1):
        block = {"type": "tool_use", "id": f"t{n}", "name": "Bash", "input": {"command": f"ls {n}"}}
        counts = {"input_tokens": n, "cache_read_input_tokens": 1000 * n}
        about = {"timestamp": iso(spans.START + 10 * n + 1), "requestId": f"req_{n}" if ids else None}
        records.append(claude_says(f"m{n}", block, output or 10 * n, MODEL, counts, **about))
        records.append(claude_result(f"t{n}", f"file-{n}", timestamp=iso(spans.START + 10 * n + 4)))
    return claude(*records, **common)
