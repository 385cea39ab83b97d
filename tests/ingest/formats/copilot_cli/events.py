"""Events of the Copilot CLI versions that write a usage record for each call."""

from msgspec.structs import astuple

from ingest.trace import Tokens
from tests.ingest.formats.agent_logs import copilot_event


def record(call, sent, output, agent=None, **usage):
    usage = {"model": "gpt-5", "apiCallId": call, "inputTokens": sent, "outputTokens": output, **usage}
    return copilot_event("session.usage_record", agent, usage=usage)


def message(call, text="Done", agent=None, **data):
    return copilot_event("assistant.message", agent, content=text, apiCallId=call, model="gpt-5", **data)


def asks(text="Go", agent=None, **data):
    return copilot_event("user.message", agent, content=text, **data)


def delegates(tool_id, child, agent=None):
    """A call of the task tool, and the start of its subagent."""
    return (
        message(f"for {tool_id}", "", agent, toolRequests=[{"toolCallId": tool_id, "name": "task"}]),
        copilot_event("subagent.started", child, toolCallId=tool_id),
    )


def total(*runs):
    counts = (astuple(call.tokens) for run in runs for call in run.calls if call.tokens)
    return Tokens(*map(sum, zip(*counts, strict=True)))
