"""Runs from `builder`, written out as an agent would have logged them."""

import json
from datetime import UTC, datetime

from ingest.trace import Author, Kind, Outcome

REFUSAL = "The user doesn't want to proceed with this tool use."


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def claude_code_log(run):
    """A run, or its builder, as a Claude Code transcript. A longer run's log starts with a shorter one's.

    A run with a `parent_id` is a subagent, and reads back with the source id "<parent_id>:<source_id>".
    """
    run = getattr(run, "run", run)
    calls = {call.key: call for call in run.calls}
    common = {"sessionId": run.parent_id or run.source_id, "cwd": run.cwd, "gitBranch": run.branch}
    if run.parent_id:
        common |= {"isSidechain": True, "agentId": run.source_id}
    records = [{"type": "custom-title", "customTitle": run.title, **common}] if run.title else []
    parent = None
    for step in run.steps:
        for index, record in enumerate(_claude_code_records(step, calls.get(step.call))):
            uuid = f"{step.key}-{index}" if index else step.key
            records.append(
                {"uuid": uuid, "parentUuid": parent, "timestamp": iso(step.at), **common, **record}
            )
            parent = uuid
    return json_lines(records)


def _claude_code_records(step, call):
    if step.kind is Kind.PROMPT:
        yield _user(step.text, isMeta=step.author is Author.HARNESS)
    elif step.kind is Kind.COMPACTION:
        yield {"type": "system", "subtype": "compact_boundary"}
        yield _user(step.text, isCompactSummary=True)
    elif step.kind is Kind.THOUGHT:
        yield _response(call, {"type": "thinking", "thinking": step.text})
    elif step.kind is Kind.REPLY:
        yield _response(call, {"type": "text", "text": step.text})
    else:
        yield _response(
            call, {"type": "tool_use", "id": step.key, "name": step.tool, "input": step.arguments}
        )
        if step.result is not None:
            yield _result(step)


def _user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def _response(call, block):
    tokens = call.tokens
    usage = tokens and {
        "input_tokens": tokens.input,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "cache_creation": {
            "ephemeral_5m_input_tokens": tokens.cache_write_5m,
            "ephemeral_1h_input_tokens": tokens.cache_write_1h,
        },
        "output_tokens": tokens.output,
    }
    message = {"id": call.key, "role": "assistant", "model": call.model, "usage": usage, "content": [block]}
    return {"type": "assistant", "message": message}


def _result(step):
    text = f"Exit code {step.exit_code}\n{step.result}" if step.exit_code else step.result
    block = {
        "type": "tool_result",
        "tool_use_id": step.key,
        "content": REFUSAL if step.outcome is Outcome.DECLINED else text,
        "is_error": step.outcome in (Outcome.ERROR, Outcome.DECLINED),
    }
    agent = step.child and step.child.rpartition(":")[2]
    return _user([block], timestamp=iso(step.at + (step.seconds or 0)), toolUseResult={"agentId": agent})
