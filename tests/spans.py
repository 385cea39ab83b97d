"""Spans and Langfuse observations for tests. Times are seconds after `START`."""

import json

from tests.logs import iso

START = 1_760_000_000
TRACE = "ab" * 16


def _value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": str(value)}


def pairs(attributes):
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def span(number, parent, start, end, attributes, events=None, **fields):
    return {
        "traceId": TRACE,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"span {number}",
        "startTimeUnixNano": str(START * 10**9 + round(start * 1e9)),
        "endTimeUnixNano": str(START * 10**9 + round(end * 1e9)),
        "attributes": pairs(attributes),
        "events": [{"name": name, "attributes": pairs(body)} for name, body in (events or {}).items()],
        **fields,
    }


def request(*spans, scope="tracer"):
    resource = {"attributes": pairs({"service.name": "shop"})}
    scopes = [{"scope": {"name": scope}, "spans": list(spans)}]
    return {"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]}


def usage(sent, written):
    return {"gen_ai.usage.input_tokens": sent, "gen_ai.usage.output_tokens": written}


def chat(inputs=(), output=(), tokens=None):
    """The GenAI attributes of a model call. `inputs` are messages and `output` is parts."""
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.input.messages": json.dumps(list(inputs)),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": list(output)}]),
        **(usage(*tokens) if tokens else {}),
    }


def text(words):
    return {"type": "text", "content": words}


def asks(call_id, order):
    return {"type": "tool_call", "id": call_id, "name": "find_order", "arguments": {"order": order}}


def tool(call_id, order, result):
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "find_order",
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": json.dumps({"order": order}),
        "gen_ai.tool.call.result": result,
    }


AGENT = {"gen_ai.operation.name": "invoke_agent"}
QUESTION = {"role": "user", "parts": [text("Where is order 7?")]}
HISTORY = [
    QUESTION,
    {"role": "assistant", "parts": [asks("c1", 7)]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "In Oslo"}]},
]
# One tool call between two model calls, under an agent that repeats their usage.
ORDER_TRACE = [
    span(2, 1, 1, 2, chat([QUESTION], [asks("c1", 7)], (100, 10))),
    span(3, 1, 2, 4, tool("c1", 7, "In Oslo")),
    span(4, 1, 4, 5, chat(HISTORY, [text("It is in Oslo.")], (120, 5))),
    span(1, None, 0, 6, AGENT | usage(220, 15)),
]
ORDER_STORY = ["Where is order 7?", ("find_order", {"order": 7}, "In Oslo"), "It is in Oslo."]


def story(run):
    return [(step.tool, step.arguments, step.result) if step.tool else step.text for step in run.steps]


def order_observations(trace_id="t1", start=START):
    """The same trace as Langfuse holds it."""

    def row(number, kind, begin, end, sent, got, **fields):
        return {
            "id": f"o{number}",
            "traceId": trace_id,
            "parentObservationId": "o1" if number > 1 else None,
            "type": kind,
            "name": "find_order" if kind == "TOOL" else kind.lower(),
            "traceName": "chat gpt-4o",
            "metadata": {"resourceAttributes": {"service.name": "shop"}},
            "startTime": iso(start + begin),
            "endTime": iso(start + end),
            "input": json.dumps(sent),
            "output": json.dumps(got),
            **fields,
        }

    def spent(sent, written, cost):
        details = {"input": sent, "output": written}
        return {"model": "gpt-4o", "usageDetails": details, "costDetails": {"total": cost}}

    return [
        row(1, "AGENT", 0, 6, {"prompt": "Where is order 7?"}, "It is in Oslo.", **spent(220, 15, 0.75)),
        row(2, "GENERATION", 1, 2, [QUESTION], HISTORY[1], **spent(100, 10, 0.5)),
        row(3, "TOOL", 2, 4, {"order": 7}, "In Oslo"),
        row(4, "GENERATION", 4, 5, HISTORY, "It is in Oslo.", **spent(120, 5, 0.25)),
    ]
